package core

import (
	"context"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// admit checks that the open step can take a block of an array, and returns its box.
func (w *Writer) admit(ctx context.Context, a *Array, c *choice) (selection.Box, error) {
	if err := w.needStep(ctx); err != nil {
		return selection.Box{}, err
	}
	switch {
	case a.defined == nil || a.defined.in != w.definitions:
		return selection.Box{}, errs.Invalid("it was not defined in IO %q, which opened this dataset", w.definitions.name)
	case a.defined.removed:
		return selection.Box{}, errs.Invalid("it was removed from its IO")
	}
	box, err := a.boxToPut(c)
	if err != nil && w.admitsPastShape(a, c) {
		err = nil
	}
	if err != nil || a.info.Kind != variable.GlobalArray {
		return box, err
	}
	// A step has one shape, the last. A smaller one would hide blocks that are already written.
	earlier := w.shapes.earlier(a.info.Name, w.definitions.reshapes)
	if earlier == nil {
		return box, nil
	}
	whole := a.defined.whole
	earlier = earlier[:max(len(earlier)-a.element.axes(), 0)]
	if len(earlier) == len(whole.Count) && !whole.Contains(selection.Box{Start: whole.Start, Count: earlier}) {
		return box, errs.Invalid("its shape cannot shrink from %v to %v within a step", a.order.Dims(earlier), a.order.Dims(whole.Count))
	}
	return box, nil
}

// isForGet reports whether it has something that no Put takes.
func (c *choice) isForGet() bool {
	return len(c.stride) > 0 || c.is(byBlock|bySteps|withFill|skippingUnwritten|withAxisOrder)
}

// boxToPut returns the checked box of a Put.
func (a *Array) boxToPut(c *choice) (selection.Box, error) {
	box := c.box
	whole := a.defined.whole
	kind := a.info.Kind
	switch {
	case c.isForGet():
		return box, errs.Invalid("strides, axis orders, fill values, and block and step selections are for Get")
	case !c.is(byBox):
		return whole, nil
	case kind.IsValue():
		return box, errs.Invalid("a %v has no cells to select", kind)
	case kind == variable.GlobalArray:
		return box, a.order.Check(box, a.info.Shape)
	case len(box.Count) != len(whole.Count) || slices.ContainsFunc(box.Start, func(n int) bool { return n != 0 }):
		return box, errs.Invalid("a block of this %v has %d axes and starts at the origin, unlike (%v)", kind, len(whole.Count), a.order.Box(box))
	}
	for axis, n := range a.info.Shape {
		if axis != a.info.JoinedAxis && box.Count[axis] != n {
			return box, errs.Invalid("extents %v differ from %v on an axis that is not joined", a.order.Dims(box.Count), a.order.Dims(a.info.Shape))
		}
	}
	return selection.Box{Start: whole.Start, Count: box.Count}, checkShape(box.Count)
}

// fitData checks that data has exactly the elements of a block, and returns the block's
// extents: those given, unless they follow from the data. They last until the next Put.
func (w *Writer) fitData(a *Array, data *Buffer, c *choice, count []int) (_ []int, err error) {
	length := len(data.Strings)
	size := data.Memory.Size()
	switch {
	case (a.info.Type == variable.String) != (data.Strings != nil):
		return nil, errs.Invalid("it has type %v, and strings are put only as strings or values", a.info.Type)
	case data.Strings != nil:
	case size%a.element.size != 0:
		return nil, errs.Invalid("%d bytes are not whole elements of %d bytes", size, a.element.size)
	default:
		length = size / a.element.size
	}
	takesCount := a.info.Kind == variable.JoinedArray || a.info.Kind == variable.LocalArray && len(count) == 1
	if takesCount && !c.is(byBox) && !c.hasMemorySelection() {
		return w.countOfRows(a, length)
	}
	needed, err := c.memoryLength(count, a.order)
	switch {
	case err != nil || length == needed:
		return count, err
	case length < needed:
		return nil, errs.Invalid("the slice has %d elements, but the selection needs %d", length, needed)
	case a.info.Kind.IsValue():
		return nil, errs.Invalid("it is a %v, but the slice has %d elements; define it with a Shape", a.info.Kind, length)
	}
	return nil, errs.Invalid("the slice has %d elements, but the selection has %d; cut the slice, or describe its ghost cells with InMemory", length, needed)
}

// countOfRows returns the extents of a block of so many cells, in a joined array or a local array of one axis.
func (w *Writer) countOfRows(a *Array, cells int) ([]int, error) {
	axis := a.info.JoinedAxis // which is 0 in a local array
	w.count = append(w.count[:0], a.defined.whole.Count...)
	w.count[axis] = 1
	row, _ := selection.Size(w.count...)
	switch {
	case row == 0 && cells == 0:
		return a.defined.whole.Count, nil
	case row <= 0 || cells%row != 0:
		return nil, errs.Invalid("the slice has %d elements, which are not whole rows of %d", cells, row)
	}
	w.count[axis] = cells / row
	return w.count, nil
}
