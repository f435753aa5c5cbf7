package core

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// origin is the start of a box with any number of axes.
var origin [selection.MaxDims]int

// eachRequest shows what c selects of the array, in each step that it selects. A request lacks only its target.
func (a *Array) eachRequest(ctx context.Context, r *Reader, b *batch, c *choice, visit func(*plan.Request) error) error {
	b.focus.Need = backend.NeedCells
	if c.is(byBlock) {
		b.focus.Need = backend.NeedBlock
		b.focus.Block = c.block
	} else if c.is(byBox) {
		b.focus.Box = c.box
	}
	return a.eachView(ctx, r, b, c, func(v view) error {
		if err := a.locate(b, v, c); err != nil {
			return v.blame(err)
		}
		return visit(&b.request)
	})
}

// locate sets the batch's request to the cells that c selects of a variable.
func (a *Array) locate(b *batch, v view, c *choice) (err error) {
	q := &b.request
	*q = plan.Request{} // a literal would be built elsewhere and copied
	q.Variable = v.Variable
	q.Within = c.within
	q.Codec = v.codec
	q.Order = c.order
	q.SkipUnwritten = c.is(skippingUnwritten)
	if err := c.checkOrder(a.element, false); err != nil {
		return err
	}
	if err := a.selectBox(b, v, c); err != nil {
		return err
	}
	q.Count = q.Region.Box.Count
	if len(c.stride) > 0 {
		if err := a.order.CheckStride(c.stride, len(q.Count)); err != nil {
			return err
		}
		q.Region.Stride = c.stride
		b.count = q.Region.AppendShape(b.count[:0])
		q.Count = b.count
	}
	if len(c.axisOrder) > 0 {
		q.AxisOrder, err = a.order.permutation(c.axisOrder, len(q.Count))
	}
	if err == nil && c.fill != nil {
		q.Fill, err = a.element.fillBytes(c.fill, &v.Info)
	}
	return err
}

// selectBox gives the batch's request the block that c selects, or plan.AllBlocks, and the box in the coordinates of the blocks.
func (a *Array) selectBox(b *batch, v view, c *choice) (err error) {
	box := &b.request.Region.Box
	b.request.Block, box.Start, box.Count, err = selectBlock(v, c)
	if err != nil {
		return err
	}
	if !c.is(byBox) {
		if _, fits := selection.Size(box.Count...); fits {
			return nil
		}
		return a.order.Check(selection.All(box.Count...), box.Count)
	}
	if err := a.order.Check(c.box, box.Count); err != nil {
		return err
	}
	b.start = b.start[:0]
	for axis, start := range c.box.Start {
		b.start = append(b.start, box.Start[axis]+start)
	}
	box.Start = b.start
	box.Count = c.box.Count
	return nil
}

// selectBlock returns the block that c selects and its box, or plan.AllBlocks and the shape.
func selectBlock(v view, c *choice) (block int, start, count []int, err error) {
	switch {
	case c.is(byBlock):
		block = v.IndexOf(c.block)
	case v.Kind == variable.LocalArray && v.Len() != 1:
		return 0, nil, nil, errs.Invalid("it is a local array of %d blocks; choose one with BlockID", v.Len())
	case v.Kind != variable.LocalArray && v.Kind != variable.GlobalValue:
		shape := v.shape()
		return plan.AllBlocks, origin[:len(shape)], shape, nil
	}
	if err := v.checkBlock(block); err != nil {
		return 0, nil, nil, err
	}
	box := v.box(block)
	return block, box.Start, box.Count, nil
}

// blame says that an error, which may be nil, is of a request's variable and step.
func blame(q *plan.Request, err error) error { return view{Variable: q.Variable}.blame(err) }
