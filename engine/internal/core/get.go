package core

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/variable"
)

// Buffer is the caller's elements: memory in any space or, if they are not nil, strings.
type Buffer struct {
	Memory  device.Memory
	Strings []string
	// IsOwn is set for memory that paso has made, which SetMemorySpace does not speak of.
	IsOwn bool
}

const (
	// requestsPerRun bounds the steps that one Get holds on to.
	requestsPerRun = 256
	// remoteRun is the metadata that it may hold on to instead if each run waits for a server. A step counts for at least a page.
	remoteRun = 16 << 20
	// remoteTrust is the most that Size returns with no look at remote files, which would take requests one after the other.
	remoteTrust = 256 << 20
)

// isRunFull reports whether a plan that ends with a request is to be run before more are added.
func isRunFull(p *plan.Plan, last *plan.Request) bool {
	if p.Len() < requestsPerRun {
		return false
	}
	return !plan.IsRemote(last.Variable) || p.Len()*max(last.Variable.Step.MetadataSize(), 4<<10) >= remoteRun
}

// Get fills the start of out with the selected cells, and returns how many of its bytes or strings that took.
func (a *Array) Get(ctx context.Context, r *Reader, out Buffer, selectors []Selector) (int, error) {
	b := newBatch()
	defer b.free()
	var c choice
	c.room = b.room[:]
	if err := a.prepareGet(ctx, r, "Get", &c, &out, selectors); err != nil {
		return 0, err
	}
	used := 0
	err := a.eachRequest(ctx, r, b, &c, func(q *plan.Request) error {
		p := b.reads.Plan()
		if err := a.planGet(p, q, &c, &out, &used); err != nil || !isRunFull(p, q) {
			return err
		}
		if r.pace.Threads == 1 {
			return p.Run(ctx, r.pace)
		}
		return b.reads.Launch(ctx, r.pace)
	})
	return used, b.reads.Finish(ctx, r.pace, err)
}

// GetDeferred is Get that borrows out until the reader performs its Gets. After an error nothing is borrowed.
func (a *Array) GetDeferred(ctx context.Context, r *Reader, out Buffer, selectors []Selector) error {
	b := newBatch()
	defer b.free()
	var c choice
	c.room = b.room[:]
	if err := a.prepareGet(ctx, r, "GetDeferred", &c, &out, selectors); err != nil {
		return err
	}
	r.deferred.Lock()
	defer r.deferred.Unlock()
	p := r.deferred.reads.Plan()
	before := p.Len()
	used := 0
	err := a.eachRequest(ctx, r, b, &c, func(q *plan.Request) error { return a.planGet(p, q, &c, &out, &used) })
	if err != nil {
		p.Truncate(before)
		return err
	}
	r.deferred.startEarly(r.pace)
	return nil
}

// prepareGet sets c, and waits until out can be written.
func (a *Array) prepareGet(ctx context.Context, r *Reader, call string, c *choice, out *Buffer, selectors []Selector) (err error) {
	if err := a.chooseToRead(r, call, c, selectors, forGet); err != nil {
		return err
	}
	out.Memory, err = a.waitForMemory(ctx, &r.devices, out, c.stream)
	if err == nil {
		err = c.checkOrder(a.element, out.Memory.Driver() != nil)
	}
	return errs.OfVariable(a.info.Name, err)
}

// chooseToRead sets c for a call of a reader.
func (a *Array) chooseToRead(r *Reader, call string, c *choice, selectors []Selector, heeded selectorKinds) error {
	if r == nil {
		return errs.OfVariable(a.info.Name, errs.Invalid("%s needs a variable inquired from a reader", call))
	}
	if err := r.checkOpen(call); err != nil {
		return err
	}
	return errs.OfVariable(a.info.Name, a.choose(call, c, selectors, heeded))
}

// planGet adds a request whose target is in out, behind the used bytes or strings, and counts it among those.
func (a *Array) planGet(p *plan.Plan, q *plan.Request, c *choice, out *Buffer, used *int) error {
	isString := q.Variable.Type == variable.String
	if isString != (out.Strings != nil) {
		return blame(q, errs.Invalid("it has type %v, and strings are read only as strings or values", q.Variable.Type))
	}
	size, err := a.targetSize(q, c)
	if err != nil {
		return blame(q, err)
	}
	room := out.Memory.Size() + len(out.Strings)
	if size > room-*used {
		return blame(q, a.element.tooShort(room, *used, size))
	}
	start := *used
	*used += size
	if isString {
		return blame(q, plan.Strings(q, out.Strings[start:*used]))
	}
	q.Target = out.Memory.Slice(start, size)
	return blame(q, p.Add(q))
}

