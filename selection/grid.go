package selection

import (
	"fmt"
	"math"
	"slices"

	"github.com/paso/paso/internal/base/errs"
)

// Grid is a Cartesian grid of ranks: how many there are along each axis.
// Ranks are numbered in row-major order, as MPI_Cart_create numbers them.
type Grid []int

// BalancedGrid returns the grid of the given numbers of ranks and axes whose
// longest side is shortest, then its next longest, and so on. Longer sides come
// first, so the last axis, which is contiguous in memory, is cut least.
func BalancedGrid(ranks, axes int) (Grid, error) {
	if ranks < 1 || ranks > math.MaxInt32 || axes < 1 || axes > MaxDims {
		return nil, errs.Invalid("a grid has 1 to %d ranks on 1 to %d axes, not %d on %d", math.MaxInt32, MaxDims, ranks, axes)
	}
	var divisors []int
	for d := 1; d <= ranks/d; d++ {
		if ranks%d == 0 {
			divisors = append(divisors, d, ranks/d)
		}
	}
	slices.Sort(divisors)
	g := make(Grid, axes)
	factor(g, ranks, slices.Compact(divisors))
	return g, nil
}

// factor fills g with factors of n that never grow, taken from the sorted
// candidates, each as small as can be. It reports whether there are any.
func factor(g Grid, n int, candidates []int) bool {
	if len(g) == 0 {
		return n == 1
	}
	for i, d := range candidates {
		largeEnough := math.Pow(float64(d), float64(len(g))) >= float64(n)
		if n%d == 0 && largeEnough && factor(g[1:], n/d, candidates[:i+1]) {
			g[0] = d
			return true
		}
	}
	return false
}

// Size returns the number of ranks, or 0 if g is not a sound grid.
func (g Grid) Size() int {
	if n, ok := Size(g...); ok && len(g) > 0 && len(g) <= MaxDims {
		return n
	}
	return 0
}

// Coords returns the place of a rank in the grid.
func (g Grid) Coords(rank int) ([]int, error) {
	if g.Size() == 0 {
		return nil, errs.Invalid("grid %v must have 1 to %d axes, with at least one rank on each", []int(g), MaxDims)
	}
	if rank < 0 || rank >= g.Size() {
		return nil, errs.New(errs.ErrOutOfRange, "grid %v has no rank %d", []int(g), rank)
	}
	coords := make([]int, len(g))
	for axis, n := range slices.Backward(g) {
		coords[axis] = rank % n
		rank /= n
	}
	return coords, nil
}

// Rank returns the rank at a place in the grid, and whether there is such a place.
func (g Grid) Rank(coords ...int) (int, bool) {
	if len(coords) != len(g) || g.Size() == 0 {
		return 0, false
	}
	rank := 0
	for axis, c := range coords {
		if c < 0 || c >= g[axis] {
			return 0, false
		}
		rank = rank*g[axis] + c
	}
	return rank, true
}

// Neighbour returns the rank that is offset places away from a rank, and whether
// there is one. The axes that are true in periodic wrap around; nil means none.
// Both lists have one entry for each axis, or there is no neighbour.
func (g Grid) Neighbour(rank int, offset []int, periodic []bool) (int, bool) {
	coords, err := g.Coords(rank)
	if err != nil || len(offset) != len(g) || (periodic != nil && len(periodic) != len(g)) {
		return 0, false
	}
	for axis, n := range g {
		if periodic != nil && periodic[axis] {
			coords[axis] = (coords[axis] + offset[axis]%n + n) % n
		} else {
			coords[axis] += offset[axis]
		}
	}
	return g.Rank(coords...)
}

// Box returns a rank's part of an array of the given shape. The parts tile the
// array. Where an axis does not divide evenly, its first ranks get one cell more;
// where it has fewer cells than ranks, its last ranks get empty boxes.
func (g Grid) Box(rank int, shape ...int) (Box, error) {
	coords, err := g.Coords(rank)
	if err != nil {
		return Box{}, err
	}
	if len(shape) != len(g) {
		return Box{}, errs.Invalid("grid %v has %d axes, but shape %v has %d", []int(g), len(g), shape, len(shape))
	}
	b := All(shape...)
	if err := b.Check(shape); err != nil {
		return Box{}, fmt.Errorf("grid %v: %w", []int(g), err)
	}
	for axis, c := range coords {
		each, extra := shape[axis]/g[axis], shape[axis]%g[axis]
		b.Start[axis] = c*each + min(c, extra)
		b.Count[axis] = each
		if c < extra {
			b.Count[axis]++
		}
	}
	return b, nil
}
