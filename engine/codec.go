package engine

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// StoredAs has a variable's elements stored by a codec, instead of the first
// that was registered for their type.
//
// A variable with a codec must be an array, and has no [Variable.Span]. Its Type
// and its statistics are those of the stored numbers.
func StoredAs[T any](codec variable.Codec[T]) Definition {
	c, err := transcode.Of(codec)
	return Definition{codec: c, err: err}
}

// Reordered says that the caller's slice has element i of the selection at place(i),
// as with sites in even/odd order. Each element needs a place of its own, from 0 to
// their number less one. Several goroutines call place, until the data has been moved.
// It is for types with a codec, in host memory, and cannot go with [InMemory].
func Reordered(place func(i int) int) Selector { return Selector{what: reordered, place: place} }

// codecsOf returns the codecs that were registered for T.
func codecsOf[T any]() (codecs []*transcode.Codec, err error) {
	for _, codec := range variable.CodecsOf[T]() {
		c, err := transcode.Of(codec)
		if err != nil {
			return nil, err
		}
		codecs = append(codecs, c)
	}
	return codecs, nil
}

// elementToDefine returns how a new variable's elements are stored.
func elementToDefine[T any](definitions []Definition) (element, error) {
	e, err := elementToInquire[T]()
	for _, d := range definitions {
		switch {
		case d.err != nil:
			return e, d.err
		case d.codec != nil && d.codec.GoType != reflect.TypeFor[T]():
			return e, errs.Invalid("the codec is for %v, not %v", d.codec.GoType, reflect.TypeFor[T]())
		case d.codec != nil:
			e, err = element{stored: d.codec.Type, codecs: []*transcode.Codec{d.codec}}, nil
		}
	}
	return e, err
}

func elementToInquire[T any]() (element, error) {
	codecs, err := codecsOf[T]()
	if len(codecs) == 0 && err == nil {
		return elementOf[T]()
	}
	if err != nil {
		return element{}, err
	}
	return element{stored: codecs[0].Type, codecs: codecs}, nil
}

// typeName is what the attribute goTypeAttribute says, if anything.
func (e element) typeName() string {
	switch {
	case e.boolean:
		return "bool"
	case e.codecs != nil:
		return e.codecs[0].Name
	}
	return ""
}

// mark returns what the writer called a variable's type in step n, or "" if it did not say.
func (v *handle) mark(r *reader, n int) (string, error) {
	mark, err := r.attributeAt(v.info.Name+goTypeAttribute, n)
	switch {
	case errors.Is(err, ErrNotFound):
		return "", nil
	case errors.Is(err, ErrDamaged) && mark.Len() == 1: // a later step does not change it
	case errors.Is(err, ErrDamaged) && v.element.boolean: // it went with its step, and any byte reads as a bool
		return "bool", nil
	case errors.Is(err, ErrDamaged):
		return "", nil
	case err != nil || mark.Len() != 1:
		return "", err
	}
	return mark.At(0).String(), nil
}

// checkMark compares a variable's type with what its writer called it. Numbers
// of the right shape from a writer that did not say are good for a codec.
func (v *handle) checkMark(r *reader, n int) error {
	mark, err := v.mark(r, n)
	switch {
	case err != nil:
		return err
	case mark == "" && !v.element.boolean, mark == v.element.typeName():
		return nil
	case slices.ContainsFunc(v.element.codecs, func(c *transcode.Codec) bool { return c.Name == mark }):
		return nil
	}
	return errs.Invalid("it has type %.60s, not %v", cmp.Or(mark, v.info.Type.String()), v.element)
}

// fold finds the codec of the variable that b has decoded from step n, and hides the axes of its elements.
func (b *batch) fold(r *reader, v *handle, n int) (err error) {
	b.from = nil
	// Codecs of different names may store the same shape, and the name can change from step to step.
	mark, codecs := "", v.element.codecs
	if slices.ContainsFunc(codecs, func(c *transcode.Codec) bool { return c.Name != codecs[0].Name }) {
		if mark, err = v.mark(r, n); err != nil {
			return err
		}
	}
	for _, b.codec = range codecs {
		if (mark == "" || mark == b.codec.Name) && b.codec.Fold(&b.variable) {
			return nil
		}
	}
	return errs.Invalid("it is a %v of %v and shape %v, whose blocks are not made of whole %v elements",
		b.variable.Kind, b.variable.Type, b.variable.Shape, v.element)
}

// axes returns how many axes a writer stores behind the variable's own.
func (e element) axes() int {
	if e.codecs == nil {
		return 0
	}
	return len(e.codecs[0].Shape)
}

// checkOrder returns nil if Reordered can be done, or was not asked for.
func (c *choice) checkOrder(v *handle, onDevice bool) error {
	if c.place != nil && (v.element.codecs == nil || onDevice || len(c.within.Count) > 0) {
		return errs.Invalid("Reordered needs a type with a codec, in host memory, and no memory selection")
	}
	return nil
}

// sendEncoded is send for the elements in w.payload, of a type that has a codec.
func (w *writer) sendEncoded(v *handle, box selection.Box, place transcode.Order, borrow bool) error {
	codec := v.element.codecs[0]
	info, stored := codec.Unfold(v.info, box)
	size, err := bytesOf(box.Size(), codec.Stored)
	if err == nil && info.Shape != nil {
		err = checkShape(info.Shape)
	}
	if err == nil { // now, since a sink cannot take back half a block
		err = place.Check(box.Size())
	}
	if err != nil {
		return err
	}
	elements := w.payload.Part(0, box.Size()*codec.Memory)
	w.payload.Reset(codec.Type, !w.request.NoStatistics)
	w.payload.FromFetch(codec.Fetch(elements, box.Size(), place))
	return w.sendThrough(w.io.encoderOf(v), info, &backend.Block{Box: stored, Size: size}, borrow)
}
