package transport

import (
	"context"
	"reflect"
	"runtime"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/memspace"
)

// deviceComm is a Comm that may be able to send from a device's memory and receive
// into it. Such a message meets a plain Send or Receive as any other does.
type deviceComm interface {
	Reaches(space memspace.Space) bool
	SendDevice(to, tag int, data device.Memory) Request
	ReceiveDevice(from, tag int, into device.Memory) Request
}

// event is a *gpu.Event, which this package cannot name without linking every
// program that has ranks to the C library.
type event interface {
	Record(*memspace.Stream) error
	Delay(*memspace.Stream) error
	Close() error
}

// newEvent calls gpu.Device.NewEvent. It returns nil for a space that has no events.
func newEvent(space memspace.Space) (event, error) {
	method := reflect.ValueOf(space).MethodByName("NewEvent")
	if !method.IsValid() {
		return nil, nil
	}
	results := method.Call(nil)
	if err, failed := results[1].Interface().(error); failed {
		return nil, err
	}
	return results[0].Interface().(event), nil
}

// haloDevice is what a Halo needs when its fields are not on the host.
type haloDevice struct {
	driver device.Driver
	direct deviceComm // nil if messages go through pinned memory
	caller *memspace.Stream
	ready  event // where the caller's stream was at the last Start
}

// openDevice returns nil for the host.
func openDevice(spec HaloSpec, comm Comm) (_ *haloDevice, err error) {
	d := &haloDevice{driver: device.DriverOf(spec.Space), caller: spec.Stream}
	if d.caller != nil && ((*device.Stream)(d.caller).State().Queue == nil) != (d.driver == nil) {
		return nil, errs.Invalid("Stream is not an open stream of memory space %v", spec.Space)
	}
	if d.driver == nil {
		return nil, nil
	}
	if direct, ok := comm.(deviceComm); ok && direct.Reaches(spec.Space) {
		d.direct = direct
	}
	if d.caller != nil {
		d.ready, err = newEvent(spec.Space)
	}
	return d, err
}

// follow makes the later work of own wait for what the caller has queued so far.
func (d *haloDevice) follow(ctx context.Context, own *memspace.Stream) error {
	switch {
	case d.caller == nil:
		return d.driver.Synchronize()
	case d.ready == nil:
		return d.caller.Flush(ctx)
	}
	if err := d.ready.Record(d.caller); err != nil {
		return err
	}
	return d.ready.Delay(own)
}

// stay keeps the goroutine on its thread until leave. MPI uses the thread's current
// device, which the driver call that precedes a device's messages has just set.
func (d *haloDevice) stay()  { runtime.LockOSThread() }
func (d *haloDevice) leave() { runtime.UnlockOSThread() }

func (d *haloDevice) close() error {
	if d == nil || d.ready == nil {
		return nil
	}
	return d.ready.Close()
}
