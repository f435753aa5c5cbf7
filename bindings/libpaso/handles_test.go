package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHandlesFindOnlyTheirOwnValue(t *testing.T) {
	numbers, others := new(table[int]), new(table[int])
	var handles []handle
	for i := range 3 << pageBits {
		h, err := numbers.add(&i)
		require.NoError(t, err)
		handles = append(handles, h)
	}
	other, err := others.add(new(int))
	require.NoError(t, err)
	for i, h := range handles {
		require.Equal(t, i, *numbers.find(h))
		require.Nil(t, others.find(h))
	}
	for _, h := range []handle{0, other, handles[0] & indexMask, handles[0] | indexMask} {
		assert.Nil(t, numbers.find(h))
	}
}

func TestSlotsAreReusedAndHandlesAreNot(t *testing.T) {
	numbers := new(table[int])
	var stale handle
	for i := range 100_000 {
		h, err := numbers.add(&i)
		require.NoError(t, err)
		numbers.remove(stale)
		require.Nil(t, numbers.find(stale))
		require.NotNil(t, numbers.find(h))
		numbers.remove(h)
		stale = h
	}
	assert.Equal(t, 1, numbers.used)
	assert.Len(t, numbers.free, 1)
}

func TestNoHandleIsZero(t *testing.T) {
	serials.Store(1<<(64-indexBits) - 1)
	assert.NotZero(t, newHandle(0))
}
