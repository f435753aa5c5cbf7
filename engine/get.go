package engine

import (
	"context"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// Get fills the start of out with the selected cells, and checks them against
// their checksums. Where blocks overlap, the later one counts.
func (v *Variable[T]) Get(ctx context.Context, r *Engine, out []T, selectors ...Selector) error {
	if err := v.gettable(r, "Get"); err != nil {
		return err
	}
	c := v.choose(selectors)
	if _, err := v.reach(ctx, r, device.Memory{}, c.stream); err != nil {
		return r.fail(ofVariable(v.info.Name, err))
	}
	_, err := v.get(ctx, r, &c, out)
	return err
}

// get reports whether the selection has any cells.
func (v *Variable[T]) get(ctx context.Context, r *Engine, c *choice, out []T) (bool, error) {
	b := newBatch()
	defer b.free()
	err := v.plan(r.reader, b, out, c, func() error { return b.launch(ctx, r.reader.pace) })
	err = b.finish(ctx, r.reader.pace, err)
	return b.used > 0, r.fail(err)
}

func (v *Variable[T]) gettable(r *Engine, call string) error {
	if err := r.reading(call); err != nil || v != nil {
		return err
	}
	return r.fail(errNilVariable)
}

// GetDeferred is Get that borrows out until PerformGets, EndStep or Close
// returns. That call reads all deferred Gets together, and reports damage in
// their data. Mistakes in the selection are reported at once, and then
// nothing is borrowed.
func (v *Variable[T]) GetDeferred(r *Engine, out []T, selectors ...Selector) error {
	if err := v.gettable(r, "GetDeferred"); err != nil {
		return err
	}
	c := v.choose(selectors)
	if _, err := v.reach(context.Background(), r, device.Memory{}, c.stream); err != nil {
		return r.fail(ofVariable(v.info.Name, err))
	}
	r.reader.deferredMutex.Lock()
	defer r.reader.deferredMutex.Unlock()
	b := newBatch()
	defer b.free()
	b.plan = &r.reader.deferred
	before := b.plan.Len()
	err := v.plan(r.reader, b, out, &c, nil)
	if err != nil {
		b.plan.Truncate(before)
	}
	return r.fail(err)
}

// GetValue returns a value, or the one cell that is selected.
func (v *Variable[T]) GetValue(ctx context.Context, r *Engine, selectors ...Selector) (T, error) {
	var value [1]T
	if err := v.gettable(r, "GetValue"); err != nil {
		return value[0], err
	}
	c := v.choose(selectors)
	found, err := v.get(ctx, r, &c, value[:])
	if err == nil && !found {
		err = r.fail(ofVariable(v.info.Name, errs.Invalid("GetValue of a selection with no cells")))
	}
	return value[0], err
}

// Read is Get into a new slice of the right length.
func (v *Variable[T]) Read(ctx context.Context, r *Engine, selectors ...Selector) ([]T, error) {
	if err := v.gettable(r, "Read"); err != nil {
		return nil, err
	}
	c := v.choose(selectors)
	length, err := v.measure(ctx, r.reader, c, raw.Size[T]())
	if err != nil {
		return nil, r.fail(err)
	}
	out := make([]T, length)
	if _, err := v.get(ctx, r, &c, out); err != nil {
		return nil, err
	}
	return out, nil
}

// jobsPerRun bounds the blocks, and so the steps, that one Get holds on to.
const jobsPerRun = 256

// plan adds a Get to a batch. It calls run, if there is one, when the batch is full.
func (v *Variable[T]) plan(r *reader, b *batch, out []T, c *choice, run func() error) error {
	b.used = 0
	if v.info.Type == variable.String {
		return v.getStrings(r, b, c, raw.Strings(out))
	}
	return v.planBytes(r, b, c, device.Wrap(raw.Bytes(out)), raw.Size[T](), run)
}

// planBytes plans a Get into a slice whose elements have unit bytes.
func (v *handle) planBytes(r *reader, b *batch, c *choice, out device.Memory, unit int, run func() error) error {
	if err := c.checkOrder(v, out.Driver() != nil); err != nil {
		return ofVariable(v.info.Name, err)
	}
	b.used = 0
	return b.eachStep(r, v, c, func(q *plan.Request) error {
		room, err := c.room(q.InOrder(q.Count), v.order)
		if err == nil {
			room, err = bytesOf(room, q.ElementSize())
		}
		if err == nil && room > out.Size()-b.used {
			err = shortSlice(out.Size()/unit, b.used/unit+room/unit)
		}
		if err == nil {
			q.Target, b.used = out.Slice(b.used, room), b.used+room
			err = b.plan.Add(q)
		}
		if err != nil {
			return inVariable(q.Number, v.info.Name, err)
		}
		if run != nil && b.plan.Len() >= jobsPerRun {
			return run()
		}
		return nil
	})
}

// getStrings reads a global or local string value, which is part of the metadata.
func (v *handle) getStrings(r *reader, b *batch, c *choice, out []string) error {
	return b.eachStep(r, v, c, func(q *plan.Request) error {
		room, err := c.room(q.InOrder(q.Count), v.order)
		if err == nil && room > len(out)-b.used {
			err = shortSlice(len(out), b.used+room)
		}
		if err == nil {
			err = plan.Strings(q, out[b.used:][:room])
		}
		b.used += room
		return inVariable(q.Number, v.info.Name, err)
	})
}

// measure returns the length of the slice that a Get needs. It makes sure that
// the data exists, so that damaged metadata cannot ask for a huge one.
func (v *handle) measure(ctx context.Context, r *reader, c choice, unit int) (int, error) {
	b := newBatch()
	defer b.free()
	length := 0
	err := b.eachStep(r, v, &c, func(q *plan.Request) error {
		room, err := c.room(q.InOrder(q.Count), v.order)
		size := max(unit, q.ElementSize())
		if err == nil && room > (maxAllocation-length*unit)/size {
			err = tooLarge(room)
		}
		if err == nil {
			err = plan.Check(ctx, q)
		}
		length += room * (size / unit)
		return inVariable(q.Number, v.info.Name, err)
	})
	return length, err
}
