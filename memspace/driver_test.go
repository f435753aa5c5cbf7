package memspace_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/strided"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// fakeSpace has memory that only its queues can reach, and they put work off until they must do it.
type fakeSpace struct {
	device.Seal
	device.Driver // for the methods that memspace does not call
	heap          []byte
	released      int
}

func (f *fakeSpace) String() string { return "fake" }

func (f *fakeSpace) Alloc(size int) (device.Memory, error) {
	region := &device.Region{Space: f, Address: uintptr(len(f.heap)), Release: func() error { f.released++; return nil }}
	f.heap = append(f.heap, make([]byte, size)...)
	return region.Memory(nil, size), nil
}

func (f *fakeSpace) NewQueue() (device.Queue, error) { return &fakeQueue{space: f}, nil }

type fakeQueue struct {
	space *fakeSpace
	work  []func()
}

func (q *fakeQueue) bytes(m device.Memory) []byte {
	if m.OnHost() {
		return m.Bytes()
	}
	return q.space.heap[m.Address():][:m.Size()]
}

func (q *fakeQueue) Move(dst, src device.Memory, c strided.Copy) error {
	q.work = append(q.work, func() { c.Do(q.bytes(dst), q.bytes(src)) })
	return nil
}

func (q *fakeQueue) Sum(n kernel.Number, src device.Memory, c strided.Copy) (kernel.Total, error) {
	err := q.Close()
	return c.Sum(n, q.bytes(src)), err
}

func (q *fakeQueue) Range(n kernel.Number, src device.Memory, c strided.Copy) (kernel.Range, error) {
	err := q.Close()
	return c.Range(n, q.bytes(src)), err
}

func (q *fakeQueue) Flush(context.Context) error { return q.Close() }

func (q *fakeQueue) Close() error {
	for _, do := range q.work {
		do()
	}
	q.work = nil
	return nil
}

func TestAnotherPackageCanProvideASpace(t *testing.T) {
	space := new(fakeSpace)
	space.Seal = device.NewSeal(space)
	b, err := memspace.New[int32](space, 12)
	require.NoError(t, err)
	_, reachable := b.Host()
	assert.False(t, reachable)
	assert.Same(t, space, b.Space())

	matrix, transposed, out := b.Slice(0, 6), b.Slice(6, 12), make([]int32, 6)
	require.NoError(t, memspace.Copy(nil, matrix, memspace.Wrap(ramp[int32](6))))
	assert.ErrorContains(t, memspace.Copy(nil, b.Slice(1, 7), matrix), "overlap")

	s, err := memspace.NewStream(space)
	require.NoError(t, err)
	require.NoError(t, memspace.Permute(s, transposed, matrix, []int{2, 3}, 1, 0))
	sum, err := memspace.Sum[int](s, transposed, []int{3, 2}, selection.All(3, 1))
	require.NoError(t, err)
	greatest, err := memspace.Max(nil, transposed, []int{3, 2}, selection.All(2, 2))
	require.NoError(t, err)
	assert.Equal(t, []int{3, 4}, []int{sum, int(greatest)})

	require.NoError(t, memspace.Copy(s, memspace.Wrap(out), transposed))
	assert.Equal(t, make([]int32, 6), out)
	require.NoError(t, s.Flush(t.Context()))
	assert.Equal(t, []int32{0, 3, 1, 4, 2, 5}, out)
	require.NoError(t, s.Close())

	s, err = memspace.NewStream(memspace.Host)
	require.NoError(t, err)
	assert.ErrorContains(t, memspace.Copy(s, matrix, memspace.Wrap(out)), "a host stream cannot work on a buffer on fake")

	require.NoError(t, matrix.Free())
	require.NoError(t, b.Free())
	assert.Equal(t, 1, space.released)
}
