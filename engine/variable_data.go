package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/variable"
)

func isString[T any]() bool { return reflect.TypeFor[T]().Kind() == reflect.String }

func sliceBuffer[T any](elements []T) core.Buffer {
	switch {
	case !isString[T]():
		return hostBuffer(raw.Bytes(elements))
	case elements == nil:
		return core.Buffer{Strings: []string{}}
	}
	return core.Buffer{Strings: raw.Strings(elements)}
}

// Put writes one block in the open step. Afterwards the caller may reuse data.
// It takes the selectors [In], [InMemory], [After] and [Reordered].
//
// data has exactly the elements of the block, or of the array that InMemory describes.
// For a value, it has that one element. Unless a box or InMemory is given, a joined
// array or a 1-D local array takes its count from the length of data.
//
// A Put that fails spoils its step, which EndStep then discards.
func (v *Variable[T]) Put(w *Engine, data []T, selectors ...Selector) error {
	return v.array().put(context.Background(), w, "Put", sliceBuffer(data), selectors)
}

// PutDeferred is Put that may borrow data: fill it before the call, and leave it
// unchanged until PerformPuts, PerformDataWrite or EndStep returns.
func (v *Variable[T]) PutDeferred(w *Engine, data []T, selectors ...Selector) error {
	return v.array().putDeferred(context.Background(), w, sliceBuffer(data), selectors)
}

// PutBuffer is Put from a buffer in any space. The dataset is the same as from the host.
// A device first finishes all its work, or only that of the stream which [After] selects.
func (v *Variable[T]) PutBuffer(w *Engine, data memspace.Buffer[T], selectors ...Selector) error {
	return v.array().put(context.Background(), w, "PutBuffer", spaceBuffer(data), selectors)
}

// PutValue writes a global or local value. A second one in a step replaces the first.
func (v *Variable[T]) PutValue(w *Engine, value T) error {
	ctx := context.Background()
	if err := v.array().checkPut(ctx, w, "PutValue"); err != nil {
		return err
	}
	if isString[T]() {
		return w.named(v.core.PutValue(ctx, w.writer, variable.String, []byte(raw.Strings(raw.One(&value))[0])))
	}
	return w.named(v.core.PutValue(ctx, w.writer, v.Type(), raw.Bytes(raw.One(&value))))
}

// Span adds a block to the open step, and returns its zeroed elements for the
// caller to fill until EndStep. It takes the selector [In]. The block is held
// in memory until then, and so are later blocks of this variable in the step.
func (v *Variable[T]) Span(w *Engine, selectors ...Selector) ([]T, error) {
	data, err := v.array().Span(context.Background(), w, selectors...)
	if err != nil {
		return nil, err
	}
	return raw.Slice[T](data), nil
}

// Get fills the start of out with the selected cells, and checks them against
// their checksums. Where blocks overlap, the later one counts.
func (v *Variable[T]) Get(ctx context.Context, r *Engine, out []T, selectors ...Selector) error {
	_, err := v.array().get(ctx, r, "Get", sliceBuffer(out), selectors)
	return err
}

// GetDeferred is Get that borrows out until PerformGets, EndStep or Close
// returns, and may fill it at any time until then, in any order with other Gets.
// That call reports damage in the data of all deferred Gets. Mistakes in the
// selection are reported at once, and then nothing is borrowed.
func (v *Variable[T]) GetDeferred(r *Engine, out []T, selectors ...Selector) error {
	return v.array().getDeferred(r.context(), r, sliceBuffer(out), selectors)
}

// GetBuffer is Get into a buffer in any space, and waits for a device
// as PutBuffer does. When it returns, the buffer is ready for any stream.
func (v *Variable[T]) GetBuffer(ctx context.Context, r *Engine, out memspace.Buffer[T], selectors ...Selector) error {
	_, err := v.array().get(ctx, r, "GetBuffer", spaceBuffer(out), selectors)
	return err
}

