package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// lending says whether a sink may go on using the memory behind a block.
type lending uint8

const (
	copied lending = iota
	borrowed
)

// Put writes one block in the open step. Afterwards the caller may reuse data.
func (a *Array) Put(ctx context.Context, w *Writer, data Buffer, selectors []Selector) error {
	return a.put(ctx, w, &data, selectors, copied)
}

// PutDeferred is Put that may borrow data.
func (a *Array) PutDeferred(ctx context.Context, w *Writer, data Buffer, selectors []Selector) error {
	return a.put(ctx, w, &data, selectors, borrowed)
}

// PutValue writes a global or local value of the given type, from its bytes or its text.
func (a *Array) PutValue(ctx context.Context, w *Writer, t variable.Type, value []byte) error {
	if err := w.checkUsable("PutValue"); err != nil {
		return err
	}
	_, err := w.admit(ctx, a, cmp.Or(a.chosen, &nothingChosen))
	switch {
	case err != nil:
	case !a.info.Kind.IsValue():
		err = errs.Invalid("PutValue of a %v; use Put", a.info.Kind)
	case t != a.info.Type:
		err = errs.Invalid("the value has type %v, not %v", t, a.info.Type)
	default:
		w.value = append(w.value[:0], value...) // which keeps the caller's off the heap
		err = w.sendValue(&a.info, w.value)
	}
	return w.recordPut(a.info.Name, err)
}

// nothingChosen is never changed.
var nothingChosen choice

func (a *Array) put(ctx context.Context, w *Writer, data *Buffer, selectors []Selector, lending lending) (err error) {
	if err := w.checkUsable("Put"); err != nil {
		return err
	}
	c := cmp.Or(a.chosen, &nothingChosen) // a copy costs 3% of a small Put
	if len(selectors) > 0 {
		c = new(choice)
		c.room = w.room[:]
		err = a.choose("Put", c, selectors, forGet) // boxToPut says which of those are for Get alone
	}
	if err == nil {
		data.Memory, err = a.waitForMemory(ctx, &w.devices, data, c.stream)
	}
	if err != nil {
		return w.RefusePut(ctx, a.info.Name, err)
	}
	return w.recordPut(a.info.Name, w.putBlock(ctx, a, data, c, lending))
}

// RefusePut fails a Put that cannot be tried. It opens the implicit step as any
// Put does, so that this step too is not published without the variable.
func (w *Writer) RefusePut(ctx context.Context, name string, why error) error {
	if err := w.checkUsable("Put"); err != nil {
		return err
	}
	return w.recordPut(name, cmp.Or(w.needStep(ctx), why))
}

// recordPut takes note of how a variable's Put went.
func (w *Writer) recordPut(name string, err error) error {
	switch {
	case w.err != nil:
		return w.err
	case err == nil:
		return nil
	case w.hasOpenStep:
		w.spoiled = cmp.Or(w.spoiled, errs.OfVariable(name, err))
	default:
		w.NoteLoss(fmt.Errorf("a Put failed: %w", errs.OfVariable(name, err)))
	}
	return errs.InVariable(w.sink.Step(), name, err)
}

func (w *Writer) putBlock(ctx context.Context, a *Array, data *Buffer, c *choice, lending lending) error {
	box, err := w.admit(ctx, a, c)
	if err != nil {
		return err
	}
	if err := c.checkOrder(a.element, data.Memory.Driver() != nil); err != nil {
		return err
	}
	box.Count, err = w.fitData(a, data, c, box.Count)
	switch {
	case err != nil:
		return err
	case a.info.Kind.IsValue():
		return w.putValue(a, data)
	}
	w.payload.FromMemory(data.Memory, a.element.size, box.Count, c.within)
	codec := a.element.writeCodec()
	switch {
	case codec != nil:
		return w.sendEncoded(a, codec, box, c.order, lending)
	case len(w.spanned) > 0 && w.spanned[a.info.Name]:
		return w.putBehindSpans(a, box)
	}
	w.takeStatistics(&a.info)
	w.setBlock(box.Start, box.Count, box.Size()*a.element.size)
	return w.sendThrough(a.encoder(), &a.info, lending)
}

// setBlock describes the block that is sent next. Copies of a literal took a tenth of a small Put.
func (w *Writer) setBlock(start, count []int, size int) *model.Block {
	w.put.Block = model.Block{}
	w.put.Block.Box.Start = start
	w.put.Block.Box.Count = count
	w.put.Block.Size = size
	return &w.put.Block
}

// takeStatistics has the payload find its min and max, if the writer keeps them.
func (w *Writer) takeStatistics(info *variable.Info) {
	w.payload.SetStatistics(info.Type, !w.request.NoStatistics)
}

func (w *Writer) putValue(a *Array, data *Buffer) error {
	switch {
	case data.Strings != nil:
		w.value = append(w.value[:0], data.Strings[0]...)
	case data.Memory.Driver() == nil:
		return w.sendValue(&a.info, data.Memory.Bytes())
	default:
		w.value = slices.Grow(w.value[:0], a.element.size)[:a.element.size]
		w.payload.FromMemory(data.Memory, a.element.size, nil, selection.Box{})
		if err := w.payload.MoveTo(w.value, 1); err != nil {
			return err
		}
	}
	return w.sendValue(&a.info, w.value)
}

func (w *Writer) sendValue(info *variable.Info, value []byte) error {
	if info.Type == variable.String && slices.Contains(value, 0) {
		return checkText(string(value))
	}
	w.put.Block = model.Block{Value: value}
	return w.send(info, copied)
}

// sendEncoded is sendThrough for the elements in w.payload, of a type that has a codec.
func (w *Writer) sendEncoded(a *Array, codec *transcode.Codec, box selection.Box, order transcode.Order, lending lending) error {
	info, stored := codec.WithElementAxes(a.info, box)
	size, err := bytesOf(box.Size(), codec.Stored)
	if err == nil && info.Shape != nil {
		err = checkShape(info.Shape)
	}
	if err == nil { // now, since a sink cannot take back half a block
		err = order.Check(box.Size())
	}
	if err != nil {
		return err
	}
	if !codec.OnlyCopies || order != nil {
		elements := w.payload.Clone()
		w.payload.From(codec.Encoded(elements.Bytes(), order))
	}
	w.takeStatistics(info)
	w.setBlock(stored.Start, stored.Count, size)
	return w.sendThrough(a.encoder(), info, lending)
}

// send hands w.put.Block to the sink, with w.payload unless it is a value. Every block passes here, whatever the engine.
func (w *Writer) send(info *variable.Info, lending lending) error {
	block := &w.put.Block
	form := model.Form{Operator: block.Operator, Statistics: w.payload.HasStats()}
	definition := model.DefinitionOf(info, len(block.Box.Count), form)
	err := w.schema.AdmitVariable(info.Name, definition, w.team.Rank())
	if err == nil {
		w.put.Info = info
		w.put.Borrow = lending == borrowed
		w.put.Payload = nil
		if !info.Kind.IsValue() {
			w.put.Payload = &w.payload
		}
		err = w.sink.Put(&w.put)
	}
	w.payload.Clear()
	if err != nil {
		if !errors.Is(err, errs.ErrInvalid) {
			w.err = errs.InVariable(w.sink.Step(), info.Name, err)
		}
		return err
	}
	w.shapes.add(info, w.definitions.reshapes)
	if w.manifest != nil {
		w.manifest.add(info, definition)
	}
	return nil
}
