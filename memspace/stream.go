package memspace

import (
	"cmp"
	"context"
	"fmt"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
)

// Stream runs operations in the order of their calls, perhaps after the calls
// have returned. On the host each is done at once.
//
// Once an operation has failed, those after it do nothing and return the same
// error, until Flush reports it. So it is enough to check Flush.
//
// A nil *Stream makes each operation synchronous, and may be used by any number
// of goroutines. Any other is for one goroutine at a time.
type Stream device.Stream

// NewStream returns a stream for work on a space's buffers, and for copies
// between them and the host.
func NewStream(space Space) (*Stream, error) {
	if space == nil {
		return nil, errNoSpace
	}
	s := new(Stream)
	if driver := device.DriverOf(space); driver != nil {
		queue, err := driver.NewQueue()
		if err != nil {
			return nil, err
		}
		s.state().Queue = queue
	}
	return s, nil
}

func (s *Stream) state() *device.StreamState { return (*device.Stream)(s).State() }

var errClosed = errs.Invalid("memspace: the stream is closed")

// Flush waits for the stream's work, and returns the first error since the last
// Flush. If ctx ends the wait, the work goes on and its buffers are still in use.
func (s *Stream) Flush(ctx context.Context) error {
	if s == nil {
		return nil
	}
	state := s.state()
	if state.Closed {
		return errClosed
	}
	err := state.Err
	state.Err = nil
	if state.Queue != nil {
		err = cmp.Or(err, state.Queue.Flush(ctx))
	}
	return err
}

// Close flushes the stream and releases it. It does nothing the second time.
func (s *Stream) Close() error {
	if s == nil || s.state().Closed {
		return nil
	}
	last := *s.state()
	*s.state() = device.StreamState{Closed: true, Err: errClosed}
	if last.Queue != nil {
		return cmp.Or(last.Err, last.Queue.Close())
	}
	return last.Err
}

// pendingError returns the error that keeps s from taking work.
func (s *Stream) pendingError() error {
	if s == nil {
		return nil
	}
	return s.state().Err
}

// fail names the operation in err, if there is one, and keeps it for Flush.
func (s *Stream) fail(operation string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("memspace: %s: %w", operation, err)
	if s != nil {
		s.state().Err = err
	}
	return err
}

// onHost reports whether the host does an operation on a and b.
func (s *Stream) onHost(a, b device.Memory) bool {
	return (s == nil || s.state().Queue == nil) && a.Driver() == nil && b.Driver() == nil
}

// submit hands a device the work of an operation on a and b.
func (s *Stream) submit(a, b device.Memory, work func(device.Queue) error) error {
	if a.Driver() == nil {
		a = b
	}
	switch {
	case s == nil:
		queue, err := a.Driver().NewQueue()
		if err != nil {
			return err
		}
		return cmp.Or(work(queue), queue.Close())
	case s.state().Queue == nil:
		return errs.Invalid("a host stream cannot work on a buffer on %v", a.Region().Space)
	}
	return work(s.state().Queue)
}
