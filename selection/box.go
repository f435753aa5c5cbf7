// Package selection describes parts of N-dimensional arrays.
//
// Axes are in row-major order: the last one varies fastest. Values of this
// package are never changed by its functions, so they can be shared freely.
package selection

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/paso/paso/internal/base/errs"
)

// MaxDims is the largest number of axes that an array can have.
const MaxDims = 32

// Box is the cells from Start up to, but not including, Start+Count on each axis.
//
// Methods other than Check and String expect a box that Check accepts.
type Box struct {
	Start, Count []int
}

// All returns the box that holds every cell of an array of the given shape.
func All(shape ...int) Box {
	return Box{Start: make([]int, len(shape)), Count: slices.Clone(shape)}
}

// Size returns the number of cells in an array of the given shape. It reports
// false if an extent is negative or the product overflows an int.
func Size(shape ...int) (int, bool) {
	size := uint64(1)
	fits := true
	for _, n := range shape {
		if n < 0 {
			return 0, false
		}
		high, low := bits.Mul64(size, uint64(n))
		size = low
		overflows := high != 0 || low > math.MaxInt
		fits = n == 0 || (fits && !overflows)
	}
	return int(size), fits
}

// Size returns the number of cells in b.
func (b Box) Size() int {
	size := 1
	for _, n := range b.Count {
		size *= n
	}
	return size
}

// Check returns nil if b lies inside an array of the given shape and its size
// fits an int. Otherwise the error matches engine.ErrOutOfRange.
func (b Box) Check(shape []int) error {
	if len(b.Start) != len(shape) || len(b.Count) != len(shape) {
		return errs.New(errs.ErrOutOfRange, "selection (%v) does not have the %d axes of shape %v", b, len(shape), shape)
	}
	for i, n := range shape {
		if b.Start[i] < 0 || b.Count[i] < 0 || b.Start[i] > n || b.Count[i] > n-b.Start[i] {
			return errs.New(errs.ErrOutOfRange, "selection (%v) is outside shape %v", b, shape)
		}
	}
	if _, ok := Size(b.Count...); !ok {
		return errs.New(errs.ErrOutOfRange, "selection (%v) has more cells than an int can count", b)
	}
	return nil
}

// Intersect returns the cells that are in both boxes, and whether there are any.
func (b Box) Intersect(other Box) (Box, bool) {
	part := All(b.Count...)
	for i := range b.Count {
		part.Start[i] = max(b.Start[i], other.Start[i])
		part.Count[i] = min(b.Start[i]+b.Count[i], other.Start[i]+other.Count[i]) - part.Start[i]
		if part.Count[i] <= 0 {
			return Box{}, false
		}
	}
	return part, true
}

// Contains reports whether other lies inside b.
func (b Box) Contains(other Box) bool { return other.liesIn(b) }

// liesIn goes by the axes that b has.
func (b Box) liesIn(outer Box) bool {
	for i := range b.Count {
		if b.Start[i] < outer.Start[i] || b.Start[i]+b.Count[i] > outer.Start[i]+outer.Count[i] {
			return false
		}
	}
	return true
}

// Clone returns a copy of b that shares no memory with it.
func (b Box) Clone() Box {
	return Box{Start: slices.Clone(b.Start), Count: slices.Clone(b.Count)}
}

func (b Box) String() string { return fmt.Sprintf("start %v, count %v", b.Start, b.Count) }
