package plan

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// layOut returns the copy of some cells of the result from a block to the
// target or, without a block, from one element to all of them.
func (r *Request) layOut(cells selection.Box, size int, block *backend.Block, axes []strided.Axis) strided.Copy {
	c := strided.Copy{Run: size, Axes: axes}
	var steps [selection.MaxDims]int // in the target, along each axis of the cells
	for i, dst := len(r.Count)-1, size; i >= 0; i-- {
		axis := i
		if r.Order != nil {
			axis = r.Order[i]
		}
		start, extent := cells.Start[axis], r.Count[axis]
		if len(r.Within.Count) > 0 {
			start, extent = start+r.Within.Start[i], r.Within.Count[i]
		}
		c.Dst += start * dst
		steps[axis], dst = dst, dst*extent
	}
	for i, src := len(r.Count)-1, size; i >= 0; i-- {
		axis := strided.Axis{Count: cells.Count[i], Dst: steps[i]}
		if block != nil {
			axis.Src = src * r.stride(i)
			c.Src += (r.Box.Start[i] + cells.Start[i]*r.stride(i) - block.Box.Start[i]) * src
			src *= block.Box.Count[i]
		}
		c.Wrap(axis)
	}
	return c
}

// InOrder returns numbers for the axes of the cells in the order of the target's.
func (r *Request) InOrder(numbers []int) []int {
	if r.Order == nil {
		return numbers
	}
	ordered := make([]int, len(numbers))
	for i, axis := range r.Order {
		ordered[i] = numbers[axis]
	}
	return ordered
}

func (r *Request) stride(axis int) int {
	if r.Stride == nil {
		return 1
	}
	return r.Stride[axis]
}
