package core

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// AxisOrder is the order of the caller's axes. Inside paso they are row-major,
// and these methods convert in either direction.
type AxisOrder uint8

const (
	RowMajor AxisOrder = iota
	ColumnMajor
)

func axisOrderOf(columnMajor bool) AxisOrder {
	if columnMajor {
		return ColumnMajor
	}
	return RowMajor
}

// Dims converts a number for each axis. The result may be the same slice.
func (o AxisOrder) Dims(dims []int) []int {
	if o == ColumnMajor {
		dims = slices.Clone(dims)
		slices.Reverse(dims)
	}
	return dims
}

// Box converts a box.
func (o AxisOrder) Box(b selection.Box) selection.Box {
	return selection.Box{Start: o.Dims(b.Start), Count: o.Dims(b.Count)}
}

// axis converts the number of one among so many axes.
func (o AxisOrder) axis(axis, axes int) int {
	if o == ColumnMajor {
		return axes - 1 - axis
	}
	return axis
}

// permutation checks an order of so many axes, and converts it.
func (o AxisOrder) permutation(order []int, axes int) ([]int, error) {
	converted := make([]int, len(order))
	for i, axis := range order {
		if len(order) != axes || axis < 0 || axis >= axes || slices.Contains(order[:i], axis) {
			return nil, errs.Invalid("axis order %v does not name each of the selection's axes once", order)
		}
		converted[o.axis(i, axes)] = o.axis(axis, axes)
	}
	return converted, nil
}

// Info converts a description to one that the caller may keep.
func (o AxisOrder) Info(info variable.Info) variable.Info {
	info.Shape, info.JoinedAxis = o.shapeIn(nil, &info, info.Shape)
	info.Layout = cloneLayout(info.Layout)
	return info
}

// shapeIn converts a variable's shape and joined axis. The shape is in the memory of room if it fits there.
func (o AxisOrder) shapeIn(room []int, info *variable.Info, shape []int) (converted []int, joinedAxis int) {
	if len(shape) > 0 {
		converted = append(room[:0], shape...)
	}
	if o == ColumnMajor {
		slices.Reverse(converted)
	}
	if info.Kind == variable.JoinedArray {
		return converted, o.axis(info.JoinedAxis, len(shape))
	}
	return converted, info.JoinedAxis
}

func cloneLayout(layout *variable.Layout) *variable.Layout {
	if layout == nil {
		return nil
	}
	clone := *layout
	clone.Fields = slices.Clone(layout.Fields)
	return &clone
}

// Check is box.Check for row-major arguments, with a message in the caller's order.
func (o AxisOrder) Check(box selection.Box, shape []int) error {
	if box.Check(shape) == nil {
		return nil
	}
	return o.Box(box).Check(o.Dims(shape))
}

// CheckStride is Check for a stride, which may be nil.
func (o AxisOrder) CheckStride(stride []int, axes int) error {
	if len(stride) > 0 && (len(stride) != axes || slices.Min(stride) < 1) {
		return errs.Invalid("stride %v must have %d numbers, each at least 1", o.Dims(stride), axes)
	}
	return nil
}
