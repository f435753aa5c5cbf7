package engine

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// order is true for a caller whose axes are column-major. Inside the engine
// they are row-major, and these methods convert in either direction.
type order bool

func (o order) dims(dims []int) []int {
	if o {
		dims = slices.Clone(dims)
		slices.Reverse(dims)
	}
	return dims
}

func (o order) box(b selection.Box) selection.Box {
	return selection.Box{Start: o.dims(b.Start), Count: o.dims(b.Count)}
}

func (o order) axis(axis, dims int) int {
	if o {
		return dims - 1 - axis
	}
	return axis
}

// permutation checks an order of so many axes, and converts it.
func (o order) permutation(axes []int, dims int) ([]int, error) {
	converted := make([]int, len(axes))
	for i, axis := range slices.Sorted(slices.Values(axes)) {
		if converted[o.axis(i, len(axes))] = o.axis(axes[i], dims); axis != i {
			dims = -1
		}
	}
	if len(axes) != dims {
		return nil, errs.Invalid("axis order %v does not name each of the selection's axes once", axes)
	}
	return converted, nil
}

// info returns a description that the caller may keep.
func (o order) info(info variable.Info) variable.Info {
	if len(info.Shape) == 0 {
		info.Shape = nil
	}
	info.Shape = o.dims(slices.Clone(info.Shape))
	if info.Kind == variable.JoinedArray {
		info.JoinedAxis = o.axis(info.JoinedAxis, len(info.Shape))
	}
	if info.Layout != nil {
		layout := *info.Layout
		layout.Fields = slices.Clone(layout.Fields)
		info.Layout = &layout
	}
	return info
}

// check is box.Check with a message in the caller's order.
func (o order) check(box selection.Box, shape []int) error {
	if box.Check(shape) == nil {
		return nil
	}
	return o.box(box).Check(o.dims(shape))
}
