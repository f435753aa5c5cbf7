package selection_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/selection"
)

func rowMajor(box selection.Box) (all [][]int) {
	for i := range box.Size() {
		cell := slices.Clone(box.Start)
		for axis, n := range slices.Backward(box.Count) {
			cell[axis], i = cell[axis]+i%n, i/n
		}
		all = append(all, cell)
	}
	return all
}

func TestSlabsCoverTheBoxInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes := rapid.IntRange(0, 4).Draw(t, "axes")
		indices := rapid.SliceOfN(rapid.IntRange(0, 5), axes, axes)
		box := selection.Box{Start: indices.Draw(t, "start"), Count: indices.Draw(t, "count")}
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		var got [][]int
		for _, slab := range slices.Collect(box.Slabs(limit)) {
			require.LessOrEqual(t, slab.Size(), max(limit, 1))
			got = append(got, rowMajor(slab)...)
		}
		require.Equal(t, rowMajor(box), got)
	})
}

func TestSlabsOfAHugeBox(t *testing.T) {
	for slab := range selection.All(math.MaxInt, math.MaxInt, 4).Slabs(10) {
		assert.Equal(t, []int{1, 2, 4}, slab.Count)
		break
	}
}