// tooShort is the error of a slice of so many bytes or strings, whose unused part lacks room for more.
func (e *Element) tooShort(room, used, more int) error {
	unit := "elements"
	if e == Untyped {
		unit = "bytes"
	}
	return errs.Invalid("the slice has %d %s, but the selection needs %d", room/e.size, unit, used/e.size+more/e.size)
}

// targetSize returns the bytes, or the strings, that a request takes of the caller's slice.
func (a *Array) targetSize(q *plan.Request, c *choice) (int, error) {
	length, err := c.memoryLength(q.InTargetOrder(q.Count), a.order)
	if err != nil {
		return 0, err
	}
	return bytesOf(length, max(q.ElementSize(), 1))
}

// Size returns the bytes, or the strings, that a Get needs. It makes sure that
// the data exists, so that damaged metadata cannot ask for a huge one.
func (a *Array) Size(ctx context.Context, r *Reader, selectors []Selector) (int, error) {
	total := 0
	err := a.inspect(ctx, r, "Read", selectors, func(q *plan.Request, c *choice) error {
		size, err := a.targetSize(q, c)
		switch {
		case err != nil:
			return err
		case size > maxAllocation-total:
			return tooLarge(size / max(q.ElementSize(), 1))
		}
		total += size
		if total <= remoteTrust && plan.IsRemote(q.Variable) {
			return plan.CheckCovered(q)
		}
		return plan.Check(ctx, q)
	})
	return total, err
}

// inspect shows what a Get with these selectors would read, step by step.
func (a *Array) inspect(ctx context.Context, r *Reader, call string, selectors []Selector, visit func(*plan.Request, *choice) error) error {
	var c choice
	if err := a.chooseToRead(r, call, &c, selectors, forGet); err != nil {
		return err
	}
	b := newBatch()
	defer b.free()
	return a.eachRequest(ctx, r, b, &c, func(q *plan.Request) error { return blame(q, visit(q, &c)) })
}

// Borrow returns the selected cells of the open step where they lie, or nil if they have to be copied.
func (a *Array) Borrow(ctx context.Context, r *Reader, selectors []Selector) (bytes []byte, err error) {
	var c choice
	if err := a.chooseToRead(r, "View", &c, selectors, forGet); err != nil || r.catalog.Open() == nil || c.is(bySteps|afterStream) {
		return nil, err
	}
	err = a.inspect(ctx, r, "View", selectors, func(q *plan.Request, _ *choice) (err error) {
		bytes, err = plan.Borrow(ctx, q)
		return err
	})
	return bytes, err
}

// Values is Get into new values, for elements of any type but struct.
func (a *Array) Values(ctx context.Context, r *Reader, selectors []Selector) ([]variable.Value, error) {
	var t variable.Type
	err := a.inspect(ctx, r, "Values", selectors, func(q *plan.Request, _ *choice) error {
		inStep := cmp.Or(a.element.stored, q.Variable.Type)
		if t != 0 && t != inStep {
			return errs.Invalid("its type changes from %v to %v; read those steps separately", t, inStep)
		}
		t = inStep
		return nil
	})
	if err != nil || t == 0 {
		return nil, err
	}
	if t == variable.Struct || a.element.codecs != nil {
		return nil, errs.OfVariable(a.info.Name, errs.Invalid("its elements are not single numbers or strings; read their bytes"))
	}
	size, err := a.Size(ctx, r, selectors)
	if err != nil {
		return nil, err
	}
	list := variable.Attribute{Type: t}
	if t == variable.String {
		list.Strings = make([]string, size)
	} else {
		list.Data = make([]byte, size)
	}
	if _, err := a.Get(ctx, r, Buffer{Memory: device.Wrap(list.Data), Strings: list.Strings, IsOwn: true}, selectors); err != nil {
		return nil, err
	}
	values := make([]variable.Value, list.Len())
	for i := range values {
		values[i] = list.At(i)
	}
	return values, nil
}
