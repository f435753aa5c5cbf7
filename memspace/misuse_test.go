package memspace_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func second[T any](_ T, err error) error { return err }

func TestWrongArgumentsChangeNothing(t *testing.T) {
	cells := ramp[int32](24)
	all := memspace.Wrap(cells)
	a, b, shape, whole := all.Slice(0, 12), all.Slice(12, 24), []int{3, 4}, selection.All(3, 4)
	freed, err := memspace.New[int32](memspace.Host, 24)
	require.NoError(t, err)
	stale := freed.Slice(0, 12)
	require.NoError(t, freed.Free())

	for want, list := range map[string][]error{
		"is given for 12 cells": {memspace.Copy(nil, b.Slice(0, 11), a), memspace.Unpack(nil, b, a.Slice(0, 5), shape, whole)},
		"is not an array of shape": {
			memspace.Permute(nil, b, a, []int{3, 5}), memspace.Permute(nil, b, a, []int{-3, -4}),
			memspace.Permute(nil, b, a, []int{1<<62 + 12}), memspace.Permute(nil, b, a, []int{1<<62 + 3, 4}),
			memspace.CopyBox(nil, b, []int{4, 4}, whole, a, shape, whole), second(memspace.Max(nil, a, nil, selection.Box{})),
		},
		"the limit is 32": {memspace.Permute(nil, b.Slice(0, 1), a.Slice(0, 1), slices.Repeat([]int{1}, 33))},
		"does not name each": {
			memspace.Permute(nil, b, a, shape, 0), memspace.Permute(nil, b, a, shape, 1, 1),
			memspace.Permute(nil, b, a, shape, -1, 0), memspace.Permute(nil, b, a, shape, 0, 1, 0),
		},
		"does not fill": {
			memspace.CopyBox(nil, b, shape, whole, a, shape, whole, 1, 0),
			memspace.CopyBox(nil, b, []int{12}, selection.All(12), a, shape, whole),
		},
		"overlap": {
			memspace.Copy(nil, a, a), memspace.Copy(nil, all.Slice(11, 23), a), memspace.Copy(nil, a, memspace.Wrap(cells[11:23])),
			memspace.Permute(nil, a, a, shape, 1, 0), memspace.Unpack(nil, a, a.Slice(8, 11), shape, selection.All(3, 1)),
		},
		"has been freed":    {memspace.Copy(nil, a, stale), memspace.Copy(nil, stale, a), second(memspace.Sum[int](nil, stale, shape, whole))},
		"cannot give a sum": {second(memspace.Sum[complex64](nil, a, shape, whole))},
		"cannot allocate":   {second(memspace.New[int32](memspace.Host, -1)), second(memspace.New[int32](memspace.Host, math.MaxInt))},
		"the space is nil":  {second(memspace.New[int32](nil, 1)), second(memspace.NewStream(nil))},
	} {
		for i, err := range list {
			assert.ErrorIs(t, err, errs.ErrInvalid, "%s: %d", want, i)
			assert.ErrorContains(t, err, want, i)
		}
	}
	for _, box := range []selection.Box{
		selection.All(4, 3), selection.All(12), boxOf(nil, shape), boxOf([]int{-1, 0}, shape), boxOf([]int{0, 0}, []int{-3, -4}),
		boxOf([]int{math.MaxInt, 0}, shape), boxOf([]int{1, 0}, []int{math.MaxInt, 4}), boxOf([]int{4, 0}, []int{0, 4}),
	} {
		assert.ErrorIs(t, memspace.Pack(nil, b, a, shape, box), errs.ErrOutOfRange, box)
		assert.ErrorIs(t, memspace.CopyBox(nil, b, shape, box, a, shape, whole), errs.ErrOutOfRange, box)
		assert.ErrorIs(t, second(memspace.Sum[int](nil, a, shape, box)), errs.ErrOutOfRange, box)
	}
	assert.Equal(t, ramp[int32](24), cells)
}

func TestBuffer(t *testing.T) {
	b, err := memspace.New[float64](memspace.Host, 5)
	require.NoError(t, err)
	part := b.Slice(1, 4).Slice(1, 3)
	require.NoError(t, memspace.Copy(nil, part, memspace.Wrap([]float64{7, 8})))
	cells, ok := b.Host()
	assert.True(t, ok)
	assert.Equal(t, []float64{0, 0, 7, 8, 0}, cells)
	assert.True(t, part.Space() == memspace.Host && memspace.Wrap(cells).Space() == memspace.Host)
	assert.Panics(t, func() { part.Slice(0, 3) })

	require.NoError(t, part.Free())
	require.NoError(t, b.Free())
	_, ok = b.Host()
	assert.False(t, ok)

	var zero memspace.Buffer[float64]
	assert.Zero(t, zero.Len())
	assert.NoError(t, memspace.Copy(nil, zero, zero))
	assert.NoError(t, zero.Free())
}

func TestStreamStopsAtItsFirstError(t *testing.T) {
	s, err := memspace.NewStream(memspace.Host)
	require.NoError(t, err)
	cells := []int{1, 2}
	a, b := memspace.Wrap(cells[:1]), memspace.Wrap(cells[1:])
	first := memspace.Copy(s, a, a)
	require.Error(t, first)
	assert.Equal(t, first, memspace.Copy(s, a, b))
	assert.Equal(t, first, second(memspace.Min(s, a, []int{1}, selection.All(1))))
	assert.Equal(t, []int{1, 2}, cells)
	assert.Equal(t, first, s.Flush(t.Context()))

	require.NoError(t, memspace.Copy(s, a, b))
	require.NoError(t, s.Flush(t.Context()))
	assert.Equal(t, []int{2, 2}, cells)

	assert.Equal(t, memspace.Copy(s, a, a), s.Close())
	assert.NoError(t, s.Close())
	assert.ErrorContains(t, memspace.Copy(s, a, b), "closed")
	assert.ErrorContains(t, s.Flush(t.Context()), "closed")
}

func TestSmallCopiesDoNotAllocate(t *testing.T) {
	array, face := memspace.Wrap(ramp[float64](260, 260)), memspace.Wrap(ramp[float64](512))
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		shape, box := []int{260, 260}, boxOf([]int{2, 2}, []int{256, 2})
		for _, err := range []error{
			memspace.Pack(nil, face, array, shape, box),
			memspace.Unpack(nil, array, face, shape, box, 1, 0),
			memspace.CopyBox(nil, array, shape, boxOf([]int{2, 258}, box.Count), array, shape, box),
			memspace.Copy(nil, face, array.Slice(0, 512)),
		} {
			require.NoError(t, err)
		}
	}))
}
