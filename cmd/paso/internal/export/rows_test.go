package export

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/selection"
)

func TestSlabsAreBoundedAndInRowMajorOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		extents := rapid.SliceOfN(rapid.IntRange(1, 6), 0, 4).Draw(t, "extents")
		most := rapid.IntRange(0, 300).Draw(t, "most")
		size := selection.All(extents...).Size()
		painted, done := make([]byte, size), 0
		for slab := range slabs(extents, most) {
			require.NoError(t, slab.Check(extents))
			require.LessOrEqual(t, slab.Size(), max(most, 1))
			paint(painted, extents, slab, []byte{1})
			done += slab.Size()
			require.Equal(t, slices.Concat(slices.Repeat([]byte{1}, done), make([]byte, size-done))[:size], painted)
		}
		require.Equal(t, size, done)
	})
}
