package gpu

import (
	"cmp"
	"context"
	"fmt"
	"time"
	"unsafe"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
)

// Queue is a device.Queue: one of the device's streams.
type Queue struct {
	Device  *Device
	stream  uintptr
	foreign bool // the stream is another library's
	// bounce is pinned memory, for results and for copies that kernels cannot reach. It is made when first needed.
	bounce device.Memory
}

const (
	bounceSize = 1 << 20
	// maxIdle is how many closed queues are kept for reuse.
	maxIdle = 16
)

// NewQueue implements device.Driver.
func (d *Device) NewQueue() (device.Queue, error) {
	q, err := d.takeQueue()
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (d *Device) takeQueue() (q *Queue, err error) {
	d.mutex.Lock()
	if last := len(d.idle) - 1; last >= 0 {
		q = d.idle[last]
		d.idle = d.idle[:last]
	}
	d.mutex.Unlock()
	if q == nil {
		q = &Queue{Device: d}
		q.stream, err = d.create(fnStreamCreate, nonBlockingStream, 0)
	}
	return q, err
}

// AdoptStream returns a queue whose work goes into another library's stream. 0 is the default stream.
func (d *Device) AdoptStream(stream uintptr) *Queue {
	return &Queue{Device: d, stream: stream, foreign: true}
}

// Stream returns the vendor's handle.
func (q *Queue) Stream() uintptr { return q.stream }

func (q *Queue) allocateBounce() (err error) {
	if q.bounce.Size() == 0 {
		q.bounce, err = q.Device.AllocPinned(bounceSize)
	}
	return err
}

func (q *Queue) wait() error { return q.Device.call(fnStreamSynchronize, q.stream) }

// Flush implements device.Queue.
func (q *Queue) Flush(ctx context.Context) error {
	return q.Device.await(ctx, fnStreamSynchronize, fnStreamQuery, q.stream)
}

// await blocks in the driver or, if ctx can end, polls: hard at first, and then with pauses that add under 1% to the wait.
func (d *Device) await(ctx context.Context, block, query function, handle uintptr) error {
	if ctx.Done() == nil {
		return d.call(block, handle)
	}
	began := time.Now()
	for {
		if err := d.call(query, handle); !hasStatus(err, statusNotReady) {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %v: %w", d, context.Cause(ctx))
		}
		if waited := time.Since(began); waited > 20*time.Millisecond {
			time.Sleep(min(waited/128, 10*time.Millisecond))
		}
	}
}

// Close implements device.Queue.
func (q *Queue) Close() error {
	d := q.Device
	err := q.wait()
	d.mutex.Lock()
	keep := err == nil && !q.foreign && len(d.idle) < maxIdle
	if keep {
		d.idle = append(d.idle, q)
	}
	d.mutex.Unlock()
	if keep {
		return nil
	}
	if q.bounce.Size() > 0 {
		err = cmp.Or(err, q.bounce.Region().Free())
	}
	if !q.foreign {
		err = cmp.Or(err, d.call(fnStreamDestroy, q.stream))
	}
	return err
}

// Event is a point in a queue's work.
type Event struct {
	Device *Device
	handle uintptr
}

// NewEvent returns an event that counts as reached until it is recorded.
func (d *Device) NewEvent() (*Event, error) {
	handle, err := d.create(fnEventCreate, 0, 0)
	return &Event{d, handle}, err
}

// Record puts the event after the work that q has so far.
func (e *Event) Record(q *Queue) error { return e.Device.call(fnEventRecord, e.handle, q.stream) }

// Delay makes q's later work wait for the event.
func (e *Event) Delay(q *Queue) error { return q.Device.call(fnStreamWaitEvent, q.stream, e.handle, 0) }

// Wait returns when the event has been reached.
func (e *Event) Wait(ctx context.Context) error {
	return e.Device.await(ctx, fnEventSynchronize, fnEventQuery, e.handle)
}

// Since returns the device's time from another event to this one. Both must have been reached.
func (e *Event) Since(start *Event) (time.Duration, error) {
	milliseconds := new(float32)
	err := e.Device.call(fnEventElapsed, uintptr(unsafe.Pointer(milliseconds)), start.handle, e.handle)
	return time.Duration(float64(*milliseconds) * float64(time.Millisecond)), err
}

func (e *Event) Close() error {
	handle := e.handle
	e.handle = 0
	if handle == 0 {
		return nil
	}
	return e.Device.call(fnEventDestroy, handle)
}

var _ device.Chainer = (*Device)(nil)

// NewChain returns an event.
func (d *Device) NewChain() (device.Chain, error) {
	event, err := d.NewEvent()
	if err != nil {
		return nil, err
	}
	return event, nil
}

// Order is Record in one queue and Delay of another.
func (e *Event) Order(first, then device.Queue) error {
	a, _ := first.(*Queue)
	b, _ := then.(*Queue)
	if a == nil || b == nil || a.Device != e.Device {
		return errs.Invalid("gpu: the stream is not the device's")
	}
	if err := e.Record(a); err != nil {
		return err
	}
	return e.Delay(b)
}
