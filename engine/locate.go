package engine

import (
	"bytes"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// origin is the start of a box with any number of axes.
var origin [selection.MaxDims]int

// locate works out which cells of which blocks c selects in step n. The result
// lacks only a target, and lasts until the next call.
func (b *batch) locate(r *reader, v *handle, c *choice, n int) (*plan.Request, error) {
	step, err := b.decode(r, v, n)
	if err != nil {
		return nil, err
	}
	b.request = plan.Request{Step: step, Number: n, Variable: &b.variable, Within: c.within, Bools: v.element.boolean}
	b.request.Codec, b.request.Place = b.codec, c.place
	if err = c.checkOrder(v, false); err == nil {
		err = b.selectCells(c, v.order)
	}
	if err == nil {
		err = b.selectStride(c.stride, v.order)
	}
	if err == nil && len(c.order) > 0 {
		b.request.Order, err = v.order.permutation(c.order, len(b.request.Count))
	}
	if err == nil && c.hasFill {
		b.request.Fill, err = v.fillElement(c.fill, c.typedFill, &b.variable)
	}
	return &b.request, inVariable(n, v.info.Name, err)
}

func (b *batch) selectCells(c *choice, o order) error {
	q, stored := &b.request, &b.variable
	frame := selection.Box{Start: origin[:len(stored.Shape)], Count: stored.Shape}
	q.Blocks, q.Index = stored.Blocks, &b.index
	switch blocks := len(stored.Blocks); {
	case !c.hasBlock && stored.Kind == variable.LocalArray && blocks != 1:
		return errs.Invalid("it is a local array of %d blocks; choose one with BlockID", blocks)
	case c.hasBlock || stored.Kind == variable.LocalArray || stored.Kind == variable.GlobalValue:
		if c.hasBlock {
			q.FirstBlock = c.block
		}
		if q.FirstBlock < 0 || q.FirstBlock >= blocks {
			return errs.New(ErrOutOfRange, "it has %d blocks, so there is no block %d", blocks, q.FirstBlock)
		}
		q.Blocks = stored.Blocks[q.FirstBlock:][:1]
		frame = q.Blocks[0].Box
	}
	q.Box = frame
	if !c.hasBox {
		return o.check(selection.Box{Start: origin[:len(frame.Count)], Count: frame.Count}, frame.Count)
	}
	if err := o.check(c.box, frame.Count); err != nil {
		return err
	}
	b.start = b.start[:0]
	for i, start := range c.box.Start {
		b.start = append(b.start, frame.Start[i]+start)
	}
	q.Box = selection.Box{Start: b.start, Count: c.box.Count}
	return nil
}

func (b *batch) selectStride(stride []int, o order) error {
	q := &b.request
	if q.Count = q.Box.Count; len(stride) == 0 {
		return nil
	}
	if len(stride) != len(q.Count) || slices.Min(stride) < 1 {
		return errs.Invalid("stride %v must have %d numbers, each at least 1", o.dims(stride), len(q.Count))
	}
	b.count = b.count[:0]
	for i, n := range q.Box.Count {
		b.count = append(b.count, plan.Taken(n, stride[i]))
	}
	q.Stride, q.Count = stride, b.count
	return nil
}

// fillElement returns the bytes of one filled cell. An untyped variable repeats a byte.
func (v *handle) fillElement(fill variable.Value, typed *typedFill, stored *backend.Variable) ([]byte, error) {
	switch {
	case v.element.codecs != nil && (typed == nil || typed.goType != v.element.codecs[0].GoType):
		return nil, errs.Invalid("the fill value is not a %v", v.element.codecs[0].GoType)
	case v.element.codecs != nil:
		return typed.bytes, nil
	case v.element.stored == 0 && fill.Type() == variable.Uint8:
		return bytes.Repeat(fill.Bytes(), stored.ElementSize()), nil
	case !(element{stored: fill.Type()}).reads(stored):
		return nil, errs.Invalid("the fill value has type %v, not %v", fill.Type(), stored.Type)
	}
	return fill.Bytes(), nil
}

// eachStep calls visit with what the selectors pick of v, in each step that they pick.
func (b *batch) eachStep(r *reader, v *handle, c *choice, visit func(*plan.Request) error) error {
	steps, err := r.chosenSteps(v.info.Name, c)
	for i := 0; err == nil && i < steps.count; i++ {
		var q *plan.Request
		if q, err = b.locate(r, v, c, steps.at(i)); err == nil {
			err = visit(q)
		}
	}
	return err
}
