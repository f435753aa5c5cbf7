package core

import (
	"context"

	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/memspace"
)

// waitForMemory waits until the caller's memory can be used: for a stream, or else for all work on its
// device, which it adds to a ticket. It returns plain memory if the host is to use it.
func (a *Array) waitForMemory(ctx context.Context, devices *pinned.Ticket, buffer *Buffer, stream *memspace.Stream) (_ device.Memory, err error) {
	m := buffer.Memory
	space := a.space
	if buffer.IsOwn {
		space = nil
	}
	if m.Region() == nil && stream == nil && space == nil {
		return m, nil
	}
	driver := m.Driver()
	onHost := driver == nil || m.OnHost() && !m.Region().Managed
	if space != nil {
		onHost = device.DriverOf(space) == nil
	}
	switch {
	case m.Freed():
		return m, errs.Invalid("the buffer on %v has been freed", spaceOf(m))
	case onHost && !m.OnHost(), !onHost && space != nil && device.DriverOf(space) != driver:
		return m, errs.Invalid("its memory space is set to %v, but the memory is on %v", space, spaceOf(m))
	case stream != nil:
		err = stream.Flush(ctx)
	case driver != nil:
		err = driver.Synchronize()
	}
	if onHost {
		return device.Wrap(m.Bytes()), err
	}
	devices.Add(driver)
	return m, err
}

func spaceOf(m device.Memory) memspace.Space {
	return memspace.Buffer[byte](device.BufferOf[byte](m)).Space()
}
