package transport

import (
	"context"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/memspace"
)

// deviceComm is a Comm that may be able to send from a device's memory and receive
// into it. Such a message meets a plain Send or Receive as any other does.
type deviceComm interface {
	Reaches(space memspace.Space) bool
	SendDevice(to, tag int, data device.Memory) Request
	ReceiveDevice(from, tag int, into device.Memory) Request
}

// haloDevice is what a Halo needs when its fields are not on the host.
//
// MPI goes by the thread's current device, so the Halo's calls enter the device
// for as long as they may start a message or wait for one.
type haloDevice struct {
	driver device.Driver
	direct deviceComm // nil if messages go through pinned memory
	caller *memspace.Stream
	ready  device.Chain // nil if only the host can wait for the caller's stream
}

// openDevice returns nil for the host.
func openDevice(spec HaloSpec, comm Comm) (_ *haloDevice, err error) {
	d := &haloDevice{driver: device.DriverOf(spec.Space), caller: spec.Stream}
	if d.caller != nil && (queueOf(d.caller) == nil) != (d.driver == nil) {
		return nil, errs.Invalid("Stream is not an open stream of memory space %v", spec.Space)
	}
	if d.driver == nil {
		return nil, nil
	}
	if direct, ok := comm.(deviceComm); ok && direct.Reaches(spec.Space) {
		d.direct = direct
	}
	if chainer, ok := d.driver.(device.Chainer); ok && d.caller != nil {
		d.ready, err = chainer.NewChain()
	}
	return d, err
}

// orderAfterCaller makes the later work of own wait for what the caller has queued so far.
func (d *haloDevice) orderAfterCaller(ctx context.Context, own *memspace.Stream) error {
	switch {
	case d.caller == nil:
		return d.driver.Synchronize()
	case d.ready == nil:
		return d.caller.Flush(ctx)
	}
	caller := (*device.Stream)(d.caller).State()
	if caller.Err != nil {
		return caller.Err
	}
	return d.ready.Order(caller.Queue, queueOf(own))
}

func queueOf(s *memspace.Stream) device.Queue { return (*device.Stream)(s).State().Queue }

func (d *haloDevice) close() error {
	if d == nil || d.ready == nil {
		return nil
	}
	return d.ready.Close()
}
