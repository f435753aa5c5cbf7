// Package zfp writes and reads the bit stream of the ZFP compressor, without its optional header.
//
// An array is cut into blocks of 4 values a side, which follow each other in the
// stream, the fastest axis first. The blocks that share their place on the slowest
// axis are a slab, so a slab's values are adjacent in memory. A block goes through
// these stages, and back:
//
//	grid.go       its values are gathered, and padded at the array's edge
//	quantize.go   floats become integers with one exponent
//	transform.go  the integers become coefficients, coarse ones first
//	planes.go     the coefficients become bit planes, the highest first
//	write.go      the planes become bits, for as long as the mode says (read.go)
//	line.go       does the last two stages for blocks of one axis
//
// Bits fill each byte from its lowest. Decoding gives the very values that libzfp
// gives when it is built with its default rounding.
package zfp

import (
	"errors"
	"math"

	"github.com/paso/paso/internal/base/errs"
)

// Type is that of the values.
type Type uint8

// The types that ZFP has.
const (
	Int32 Type = iota
	Int64
	Float32
	Float64
)

// Size returns the bytes of one value.
func (t Type) Size() int { return [...]int{4, 8, 4, 8}[t] }

// exponentBits is zero for integers.
func (t Type) exponentBits() int { return [...]int{0, 0, 8, 11}[t] }

// Limit is what ends a block's bits.
type Limit uint8

// The limits, and what a Mode's value means for each.
const (
	Accuracy  Limit = iota // the largest absolute error
	Rate                   // bits per value, padding included
	Precision              // bit planes; 0 means all
)

// Mode says how much of each block is kept.
type Mode struct {
	Limit Limit
	Value float64
}

// ErrUnfit is Encode's answer to values that ZFP would garble: NaN, infinities, those that
// lack two bits of room below the type's largest, and any that would miss the accuracy.
var ErrUnfit = errors.New("the values do not suit ZFP")

const (
	maxAxes   = 4
	maxValues = 1 << (2 * maxAxes) // in a block
	// maxRate is far above any that makes sense, and keeps counts of bits from overflowing.
	maxRate = 1 << 16
	// leastExponent is that of the smallest float64.
	leastExponent = -1074
)

// Codec has what both ends of a stream must agree on. Several goroutines may use it at once.
type Codec struct {
	grid
	scalar       Type
	width        int // bits of a value
	exponentBits int
	bias         int // of a stored exponent

	fixedBits   int // of every block, or 0
	maxPlanes   int
	minExponent int
	bounded     bool // whether tolerance is a promise
	tolerance   float64
}

// New returns the codec of an array with 1 to 4 positive extents, the fastest
// first, whose size does not overflow an int. Four axes can only be decoded.
func New(t Type, extents []int, mode Mode) (*Codec, error) {
	if len(extents) < 1 || len(extents) > maxAxes {
		return nil, errs.Invalid("ZFP takes 1 to %d axes, not %d", maxAxes, len(extents))
	}
	c := &Codec{grid: newGrid(extents), scalar: t, width: 8 * t.Size(), exponentBits: t.exponentBits(), minExponent: leastExponent}
	c.maxPlanes = c.width
	c.bias = 1<<c.exponentBits/2 - 1
	switch mode.Limit {
	case Accuracy:
		c.bounded = true
		c.tolerance = mode.Value
		if mode.Value > 0 {
			_, above := math.Frexp(mode.Value)
			c.minExponent = above - 1
		}
	case Precision:
		if mode.Value >= 1 {
			c.maxPlanes = int(min(mode.Value, float64(c.width)))
		}
	case Rate:
		if mode.Value >= 0 && mode.Value <= maxRate {
			// The conversion keeps the product and the sum from being fused.
			c.fixedBits = max(int(float64(mode.Value*float64(c.values))+0.5), c.headBits())
		}
		if c.fixedBits == 0 {
			return nil, errs.Invalid("ZFP cannot work at a rate of %g bits", mode.Value)
		}
	}
	return c, nil
}

// Blocks returns how many the array has.
func (c *Codec) Blocks() int { return c.slabBlocks * c.blocks[c.axes-1] }

// SlabBlocks returns the blocks of one slab.
func (c *Codec) SlabBlocks() int { return c.slabBlocks }

// SlabBytes returns the size of a slab's values. The last slab may have less.
func (c *Codec) SlabBytes() int { return 4 * c.strides[c.axes-1] * c.scalar.Size() }

// FixedBits returns the bits of every block, or 0 if they vary.
func (c *Codec) FixedBits() int { return c.fixedBits }

// LeastBits returns the bits of a block of zeros, which is the shortest.
func (c *Codec) LeastBits() int {
	switch {
	case c.fixedBits > 0:
		return c.fixedBits
	case c.isFloat():
		return 1
	}
	return c.maxPlanes
}

func (c *Codec) isFloat() bool { return c.exponentBits > 0 }

// headBits is the size of what precedes the planes of floats: a one, then the exponent.
// A lone zero stands for a block of zeros. Integers have no head.
func (c *Codec) headBits() int {
	if c.isFloat() {
		return 1 + c.exponentBits
	}
	return 0
}

// planeCount returns the planes kept of floats that are below 2^exponent.
func (c *Codec) planeCount(exponent int) int {
	return min(c.maxPlanes, max(0, exponent-c.minExponent+2*c.axes+2))
}

// integer holds a value's bits, or a coefficient.
type integer interface{ int32 | int64 }

// block has room for any block, so that a byte indexes it without a check.
type block[I integer] = [maxValues]I
