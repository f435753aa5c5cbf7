package engine

import (
	"context"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/variable"
)

func hostBuffer(bytes []byte) core.Buffer { return core.Buffer{Memory: device.Wrap(bytes)} }

func spaceBuffer[T any](b memspace.Buffer[T]) core.Buffer {
	return core.Buffer{Memory: device.Buffer[T](b).Memory()}
}

// checkPut returns nil if a Put can be tried. A nil array fails as any Put does.
func (a *Array) checkPut(ctx context.Context, w *Engine, call string) error {
	if err := w.checkWriter(call); err != nil || a != nil {
		return err
	}
	return w.named(w.writer.RefusePut(ctx, "", errNilVariable))
}

// checkGet returns nil if a Get can be tried.
func (a *Array) checkGet(r *Engine, call string) error {
	if err := r.checkReader(call); err != nil || a != nil {
		return err
	}
	return r.named(errNilVariable)
}

// Put is [Variable.Put] of the elements' bytes.
func (a *Array) Put(ctx context.Context, w *Engine, data []byte, selectors ...Selector) error {
	return a.put(ctx, w, "Put", hostBuffer(data), selectors)
}

// PutBuffer is [Variable.PutBuffer] of the elements' bytes.
func (a *Array) PutBuffer(ctx context.Context, w *Engine, data memspace.Buffer[byte], selectors ...Selector) error {
	return a.put(ctx, w, "PutBuffer", spaceBuffer(data), selectors)
}

func (a *Array) put(ctx context.Context, w *Engine, call string, data core.Buffer, selectors []Selector) error {
	if err := a.checkPut(ctx, w, call); err != nil {
		return err
	}
	return w.named(a.core.Put(ctx, w.writer, data, selectors))
}

// PutDeferred is [Variable.PutDeferred] of the elements' bytes.
func (a *Array) PutDeferred(ctx context.Context, w *Engine, data []byte, selectors ...Selector) error {
	return a.putDeferred(ctx, w, hostBuffer(data), selectors)
}

func (a *Array) putDeferred(ctx context.Context, w *Engine, data core.Buffer, selectors []Selector) error {
	if err := a.checkPut(ctx, w, "Put"); err != nil {
		return err
	}
	return w.named(a.core.PutDeferred(ctx, w.writer, data, selectors))
}

// PutValue is [Variable.PutValue] of a number or a string.
func (a *Array) PutValue(ctx context.Context, w *Engine, value variable.Value) error {
	if err := a.checkPut(ctx, w, "PutValue"); err != nil {
		return err
	}
	return w.named(a.core.PutValue(ctx, w.writer, value.Type(), value.Bytes()))
}

// RefusePut fails a Put whose arguments the caller cannot convert. It spoils the step as any
// failed Put does, and returns the reason behind the names of dataset, step and variable.
//
// It is for paso's own commands, and may change.
func (a *Array) RefusePut(ctx context.Context, w *Engine, reason error) error {
	if err := a.checkPut(ctx, w, "Put"); err != nil {
		return err
	}
	return w.named(w.writer.RefusePut(ctx, a.Name(), reason))
}

// Span is [Variable.Span] of the elements' bytes.
func (a *Array) Span(ctx context.Context, w *Engine, selectors ...Selector) ([]byte, error) {
	if err := a.checkPut(ctx, w, "Span"); err != nil {
		return nil, err
	}
	data, err := a.core.Span(ctx, w.writer, selectors)
	return data, w.named(err)
}

// Get is [Variable.Get] of the elements' bytes. [Fill] may be given a byte, to repeat.
func (a *Array) Get(ctx context.Context, r *Engine, out []byte, selectors ...Selector) error {
	_, err := a.get(ctx, r, "Get", hostBuffer(out), selectors)
	return err
}

// GetBuffer is [Variable.GetBuffer] of the elements' bytes.
func (a *Array) GetBuffer(ctx context.Context, r *Engine, out memspace.Buffer[byte], selectors ...Selector) error {
	_, err := a.get(ctx, r, "GetBuffer", spaceBuffer(out), selectors)
	return err
}

// get returns how many bytes or strings it has filled.
func (a *Array) get(ctx context.Context, r *Engine, call string, out core.Buffer, selectors []Selector) (int, error) {
	if err := a.checkGet(r, call); err != nil {
		return 0, err
	}
	filled, err := a.core.Get(ctx, r.reader, out, selectors)
	return filled, r.named(err)
}

// GetDeferred is [Variable.GetDeferred] of the elements' bytes.
func (a *Array) GetDeferred(ctx context.Context, r *Engine, out []byte, selectors ...Selector) error {
	return a.getDeferred(ctx, r, hostBuffer(out), selectors)
}

func (a *Array) getDeferred(ctx context.Context, r *Engine, out core.Buffer, selectors []Selector) error {
	if err := a.checkGet(r, "GetDeferred"); err != nil {
		return err
	}
	return r.named(a.core.GetDeferred(ctx, r.reader, out, selectors))
}

// Read is Get into a new slice of the right length.
func (a *Array) Read(ctx context.Context, r *Engine, selectors ...Selector) ([]byte, error) {
	return readNew[byte](ctx, a, r, selectors)
}

// Values is Read for single numbers of any type, and for strings.
func (a *Array) Values(ctx context.Context, r *Engine, selectors ...Selector) ([]variable.Value, error) {
	if err := a.checkGet(r, "Values"); err != nil {
		return nil, err
	}
	values, err := a.core.Values(ctx, r.reader, selectors)
	return values, r.named(err)
}
