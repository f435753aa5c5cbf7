package plan

import (
	"slices"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// Request is a checked selection of one variable in one step.
type Request struct {
	Variable *catalog.Variable
	// Block is the one block that may supply cells, or AllBlocks.
	Block int
	// Region is in the blocks' coordinates, without the axes of a codec's elements. Its result has the shape Count.
	Region selection.Region
	Count  []int
	// AxisOrder, if not nil, has for each axis of the target the axis of the result that it is.
	AxisOrder []int
	// Target is an array of shape Within.Count, in which the result starts at
	// Within.Start. If Within has no axes, Target has just the result.
	Target device.Memory
	Within selection.Box
	// Fill is the target's element for cells that no block has. Without it they are an error.
	Fill []byte
	// SkipUnwritten makes those cells no error where there is no Fill: the target keeps what it has.
	SkipUnwritten bool
	// Codec, if not nil, turns stored elements into the target's, which are where Order says.
	Codec *transcode.Codec
	Order transcode.Order
}

// AllBlocks is the Block of a request for the global array.
const AllBlocks = -1

// ElementSize returns the bytes of one of the target's elements.
func (r *Request) ElementSize() int {
	if r.Codec != nil {
		return r.Codec.Memory
	}
	return r.Variable.ElementSize()
}

func (r *Request) storedSize() int {
	if r.Codec != nil {
		return r.Codec.Stored
	}
	return r.Variable.ElementSize()
}

// clone returns a copy of r that refers to none of its caller's slices.
func (r *Request) clone() *Request {
	clone := *r
	clone.Region = selection.Region{Box: r.Region.Box.Clone(), Stride: slices.Clone(r.Region.Stride)}
	clone.Count = slices.Clone(r.Count)
	clone.AxisOrder = slices.Clone(r.AxisOrder)
	clone.Within = r.Within.Clone()
	return &clone
}

// decoder returns the codec that has work to do, or nil.
func (r *Request) decoder() *transcode.Codec {
	if r.Codec != nil && r.Codec.OnlyCopies && r.Order == nil {
		return nil
	}
	return r.Codec
}

// wholeBlock returns the only block if the target is to have its very bytes, as it most often is.
func (r *Request) wholeBlock() (block int, ok bool) {
	v := r.Variable
	if r.Block == AllBlocks && v.Len() != 1 || r.Region.Stride != nil || r.AxisOrder != nil || r.Codec != nil || len(r.Within.Count) > 0 {
		return 0, false
	}
	block = max(r.Block, 0)
	place, box := v.Place(block), v.Boxes.At(block)
	return block, place.Size > 0 && place.Location != model.NoData && !place.Operator &&
		slices.Equal(box.Count, r.Region.Box.Count) && slices.Equal(box.Start, r.Region.Box.Start)
}

// layOut returns the copy of a part of the result from a block to the target or, if the block
// has no axes, from one element to each cell. Elements have the given size, and axes is spare memory.
func (r *Request) layOut(part, block selection.Box, size int, axes []strided.Axis) strided.Copy {
	var steps [selection.MaxDims]int
	c := strided.Copy{Dst: r.placeInTarget(part, size, &steps), Run: size, Axes: axes}
	step := size // in the block
	for i := len(r.Count) - 1; i >= 0; i-- {
		axis := strided.Axis{Count: part.Count[i], Dst: steps[i]}
		if len(block.Count) > 0 {
			axis.Src = step * r.Region.StrideOf(i)
			c.Src += (r.Region.Position(i, part.Start[i]) - block.Start[i]) * step
			step *= block.Count[i]
		}
		c.Wrap(axis)
	}
	return c
}

// placeInTarget returns where a part of the result starts in the target, and sets the step there along each axis of the result.
func (r *Request) placeInTarget(part selection.Box, size int, steps *[selection.MaxDims]int) (offset int) {
	step := size
	for i := len(r.Count) - 1; i >= 0; i-- {
		axis := i
		if r.AxisOrder != nil {
			axis = r.AxisOrder[i]
		}
		start, extent := part.Start[axis], r.Count[axis]
		if len(r.Within.Count) > 0 {
			start += r.Within.Start[i]
			extent = r.Within.Count[i]
		}
		offset += start * step
		steps[axis] = step
		step *= extent
	}
	return offset
}

// InTargetOrder returns numbers for the axes of the result in the order of the target's.
func (r *Request) InTargetOrder(numbers []int) []int {
	if r.AxisOrder == nil {
		return numbers
	}
	ordered := make([]int, len(numbers))
	for i, axis := range r.AxisOrder {
		ordered[i] = numbers[axis]
	}
	return ordered
}

// Narrow returns the request for a part of the result, from one block alone. It lacks a target.
func (r *Request) Narrow(block int, part selection.Box) Request {
	narrow := *r
	narrow.Block = block
	narrow.Region = r.Region.Narrow(part)
	narrow.Count = part.Count
	return narrow
}