// GetValue returns a value, or the one cell that is selected.
func (v *Variable[T]) GetValue(ctx context.Context, r *Engine, selectors ...Selector) (T, error) {
	value := make([]T, 1)
	filled, err := getOwn(ctx, v.array(), r, value, selectors)
	if err == nil && filled == 0 {
		err = r.named(errs.OfVariable(v.Name(), errs.Invalid("GetValue of a selection with no cells")))
	}
	return value[0], err
}

// getOwn is a Get into memory that is not the caller's.
func getOwn[T any](ctx context.Context, a *Array, r *Engine, out []T, selectors []Selector) (int, error) {
	buffer := sliceBuffer(out)
	buffer.IsOwn = true
	return a.get(ctx, r, "Get", buffer, selectors)
}

// Read is Get into a new slice of the right length.
func (v *Variable[T]) Read(ctx context.Context, r *Engine, selectors ...Selector) ([]T, error) {
	return readNew[T](ctx, v.array(), r, selectors)
}

func readNew[T any](ctx context.Context, a *Array, r *Engine, selectors []Selector) ([]T, error) {
	if err := a.checkGet(r, "Read"); err != nil {
		return nil, err
	}
	length, err := a.core.Size(ctx, r.reader, selectors)
	if err != nil {
		return nil, r.named(err)
	}
	if !isString[T]() {
		length /= raw.Size[T]()
	}
	out := make([]T, length)
	if _, err := getOwn(ctx, a, r, out, selectors); err != nil {
		return nil, err
	}
	return out, nil
}

// View is Read without the copy, where that can be had: when the cells
// lie in one stretch of one block of the open step, and that is in this host's
// memory, as it is in a stream between two paso ends on one host.
//
// The result is borrowed. It must not be written to, nor used after EndStep or
// Close: either can crash the program.
func (v *Variable[T]) View(ctx context.Context, r *Engine, selectors ...Selector) ([]T, error) {
	if err := v.array().checkGet(r, "View"); err != nil {
		return nil, err
	}
	bytes, err := v.core.Borrow(ctx, r.reader, selectors)
	switch {
	case err != nil:
		return nil, r.named(err)
	case bytes == nil || !raw.Aligned[T](bytes):
		return v.Read(ctx, r, selectors...)
	}
	return raw.Slice[T](bytes), nil
}

// AsElements views a buffer of numbers as one of fixed arrays, structs, or a type with a registered codec,
// for PutBuffer and GetBuffer. The numbers are laid out as a []T is in Go, whatever a codec stores.
func AsElements[T any, N memspace.Number](numbers memspace.Buffer[N]) (memspace.Buffer[T], error) {
	element, err := core.ElementOf[T]()
	m := device.Buffer[N](numbers).Memory()
	t := reflect.TypeFor[T]()
	switch {
	case err != nil || !element.IsCompound():
		return memspace.Buffer[T]{}, errors.Join(errs.Invalid("%v is no array or struct of numbers, and no codec is registered for it", t), err)
	case m.Size()%raw.Size[T]() != 0 || m.Address()%uintptr(t.Align()) != 0:
		return memspace.Buffer[T]{}, errs.Invalid("the buffer's %d bytes are not whole, aligned %v elements of %d bytes", m.Size(), t, t.Size())
	}
	return memspace.Buffer[T](device.BufferOf[T](m)), nil
}

// Load reads a variable from a dataset on disk in one call, for scripts. Without
// [AtStep] it reads the first step that has the variable. It returns the
// cells, and the extents of what is selected in one step, which must be the
// same in each.
func Load[T any](ctx context.Context, path, name string, selectors ...Selector) (cells []T, shape []int, err error) {
	r, err := DeclareIO("load").Open(ctx, path, ReadRandomAccess)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	v, err := InquireVariable[T](r, name)
	if err != nil {
		return nil, nil, err
	}
	shape, _, err = v.core.StepShape(ctx, "Load", selectors)
	if err != nil {
		return nil, nil, r.named(err)
	}
	cells, err = v.Read(ctx, r, selectors...)
	if err != nil {
		return nil, nil, err
	}
	return cells, shape, nil
}
