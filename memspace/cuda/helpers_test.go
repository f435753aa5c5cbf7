package cuda_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
)

func open(t testing.TB) gpu.Device {
	if _, err := cuda.Count(); err != nil {
		t.Skip(err)
	}
	return must(cuda.Open(0))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStream(t testing.TB, d gpu.Device) *memspace.Stream {
	s := must(memspace.NewStream(d))
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// The kinds of memory.
const onDevice, plain, pinned, managed = "device", "plain", "pinned", "managed"

var memories = []string{onDevice, plain, pinned, managed}

func allocate[T memspace.Number](t testing.TB, d gpu.Device, memory string, n int) (b memspace.Buffer[T]) {
	switch memory {
	case onDevice:
		b = must(memspace.New[T](d, n))
	case plain:
		b = memspace.Wrap(make([]T, n))
	case pinned:
		b = must(gpu.NewPinned[T](d, n))
	case managed:
		b = must(gpu.NewManaged[T](d, n))
	}
	t.Cleanup(func() { assert.NoError(t, b.Free()) })
	return b
}

func download[T memspace.Number](t testing.TB, b memspace.Buffer[T]) []T {
	cells := make([]T, b.Len())
	require.NoError(t, memspace.Copy(nil, memspace.Wrap(cells), b))
	return cells
}

// fence is the elements on each side of a twin's cells.
const fence = 256

// twin is the same random bits in a buffer under test and on the host.
type twin[T memspace.Number] struct {
	tested memspace.Buffer[T]
	host   []T
}

func newTwin[T memspace.Number](t testing.TB, d gpu.Device, memory string, n int, seed byte) twin[T] {
	w := twin[T]{allocate[T](t, d, memory, n+3*fence), make([]T, n+3*fence)}
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(raw.Bytes(w.host))
	w.upload(t)
	return w
}

func (w twin[T]) upload(t testing.TB) {
	require.NoError(t, memspace.Copy(nil, w.tested, memspace.Wrap(w.host)))
}

// cells returns n elements of both, which start skip elements after an aligned address.
func (w twin[T]) cells(skip, n int) (tested, host memspace.Buffer[T]) {
	return w.tested.Slice(fence+skip, fence+skip+n), memspace.Wrap(w.host[fence+skip:][:n])
}
