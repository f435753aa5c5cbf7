package selection_test

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
)

// cells is the model of a box: the set of its cells' coordinates.
type cells map[[4]int]bool

func cellsOf(b selection.Box) cells {
	set := cells{}
	var walk func(axis int, at [4]int)
	walk = func(axis int, at [4]int) {
		if axis == len(b.Count) {
			set[at] = true
			return
		}
		for i := range b.Count[axis] {
			at[axis] = b.Start[axis] + i
			walk(axis+1, at)
		}
	}
	walk(0, [4]int{})
	return set
}

func (c cells) where(keep func([4]int) bool) cells {
	kept := cells{}
	for at := range c {
		if keep(at) {
			kept[at] = true
		}
	}
	return kept
}

func boxes(dims int, start, count *rapid.Generator[int]) *rapid.Generator[selection.Box] {
	return rapid.Custom(func(t *rapid.T) selection.Box {
		rapid.Bool().Draw(t, "unused") // rapid wants a draw even from a box of no axes
		return selection.Box{
			Start: rapid.SliceOfN(start, dims, dims).Draw(t, "start"),
			Count: rapid.SliceOfN(count, dims, dims).Draw(t, "count"),
		}
	})
}

// smallBoxes have one number of axes, often overlap, and are sometimes empty.
func smallBoxes(t *rapid.T) *rapid.Generator[selection.Box] {
	return boxes(rapid.IntRange(0, 4).Draw(t, "dims"), rapid.IntRange(0, 3), rapid.SampledFrom([]int{3, 2, 4, 1, 5, 6, 0}))
}

var extremes = rapid.SampledFrom([]int{0, 1, 2, 3, math.MaxInt, 1 << 32, 1 << 31, 1 << 62, math.MaxInt - 1, -1, math.MinInt})

func exactSize(shape []int) (int, bool) {
	size := big.NewInt(1)
	for _, n := range shape {
		if n < 0 {
			return 0, false
		}
		size.Mul(size, big.NewInt(int64(n)))
	}
	return int(size.Int64()), size.IsInt64()
}

func TestSizeNeverOverflowsUnnoticed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(extremes, 0, 5).Draw(t, "shape")
		want, fits := exactSize(shape)
		got, ok := selection.Size(shape...)
		require.Equal(t, fits, ok)
		if fits {
			require.Equal(t, want, got)
			require.Equal(t, want, selection.All(shape...).Size())
		}
	})
}

func TestCheckAgreesWithExactArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.IntRange(0, 2).Draw(t, "dims")
		b, shape := boxes(dims, extremes, extremes).Draw(t, "box"), rapid.SliceOfN(extremes, dims, dims).Draw(t, "shape")
		_, inside := exactSize(b.Count)
		for i, n := range shape {
			end := new(big.Int).Add(big.NewInt(int64(b.Start[i])), big.NewInt(int64(b.Count[i])))
			inside = inside && b.Start[i] >= 0 && end.Cmp(big.NewInt(int64(n))) <= 0
		}
		if inside {
			require.NoError(t, b.Check(shape))
		} else {
			require.ErrorIs(t, b.Check(shape), errs.ErrOutOfRange)
		}
	})
}

func TestCheckSaysWhatIsWrong(t *testing.T) {
	assert.NoError(t, selection.Box{Start: []int{4}, Count: []int{0}}.Check([]int{4}))
	assert.ErrorContains(t, selection.All(4).Check([]int{4, 4}), "2 axes")
	assert.ErrorContains(t, selection.Box{Count: []int{4}}.Check([]int{4}), "axes")
	assert.ErrorContains(t, selection.Box{Start: []int{1}, Count: []int{math.MaxInt}}.Check([]int{4}), "outside shape [4]")
	assert.ErrorContains(t, selection.All(1<<32, 1<<32).Check([]int{1 << 32, 1 << 32}), "more cells")
}

func TestIntersectAndContainsAgreeWithCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := smallBoxes(t)
		a, b := small.Draw(t, "a"), small.Draw(t, "b")
		inA, inB := cellsOf(a), cellsOf(b)
		want := inA.where(func(at [4]int) bool { return inB[at] })
		require.Equal(t, len(inA), a.Size())
		part, ok := a.Intersect(b)
		require.Equal(t, len(want) > 0, ok)
		if ok {
			require.Equal(t, want, cellsOf(part))
			require.True(t, a.Contains(part) && b.Contains(part))
		}
		if len(inB) > 0 {
			require.Equal(t, len(want) == len(inB), a.Contains(b))
		}
	})
}

func TestSubtractLeavesEachUncoveredCellOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := smallBoxes(t)
		b, others := small.Draw(t, "box"), rapid.SliceOfN(small, 0, 8).Draw(t, "others")
		before, want := fmt.Sprint(b, others), cellsOf(b)
		for _, other := range others {
			covered := cellsOf(other)
			want = want.where(func(at [4]int) bool { return !covered[at] })
		}
		got := cells{}
		for _, part := range b.Subtract(others) {
			require.Positive(t, part.Size())
			for at := range cellsOf(part) {
				require.False(t, got[at], "cell %v is in two boxes", at)
				got[at] = true
			}
			clear(part.Count)
		}
		require.Equal(t, want, got)
		require.Equal(t, before, fmt.Sprint(b, others), "the result shares memory with an argument")
	})
}
