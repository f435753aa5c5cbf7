package engine

import (
	"context"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/variable"
)

// PutBuffer is [Variable.Put] from a buffer in any space. The dataset is the same
// as from the host. A device first finishes all its work, or only that of the
// stream which [After] selects.
func (v *Variable[T]) PutBuffer(w *Engine, data memspace.Buffer[T], selectors ...Selector) error {
	if v == nil {
		return w.refusePut("PutBuffer", "", errNilVariable)
	}
	memory, err := v.reach(context.Background(), device.Buffer[T](data).Memory(), selectors)
	if err != nil {
		return w.refusePut("PutBuffer", v.info.Name, err)
	}
	return v.put(w, memory, data.Len(), selectors, false)
}

// GetBuffer is [Variable.Get] into a buffer in any space, and waits for a device
// as PutBuffer does. When it returns, the buffer is ready for any stream.
func (v *Variable[T]) GetBuffer(ctx context.Context, r *Engine, out memspace.Buffer[T], selectors ...Selector) error {
	if err := v.gettable(r, "GetBuffer"); err != nil {
		return err
	}
	memory, err := v.reach(ctx, device.Buffer[T](out).Memory(), selectors)
	if err != nil {
		return r.fail(ofVariable(v.info.Name, err))
	}
	b, c := newBatch(), v.choose(selectors)
	defer b.free()
	run := func() error { return b.run(ctx, r.reader.pace) }
	if err = v.planBytes(r.reader, b, &c, memory, raw.Size[T](), run); err == nil {
		err = run()
	}
	return r.fail(err)
}

// After makes PutBuffer or GetBuffer wait for the work in one stream, instead of all on the device.
func After(stream *memspace.Stream) Selector { return Selector{what: after, stream: stream} }

// SetMemorySpace says where the memory of later Puts and Gets is, and makes memory
// from anywhere else an error. It decides who reads pinned and managed memory,
// which host and device both can. With nil, the default, the host reads pinned
// memory and the device managed.
func (v *handle) SetMemorySpace(space memspace.Space) { v.space = space }

// reach waits until a buffer can be used. It returns it as plain memory if the host is to use it.
func (v *handle) reach(ctx context.Context, m device.Memory, selectors []Selector) (device.Memory, error) {
	driver := m.Driver()
	var err error
	switch stream := v.choose(selectors).stream; {
	case m.Freed():
		err = errs.Invalid("the buffer on %v has been freed", m.Region().Space)
	case v.info.Type == variable.String:
		err = errs.Invalid("a buffer cannot hold strings")
	case stream != nil:
		err = stream.Flush(ctx)
	case driver != nil:
		err = driver.Synchronize()
	}
	onHost := driver == nil || m.OnHost() && !m.Region().Managed
	if v.space != nil {
		onHost = m.OnHost() && device.DriverOf(v.space) == nil
	}
	if err == nil && onHost {
		return device.Wrap(m.Bytes()), nil
	}
	return m, err
}

// checkSpace returns nil unless memory, as reach left it, contradicts SetMemorySpace.
func (v *handle) checkSpace(m device.Memory) error {
	if v.space == nil || device.DriverOf(v.space) == m.Driver() {
		return nil
	}
	actual := memspace.Host.String()
	if m.Region() != nil {
		actual = m.Region().Space.String()
	}
	return errs.Invalid("its memory space is set to %v, but the memory is on %s", v.space, actual)
}
