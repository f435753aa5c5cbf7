package engine

import (
	"context"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// View is [Variable.Read] without the copy, where that can be had: when the cells
// lie in one stretch of one block of the open step, and that is in this host's
// memory, as it is in a stream between two paso ends on one host.
//
// The result is borrowed. It must not be written to, nor used after EndStep or
// Close: either can crash the program.
func (v *Variable[T]) View(ctx context.Context, r *Engine, selectors ...Selector) ([]T, error) {
	if err := v.gettable(r, "View"); err != nil {
		return nil, err
	}
	c := v.choose(selectors)
	if r.reader.step == nil || c.steps != 0 || v.element.boolean || v.info.Type == variable.String {
		return v.Read(ctx, r, selectors...)
	}
	b := newBatch()
	defer b.free()
	q, err := b.locate(r.reader, &v.handle, &c, r.reader.number)
	if err != nil {
		return nil, r.fail(err)
	}
	bytes, err := plan.Borrow(ctx, q)
	if err != nil {
		return nil, r.fail(inVariable(q.Number, v.info.Name, err))
	}
	if bytes == nil || !raw.Aligned[T](bytes) {
		return v.Read(ctx, r, selectors...)
	}
	return raw.Slice[T](bytes), nil
}
