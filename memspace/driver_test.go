package memspace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func TestAnotherPackageCanProvideASpace(t *testing.T) {
	space := devicetest.New()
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
	assert.Zero(t, space.Counters().Live)
}
