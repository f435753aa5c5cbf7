package core

import (
	"context"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// span is a block that stays in memory until EndStep.
type span struct {
	info    variable.Info
	box     selection.Box
	data    []byte
	encoder compress.Encoder
}

// Span adds a block to the open step, and returns its zeroed bytes for the caller to fill until EndStep.
func (a *Array) Span(ctx context.Context, w *Writer, selectors []Selector) ([]byte, error) {
	var c choice
	if err := a.choose("Span", &c, selectors, forGet&^afterStream); err != nil {
		return nil, w.RefusePut(ctx, a.info.Name, err)
	}
	if err := w.checkUsable("Span"); err != nil {
		return nil, err
	}
	var data []byte
	box, err := w.admit(ctx, a, &c)
	switch {
	case err != nil:
	case a.info.Kind.IsValue() || c.hasMemorySelection() || a.element.codecs != nil || c.order != nil:
		err = errs.Invalid("a span is a block of an array, with no codec, no memory selection and no reordering")
	default:
		data, err = w.addSpan(a, box)
	}
	return data, w.recordPut(a.info.Name, err)
}

func (w *Writer) addSpan(a *Array, box selection.Box) ([]byte, error) {
	size, err := bytesOf(box.Size(), a.element.size)
	if err != nil || size > maxAllocation {
		return nil, tooLarge(box.Size())
	}
	data := raw.Bytes(make([]uint64, (size+7)/8))[:size] // aligned for any element
	w.spans = append(w.spans, span{a.info, box.Clone(), data, a.encoder()})
	w.spanned[a.info.Name] = true
	w.shapes.add(&a.info, w.definitions.reshapes)
	return data, nil
}

// putBehindSpans copies the block in w.payload, so that the variable's blocks keep the order of the calls.
func (w *Writer) putBehindSpans(a *Array, box selection.Box) error {
	defer w.payload.Clear()
	data, err := w.addSpan(a, box)
	if err != nil {
		return err
	}
	return w.payload.MoveTo(data, w.request.Threads)
}

func (w *Writer) putSpans() {
	for i := 0; i < len(w.spans) && w.err == nil && w.spoiled == nil; i++ {
		s := &w.spans[i]
		w.payload.FromMemory(device.Wrap(s.data), s.info.ElementSize(), s.box.Count, selection.Box{})
		w.takeStatistics(&s.info)
		w.setBlock(s.box.Start, s.box.Count, len(s.data))
		w.spoiled = errs.OfVariable(s.info.Name, w.sendThrough(s.encoder, &s.info, borrowed))
	}
}
