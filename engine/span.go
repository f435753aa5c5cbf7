package engine

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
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

// Span adds a block to the open step, and returns its zeroed elements for the
// caller to fill until EndStep. It takes the selector [In]. The block is held
// in memory until then, and so are later blocks of this variable in the step.
func (v *Variable[T]) Span(w *Engine, selectors ...Selector) ([]T, error) {
	if v == nil {
		return nil, w.refusePut("Span", "", errNilVariable)
	}
	if err := w.writing("Span"); err != nil {
		return nil, err
	}
	data, err := w.writer.newSpan(&v.handle, v.choose(selectors))
	if err := w.writer.recordPut(v.info.Name, err); err != nil {
		return nil, w.fail(err)
	}
	return raw.Slice[T](data), nil
}

func (w *writer) newSpan(v *handle, c choice) ([]byte, error) {
	box, err := w.admit(v, &c)
	switch {
	case err != nil:
		return nil, err
	case v.info.Kind.IsValue() || len(c.within.Count) > 0 || v.element.codecs != nil || c.place != nil:
		return nil, errs.Invalid("a span is a block of an array, with no codec, no memory selection and no reordering")
	}
	return w.hold(v, box)
}

func (w *writer) hold(v *handle, box selection.Box) ([]byte, error) {
	data, err := allocate(box.Size(), v.info.ElementSize())
	if err == nil {
		w.spans = append(w.spans, span{v.info, box.Clone(), data, w.io.encoderOf(v)})
		w.spanned[v.info.Name] = true
		w.shapes.add(&v.info, w.io.reshapes)
	}
	return data, err
}

// putBehindSpans copies the block in w.payload, so that the variable's blocks keep the order of the calls.
func (w *writer) putBehindSpans(v *handle, box selection.Box) error {
	held, err := w.hold(v, box)
	if err != nil {
		return err
	}
	if err = w.payload.MoveTo(held, w.request.Threads); err != nil {
		w.spans = w.spans[:len(w.spans)-1]
	}
	return err
}

func (w *writer) putSpans() {
	for i := 0; i < len(w.spans) && w.err == nil && w.spoiled == nil; i++ {
		s := &w.spans[i]
		w.payload.Reset(s.info.Type, !w.request.NoStatistics)
		w.payload.FromMemory(s.data, s.info.ElementSize(), s.box.Count, selection.Box{})
		if err := w.sendThrough(s.encoder, &s.info, &backend.Block{Box: s.box, Size: len(s.data)}, true); err != nil {
			w.spoiled = ofVariable(s.info.Name, err)
		}
	}
}

// maxAllocation is the largest array that paso makes for the caller.
const maxAllocation = 1 << 40

// allocate returns zeroed memory that is aligned for any element.
func allocate(elements, elementSize int) ([]byte, error) {
	size, err := bytesOf(elements, elementSize)
	if err != nil || size > maxAllocation {
		return nil, tooLarge(elements)
	}
	return raw.Bytes(make([]uint64, (size+7)/8))[:size], nil
}

func tooLarge(elements int) error {
	return errs.New(ErrOutOfRange, "%d elements are more than the 1 TiB that paso allocates at once", elements)
}
