package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Put writes one block in the open step. Afterwards the caller may reuse data.
// It takes the selectors [In], [InMemory] and [After].
//
// data has exactly the elements of the block, or of the array that InMemory describes.
// For a value, it has that one element. Unless a box or InMemory is given, a joined
// array or a 1-D local array takes its count from the length of data.
//
// A Put that fails spoils its step, which EndStep then discards.
func (v *Variable[T]) Put(w *Engine, data []T, selectors ...Selector) error {
	return v.putSlice(w, data, selectors, false)
}

func (v *Variable[T]) putSlice(w *Engine, data []T, selectors []Selector, borrow bool) error {
	if v == nil {
		return w.refusePut("Put", "", errNilVariable)
	}
	if v.info.Type == variable.String && len(data) > 0 {
		return v.put(w, "Put", device.Wrap(valueBytes(variable.String, &data[0])), len(data), selectors, borrow)
	}
	return v.put(w, "Put", device.Wrap(raw.Bytes(data)), len(data), selectors, borrow)
}

// PutDeferred is Put that may borrow data: fill it before the call, and leave it
// unchanged until PerformPuts, PerformDataWrite or EndStep returns.
func (v *Variable[T]) PutDeferred(w *Engine, data []T, selectors ...Selector) error {
	return v.putSlice(w, data, selectors, true)
}

// PutValue writes a global or local value. A second one in a step replaces the first.
func (v *Variable[T]) PutValue(w *Engine, value T) error {
	if v == nil {
		return w.refusePut("PutValue", "", errNilVariable)
	}
	if !v.info.Kind.IsValue() {
		return w.refusePut("PutValue", v.info.Name, errs.Invalid("PutValue of a %v; use Put", v.info.Kind))
	}
	if err := w.writing("PutValue"); err != nil {
		return err
	}
	// The copy keeps value off the heap.
	w.writer.value = append(w.writer.value[:0], valueBytes(v.info.Type, &value)...)
	return w.fail(w.writer.recordPut(v.info.Name, w.writer.putBlock(&v.handle, device.Wrap(w.writer.value), 1, cmp.Or(v.chosen, &nothingChosen), false)))
}

// put writes a slice of the given length, whose memory is data.
func (v *handle) put(e *Engine, call string, data device.Memory, length int, selectors []Selector, borrow bool) error {
	if err := e.writing(call); err != nil {
		return err
	}
	c := cmp.Or(v.chosen, &nothingChosen) // a copy costs 3% of a small Put
	if len(selectors) > 0 {
		c = new(v.choose(selectors))
	}
	data, err := v.reach(context.Background(), e, data, c.stream)
	if err != nil {
		return e.refusePut(call, v.info.Name, err)
	}
	return e.fail(e.writer.recordPut(v.info.Name, e.writer.putBlock(v, data, length, c, borrow)))
}

// refusePut fails a Put that cannot be tried. It opens the implicit step as any
// Put does, so that this step too is not published without the variable.
func (e *Engine) refusePut(call, name string, why error) error {
	return e.write(call, func(w *writer) error { return w.recordPut(name, cmp.Or(w.needStep(), why)) })
}

// recordPut takes note of how a variable's Put went.
func (w *writer) recordPut(name string, err error) error {
	switch {
	case w.err != nil:
		return w.err
	case err == nil:
		return nil
	case w.open:
		w.spoiled = cmp.Or(w.spoiled, ofVariable(name, err))
	default:
		w.noteLoss(fmt.Errorf("a Put failed: %w", ofVariable(name, err)))
	}
	return inVariable(w.sink.Step(), name, err)
}

func (w *writer) putBlock(v *handle, data device.Memory, length int, c *choice, borrow bool) error {
	box, err := w.admit(v, c)
	if err = cmp.Or(err, c.checkOrder(v, data.Driver() != nil)); err != nil {
		return err
	}
	if !c.hasBox && len(c.within.Count) == 0 && v.takesCountFromSlice() {
		if box.Count, err = w.countOfSlice(v, length); err != nil {
			return err
		}
	}
	room, err := c.room(box.Count, v.order)
	switch {
	case err != nil:
		return err
	case length < room:
		return shortSlice(length, room)
	case length > room && !v.info.Kind.IsValue():
		return errs.Invalid("the slice has %d elements, but the selection has %d; cut the slice, or describe its ghost cells with InMemory", length, room)
	case v.info.Kind.IsValue() && data.Driver() == nil:
		return w.putValue(&v.info, data.Bytes(), length)
	}
	size, encoded := v.info.ElementSize(), v.element.codecs != nil
	if encoded {
		size = v.element.codecs[0].Memory
	}
	behindSpans := len(w.spanned) > 0 && w.spanned[v.info.Name]
	w.payload.Reset(v.info.Type, !w.request.NoStatistics && !encoded && !behindSpans && !v.info.Kind.IsValue())
	if data.Driver() == nil {
		w.payload.FromMemory(data.Bytes(), size, box.Count, c.within)
	} else {
		w.payload.FromDevice(data, size, box.Count, c.within)
	}
	if v.info.Kind.IsValue() {
		w.value = slices.Grow(w.value[:0], size)[:size]
		if err := w.payload.MoveTo(w.value, 1); err != nil {
			return err
		}
		return w.putValue(&v.info, w.value, length)
	}
	if encoded {
		return w.sendEncoded(v, box, c.place, borrow)
	}
	if behindSpans {
		return w.putBehindSpans(v, box)
	}
	return w.sendThrough(w.io.encoderOf(v), &v.info, &backend.Block{Box: box, Size: box.Size() * size}, borrow)
}

