package selection_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
)

func ExampleGrid() {
	grid, _ := selection.BalancedGrid(6, 2)
	box, _ := grid.Box(1, 100, 45)
	fmt.Println(grid, box.Start, box.Count)
	// Output: [3 2] [0 23] [34 22]
}

func TestBalancedGrid(t *testing.T) {
	for _, want := range []selection.Grid{
		{1}, {7, 1}, {4, 4}, {9, 8}, {3, 2, 2}, {6, 4, 3}, {1, 1, 1}, {2, 2, 2, 1, 1}, {50, 50, 40}, {2147483647, 1, 1},
	} {
		got, err := selection.BalancedGrid(want.Size(), len(want))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	got, err := selection.BalancedGrid(2095133040, selection.MaxDims) // has the most divisors of any int32
	require.NoError(t, err)
	require.Equal(t, 2095133040, got.Size())
}

func TestGridBoxesTileTheShapeEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes := rapid.IntRange(1, 4).Draw(t, "axes")
		grid := selection.Grid(rapid.SliceOfN(rapid.IntRange(1, 4), axes, axes).Draw(t, "grid"))
		shape := rapid.SliceOfN(rapid.IntRange(0, 9), axes, axes).Draw(t, "shape")
		var boxes []selection.Box
		cells := 0
		for rank := range grid.Size() {
			coords, err := grid.Coords(rank)
			require.NoError(t, err)
			back, ok := grid.Rank(coords...)
			require.True(t, ok)
			require.Equal(t, rank, back)

			box, err := grid.Box(rank, shape...)
			require.NoError(t, err)
			require.NoError(t, box.Check(shape))
			for axis, n := range box.Count {
				require.Contains(t, []int{0, 1}, n-shape[axis]/grid[axis])
			}
			boxes, cells = append(boxes, box), cells+box.Size()
		}
		require.Equal(t, selection.All(shape...).Size(), cells)
		require.Empty(t, selection.All(shape...).Subtract(boxes))
	})
}

func TestGridNeighbour(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		rank     int
		offset   []int
		periodic []bool
		want     int
	}{
		{0, []int{0, 1}, nil, 1},
		{0, []int{1, 1}, nil, 4},
		{2, []int{0, 1}, nil, none},
		{2, []int{0, 1}, []bool{false, true}, 0},
		{2, []int{-1, 1}, []bool{false, true}, none},
		{0, []int{-1, -7}, []bool{true, true}, 5},
		{6, []int{0, 0}, nil, none},
		{0, []int{1}, nil, none},
		{0, []int{0, 1}, []bool{true}, none},
	} {
		got, ok := selection.Grid{2, 3}.Neighbour(c.rank, c.offset, c.periodic)
		if !ok {
			got = none
		}
		require.Equal(t, c.want, got, "%+v", c)
	}
}

func TestGridRefusesBadArguments(t *testing.T) {
	for _, c := range [][2]int{{0, 1}, {-4, 2}, {4, 0}, {4, selection.MaxDims + 1}} {
		_, err := selection.BalancedGrid(c[0], c[1])
		require.ErrorIs(t, err, errs.ErrInvalid)
	}
	for _, grid := range []selection.Grid{nil, {0, 2}, {-1, -1}, {2}} {
		_, err := grid.Box(0, 4, 4)
		require.ErrorIs(t, err, errs.ErrInvalid)
	}
	_, err := selection.Grid{2}.Box(2, 4)
	require.ErrorIs(t, err, errs.ErrOutOfRange)
	_, err = selection.Grid{2}.Box(0, -4)
	require.ErrorIs(t, err, errs.ErrOutOfRange)
}
