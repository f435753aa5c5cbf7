package engine_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/memspace/gpu"
)

// deviceSuite is what must hold on any device.
var deviceSuite = []struct {
	name string
	test func(*testing.T, memspace.Space)
}{
	{"EveryType", deviceEveryType},
	{"EveryEngine", deviceEveryEngine},
	{"FilesOfRanks", deviceFilesOfRanks},
	{"Selections", deviceSelections},
	{"Operators", deviceOperators},
	{"Values", deviceValues},
	{"BehindSpans", deviceBehindSpans},
	{"Waits", deviceWaits},
	{"MemorySpace", deviceMemorySpace},
	{"FreedBuffer", deviceFreedBuffer},
	{"Damage", deviceDamage},
	{"MixedReaders", deviceMixedReaders},
}

func TestBuffersOnFakeDevice(t *testing.T) {
	for _, c := range deviceSuite {
		t.Run(c.name, func(t *testing.T) { c.test(t, deviceFake(t)) })
	}
}

func TestBuffersOnGPU(t *testing.T) {
	card := deviceGPU(t)
	t.Log(card.Model())
	for _, c := range deviceSuite {
		t.Run(c.name, func(t *testing.T) { c.test(t, card) })
	}
}

func deviceGPU(t *testing.T) gpu.Device {
	card, err := cuda.Open(0)
	if err != nil {
		t.Skip("no GPU: ", err)
	}
	return card
}

// deviceFake returns a device that must hold nothing when the test has ended.
func deviceFake(t *testing.T) *devicetest.Device {
	fake := devicetest.New()
	t.Cleanup(func() {
		// A stream's writer frees a slab when it hears that the reader has let go.
		assert.Eventually(t, func() bool { return fake.Counters().Live == 0 }, time.Minute, time.Millisecond)
		c := fake.Counters()
		assert.Zero(t, c.Live+c.Pinned+c.Pins+c.Imports+c.Queues, "left on the device: %+v", c)
		assert.Zero(t, c.FreedInUse, "freed under a reader")
	})
	return fake
}

// deviceUpload returns a buffer that lasts as long as the test. It starts one element into its allocation.
func deviceUpload[T memspace.Number](t apiT, space memspace.Space, cells []T) memspace.Buffer[T] {
	t.Helper()
	b, err := memspace.New[T](space, len(cells)+1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Free()) })
	b = b.Slice(1, b.Len())
	require.NoError(t, memspace.Copy(nil, b, memspace.Wrap(cells)))
	return b
}

func deviceDownload[T memspace.Number](t apiT, b memspace.Buffer[T]) []T {
	t.Helper()
	cells := make([]T, b.Len())
	require.NoError(t, memspace.Copy(nil, memspace.Wrap(cells), b))
	return cells
}

// deviceReachable returns pinned and managed memory.
func deviceReachable(t *testing.T, space memspace.Space, n int) (pinned, managed memspace.Buffer[float64]) {
	driver := device.DriverOf(space).(interface {
		device.Driver
		AllocManaged(int) (device.Memory, error)
	})
	take := func(m device.Memory, err error) memspace.Buffer[float64] {
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, m.Region().Free()) })
		return memspace.Buffer[float64](device.BufferOf[float64](m))
	}
	return take(driver.AllocPinned(8 * n)), take(driver.AllocManaged(8 * n))
}

// deviceNoise returns random bits, which as floats include NaN of every kind.
func deviceNoise[T memspace.Number](seed byte, n int) []T {
	cells := make([]T, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(raw.Bytes(cells)) // it never fails
	if n > 0 {
		switch first := any(&cells[0]).(type) {
		case *float32:
			*first = float32(math.NaN())
		case *float64:
			*first = math.NaN()
		}
	}
	return cells
}

// deviceSame compares bits, and does not print megabytes.
func deviceSame[T memspace.Number](t apiT, want, got []T, what ...any) {
	t.Helper()
	require.True(t, bytes.Equal(raw.Bytes(want), raw.Bytes(got)), "the cells differ %v", what)
}