// takesCountFromSlice reports whether the extents of a block follow from its number of cells.
func (v *handle) takesCountFromSlice() bool {
	return v.info.Kind == variable.JoinedArray || v.info.Kind == variable.LocalArray && len(v.whole.Count) == 1
}

// countOfSlice returns the extents of such a block, which last until the next Put.
func (w *writer) countOfSlice(v *handle, length int) ([]int, error) {
	axis := v.info.JoinedAxis // which is 0 in a local array
	w.count = append(w.count[:0], v.whole.Count...)
	w.count[axis] = 1
	row, ok := selection.Size(w.count...)
	if !ok || row == 0 {
		return v.whole.Count, nil
	}
	if length%row != 0 {
		return nil, errs.Invalid("the slice has %d elements, which are not whole rows of %d", length, row)
	}
	w.count[axis] = length / row
	return w.count, nil
}

func (w *writer) putValue(info *variable.Info, value []byte, length int) error {
	if length != 1 {
		return errs.Invalid("it is a %v, but the slice has %d elements; define it with a Shape", info.Kind, length)
	}
	if info.Type == variable.String && slices.Contains(value, 0) {
		return checkText(string(value))
	}
	return w.send(info, &backend.Block{Value: value}, false)
}

// send hands a value, or the block in w.payload, to the sink. Every block passes here, whatever the engine.
func (w *writer) send(info *variable.Info, block *backend.Block, borrow bool) error {
	form := model.Form{Operator: block.Operator, Statistics: w.payload.HasStats()}
	definition := model.DefinitionOf(info, len(block.Box.Count), form)
	err := w.schema.AdmitVariable(info.Name, definition, w.team.Rank())
	if err == nil {
		w.put.Info = info
		w.put.Block = *block
		w.put.Borrow = borrow
		w.put.Payload = nil
		if !info.Kind.IsValue() {
			w.put.Payload = &w.payload
		}
		err = w.sink.Put(&w.put)
	}
	w.payload.Reset(0, false)
	if err != nil {
		if !errors.Is(err, ErrInvalid) {
			w.err = inVariable(w.sink.Step(), info.Name, err)
		}
		return err
	}
	w.shapes.add(info, w.io.reshapes)
	if w.manifest != nil {
		w.manifest.add(info, definition)
	}
	return nil
}

// admit checks that the open step can take a block of v, and returns its box.
func (w *writer) admit(v *handle, c *choice) (selection.Box, error) {
	if err := w.needStep(); err != nil {
		return selection.Box{}, err
	}
	switch {
	case v.io != w.io:
		return selection.Box{}, errs.Invalid("it was not defined in IO %q, which opened this dataset", w.io.name)
	case v.removed:
		return selection.Box{}, errs.Invalid("it was removed from its IO")
	}
	box, err := v.blockToPut(c)
	if err != nil || v.info.Kind != variable.GlobalArray {
		return box, err
	}
	// A step has one shape, the last. A smaller one would hide blocks that are already written.
	earlier := w.shapes.earlier(v.info.Name, w.io.reshapes)
	earlier = earlier[:max(len(earlier)-v.element.axes(), 0)]
	if len(earlier) == len(v.info.Shape) && !v.whole.Contains(selection.Box{Start: v.whole.Start, Count: earlier}) {
		return box, errs.Invalid("its shape cannot shrink from %v to %v within a step", v.order.dims(earlier), v.Shape())
	}
	return box, nil
}

// blockToPut returns the checked box of a Put.
func (v *handle) blockToPut(c *choice) (selection.Box, error) {
	box, kind := c.box, v.info.Kind
	switch {
	case len(c.stride) > 0 || c.hasBlock || c.steps != 0 || c.hasFill || len(c.order) > 0:
		return box, errs.Invalid("strides, axis orders, fill values, and block and step selections are for Get")
	case !c.hasBox:
		return v.whole, nil
	case kind.IsValue():
		return box, errs.Invalid("a %v has no cells to select", kind)
	case kind == variable.GlobalArray:
		return box, v.order.check(box, v.info.Shape)
	case len(box.Count) != len(v.whole.Count) || slices.ContainsFunc(box.Start, func(n int) bool { return n != 0 }):
		return box, errs.Invalid("a block of this %v has %d axes and starts at the origin, unlike (%v)",
			kind, len(v.whole.Count), v.order.box(box))
	}
	for axis, n := range v.info.Shape {
		if axis != v.info.JoinedAxis && box.Count[axis] != n {
			return box, errs.Invalid("extents %v differ from %v on an axis that is not joined", v.order.dims(box.Count), v.Shape())
		}
	}
	return selection.Box{Start: v.whole.Start, Count: box.Count}, checkShape(box.Count)
}
