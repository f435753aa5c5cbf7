package engine

import (
	"context"
	"reflect"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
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
	if v.info.Type == variable.String {
		return w.refusePut("PutBuffer", v.info.Name, errStringBuffer)
	}
	return v.put(w, "PutBuffer", device.Buffer[T](data).Memory(), data.Len(), selectors, false)
}

// AsElements views a buffer of numbers as one of a type with a registered codec, for
// PutBuffer and GetBuffer. The numbers are laid out as a []T is in Go, whatever the codec stores.
func AsElements[T any, N memspace.Number](numbers memspace.Buffer[N]) (memspace.Buffer[T], error) {
	codecs, err := codecsOf[T]()
	m, t := device.Buffer[N](numbers).Memory(), reflect.TypeFor[T]()
	switch {
	case err != nil:
		return memspace.Buffer[T]{}, err
	case len(codecs) == 0:
		return memspace.Buffer[T]{}, errs.Invalid("no codec is registered for %v", t)
	case m.Size()%raw.Size[T]() != 0 || m.Address()%uintptr(t.Align()) != 0:
		return memspace.Buffer[T]{}, errs.Invalid("the buffer's %d bytes are not whole, aligned %v elements of %d bytes", m.Size(), t, t.Size())
	}
	return memspace.Buffer[T](device.BufferOf[T](m)), nil
}

var errStringBuffer = errs.Invalid("a buffer cannot hold strings")

// GetBuffer is [Variable.Get] into a buffer in any space, and waits for a device
// as PutBuffer does. When it returns, the buffer is ready for any stream.
func (v *Variable[T]) GetBuffer(ctx context.Context, r *Engine, out memspace.Buffer[T], selectors ...Selector) error {
	if err := v.gettable(r, "GetBuffer"); err != nil {
		return err
	}
	if v.info.Type == variable.String {
		return r.fail(ofVariable(v.info.Name, errStringBuffer))
	}
	c := v.choose(selectors)
	memory, err := v.reach(ctx, r, device.Buffer[T](out).Memory(), c.stream)
	if err != nil {
		return r.fail(ofVariable(v.info.Name, err))
	}
	b := newBatch()
	defer b.free()
	err = v.planBytes(r.reader, b, &c, memory, raw.Size[T](), func() error { return b.launch(ctx, r.reader.pace) })
	return r.fail(b.finish(ctx, r.reader.pace, err))
}

// After makes a Put or Get wait for the work in one stream, and fail if that did.
// With a buffer, this takes the place of waiting for all work on its device.
func After(stream *memspace.Stream) Selector { return Selector{what: after, stream: stream} }

// SetMemorySpace says where the slices and buffers of later Puts and Gets are, and
// makes memory from anywhere else an error. Calls that are given no memory, such as
// PutValue and Read, go on working. It decides who reads pinned and managed memory,
// which host and device both can. With nil, the default, the host reads pinned
// memory and the device managed.
func (v *handle) SetMemorySpace(space memspace.Space) { v.space = space }

// reach waits until e can use the caller's memory. It returns it as plain memory if the host is to use it.
func (v *handle) reach(ctx context.Context, e *Engine, m device.Memory, stream *memspace.Stream) (_ device.Memory, err error) {
	if m.Region() == nil && stream == nil && v.space == nil {
		return m, nil
	}
	driver := m.Driver()
	onHost := driver == nil || m.OnHost() && !m.Region().Managed
	if v.space != nil {
		onHost = device.DriverOf(v.space) == nil
	}
	switch {
	case m.Freed():
		return m, errs.Invalid("the buffer on %v has been freed", spaceOf(m))
	case onHost && !m.OnHost(), !onHost && v.space != nil && device.DriverOf(v.space) != driver:
		return m, errs.Invalid("its memory space is set to %v, but the memory is on %v", v.space, spaceOf(m))
	case stream != nil:
		err = stream.Flush(ctx)
	case driver != nil:
		err = driver.Synchronize()
	}
	if onHost {
		return device.Wrap(m.Bytes()), err
	}
	e.ferries.Add(driver)
	return m, err
}

func spaceOf(m device.Memory) memspace.Space {
	return memspace.Buffer[byte](device.BufferOf[byte](m)).Space()
}
