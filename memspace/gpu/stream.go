package gpu

import (
	"cmp"
	"context"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	driver "github.com/paso/paso/internal/machine/gpu"
	"github.com/paso/paso/memspace"
)

// AdoptStream returns a stream whose work goes into another library's CUstream or
// hipStream_t, after what is there. 0 is the default stream. Close leaves that stream open.
func (d Device) AdoptStream(handle uintptr) (*memspace.Stream, error) {
	opened, err := d.driver()
	if err != nil {
		return nil, err
	}
	s := new(device.Stream)
	s.State().Queue = opened.AdoptStream(handle)
	return (*memspace.Stream)(s), nil
}

// StreamHandle returns the CUstream or hipStream_t of a device's stream, for another library.
func StreamHandle(s *memspace.Stream) (handle uintptr, err error) {
	err = onStream(s, nil, func(q *driver.Queue) error {
		handle = q.Stream()
		return nil
	})
	return handle, err
}

// onStream gives work to a stream, of the given device if there is one, and keeps a failure for its Flush.
func onStream(s *memspace.Stream, on *driver.Device, work func(*driver.Queue) error) error {
	if s == nil {
		return errs.Invalid("gpu: the stream is nil")
	}
	state := (*device.Stream)(s).State()
	q, ok := state.Queue.(*driver.Queue)
	switch {
	case state.Err != nil:
	case !ok || cmp.Or(on, q.Device) != q.Device:
		state.Err = errs.Invalid("gpu: the stream is not the device's")
	default:
		state.Err = work(q)
	}
	return state.Err
}

// Event is a point in a stream's work, which the host or another stream can wait for.
type Event struct{ event *driver.Event }

// NewEvent returns an event, which counts as reached until it is recorded. It must be closed.
func (d Device) NewEvent() (*Event, error) {
	opened, err := d.driver()
	if err != nil {
		return nil, err
	}
	event, err := opened.NewEvent()
	if err != nil {
		return nil, err
	}
	return &Event{event}, nil
}

// Record puts the event after the work that s has so far.
func (e *Event) Record(s *memspace.Stream) error { return onStream(s, e.event.Device, e.event.Record) }

// Delay makes the later work of s wait for the event. The host goes on.
func (e *Event) Delay(s *memspace.Stream) error { return onStream(s, nil, e.event.Delay) }

// Wait returns when the event has been reached.
func (e *Event) Wait(ctx context.Context) error { return e.event.Wait(ctx) }

// Since returns the device's time from start to e. Both must have been reached.
func (e *Event) Since(start *Event) (time.Duration, error) { return e.event.Since(start.event) }

// Close releases the event. It does nothing the second time.
func (e *Event) Close() error { return e.event.Close() }
