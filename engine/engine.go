package engine

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
)

// Engine is an open dataset. [IO.Open] makes one, for writing or for reading.
type Engine struct {
	path   string
	mode   Mode
	closed bool
	// One of these is nil.
	writer  *writer
	reader  *reader
	counted backend.Counted // nil but for a stream
	ferries pinned.Ticket   // for the devices whose buffers it has been given
}

// Name returns the path that the dataset was opened by.
func (e *Engine) Name() string { return e.path }

// Mode returns the mode that the dataset was opened in.
func (e *Engine) Mode() Mode { return e.mode }

// writing returns nil if a writer's call can be made.
func (e *Engine) writing(call string) error {
	if err := e.usable(call, Write, Append); err != nil {
		return err
	}
	return e.fail(e.writer.failure())
}

// reading returns nil if a reader's call can be made.
func (e *Engine) reading(call string) error { return e.usable(call, Read, ReadRandomAccess) }

// usable returns nil if e is open in one of the modes from first to last.
func (e *Engine) usable(call string, first, last Mode) error {
	switch {
	case e == nil:
		return errNilEngine
	case e.closed:
		return e.fail(errs.Invalid("%s after Close", call))
	case e.mode < first || e.mode > last:
		return e.fail(errs.Invalid("%s on a dataset opened in mode %v", call, e.mode))
	}
	return nil
}

// BeginStep opens the next step.
//
// A reader waits until there is one, and otherwise gets [ErrEndOfStream],
// [ErrWriterDied], or [ErrNotReady] once the deadline of ctx has passed. After
// [ErrDamaged] or [ErrRewound] no step is open, and it may call again to go on.
func (e *Engine) BeginStep(ctx context.Context) error {
	if err := e.usable("BeginStep", Write, Read); err != nil {
		return err
	}
	err := ctx.Err()
	switch {
	case errors.Is(err, context.Canceled):
	case e.reader != nil:
		err = e.reader.beginStep(ctx)
	case e.writer.failure() != nil:
		return e.fail(e.writer.err)
	default:
		err = e.writer.beginStep(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errs.New(ErrNotReady, "not ready: %w", err)
	} else if errors.Is(err, context.Canceled) && e.writer != nil {
		e.writer.noteLoss(err)
	}
	return e.fail(err)
}

// BeginStepWithin is BeginStep that waits no longer than the timeout. With 0 it
// only looks. A negative timeout sets no limit, as in ADIOS2.
func (e *Engine) BeginStepWithin(ctx context.Context, timeout time.Duration) error {
	if timeout < 0 {
		return e.BeginStep(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return e.BeginStep(ctx)
}

// EndStep ends the open step. A reader's deferred Gets are performed first.
//
// A writer's step is published: readers see it from now on, and it survives the
// death of this process. If any Put in it failed, the step is discarded instead and
// the error says why. After a failed write, such as to a full disk, every later call
// reports that failure.
func (e *Engine) EndStep(ctx context.Context) error {
	if e != nil && e.writer != nil {
		return e.together("EndStep", func(w *writer) error { return w.endStep(ctx) })
	}
	if err := e.reading("EndStep"); err != nil {
		return err
	}
	return e.fail(e.reader.endStep(ctx))
}

func (e *Engine) write(call string, do func(*writer) error) error {
	if err := e.writing(call); err != nil {
		return err
	}
	return e.fail(do(e.writer))
}

// together is write for a collective call, in which a rank that has failed still takes part.
func (e *Engine) together(call string, do func(*writer) error) error {
	if err := e.usable(call, Write, Append); err != nil {
		return err
	}
	return e.fail(do(e.writer))
}

// AbortStep discards a writer's open step. The next step takes its number. With
// [Ranks] it is collective, and a rank that calls EndStep instead gets an error.
func (e *Engine) AbortStep(ctx context.Context) error {
	return e.together("AbortStep", func(w *writer) error { return w.abortStep(ctx) })
}

// PerformPuts lets the caller reuse the slices that it gave to PutDeferred.
func (e *Engine) PerformPuts() error {
	return e.write("PerformPuts", func(w *writer) error {
		if !w.open {
			return nil
		}
		return w.stick(w.sink.Release())
	})
}

// PerformDataWrite is PerformPuts that also moves the open step's data out of
// memory. The step stays invisible until EndStep.
func (e *Engine) PerformDataWrite(ctx context.Context) error {
	return e.together("PerformDataWrite", func(w *writer) error { return w.flush(ctx) })
}

// PerformGets fills and checks the memory of all deferred Gets.
func (e *Engine) PerformGets(ctx context.Context) error {
	if err := e.reading("PerformGets"); err != nil {
		return err
	}
	return e.fail(e.reader.performGets(ctx))
}

// Sync makes the finished steps survive a power cut.
func (e *Engine) Sync(ctx context.Context) error {
	return e.together("Sync", func(w *writer) error { return w.sync(ctx) })
}

// CurrentStep returns the number of the open step. Between steps, a writer gets
// the number of its next, and a reader that of its last, or -1 before the first.
func (e *Engine) CurrentStep() int {
	if e.writer != nil {
		return e.writer.sink.Step()
	}
	return e.reader.number
}

// Steps opens each step of a reader in turn, and yields its number. The loop
// ends at the end of the stream. Any other error of BeginStep or EndStep is
// yielded; after [ErrDamaged] and [ErrRewound] the loop goes on if the body
// lets it. If the body leaves the loop, Close reports an error in ending that step.
func (e *Engine) Steps(ctx context.Context) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		if err := e.usable("Steps", Read, Read); err != nil {
			yield(0, err)
			return
		}
		for r := e.reader; !e.closed; {
			err := e.BeginStep(ctx)
			if err == nil {
				more := yield(r.number, nil)
				if r.step != nil { // unless the body ended it
					err = e.EndStep(ctx)
				}
				if !more {
					r.unreported = errors.Join(r.unreported, err)
					return
				}
			}
			if errors.Is(err, ErrEndOfStream) || err != nil && (!yield(r.due, err) || !passable(err)) {
				return
			}
		}
	}
}

// passable reports whether there can be more steps after an error.
func passable(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, ErrRewound) }

// Close releases the dataset, whatever it returns. A second Close does nothing.
//
// A writer's step that BeginStep opened and nothing ended is discarded, and the
// error says so. Puts that were made without any BeginStep become one step. In
// mode Replace, the new dataset takes the old one's place only if it has a step,
// nothing meant for it was lost, and ctx has not ended. An attribute that came after
// the last EndStep is reported, but keeps no step from being published. A reader's
// deferred Gets are performed.
//
// A writer's deferred Close that a panic sets off is [Engine.Abandon]. An early
// return between two good steps looks like the end of the run, however. To keep
// that from replacing a checkpoint, defer Abandon and return the result of Close.
func (e *Engine) Close(ctx context.Context) error {
	if e == nil {
		return errNilEngine
	}
	if e.closed {
		return nil
	}
	if e.writer != nil && !e.writer.openedInPanic && panicking() {
		return errors.Join(e.fail(errClosedInPanic), e.Abandon(ctx))
	}
	e.closed = true
	if e.writer != nil {
		return e.fail(errors.Join(e.writer.close(ctx), e.ferries.Close()))
	}
	return errors.Join(e.reader.unreported, e.fail(errors.Join(e.reader.close(ctx), e.ferries.Close())))
}

var (
	errAbandoned     = errors.New("it abandoned the dataset")
	errClosedInPanic = errors.New("Close was called during a panic, so the dataset was abandoned")
)

// Abandon is Close for a program that gives up. A writer's open step is
// discarded without complaint, and in mode Replace the old dataset stays. A
// reader's deferred Gets are dropped. After Close it does nothing, so it can be deferred.
//
// Readers get the steps that were ended, and then [ErrWriterDied]. So a stream's writer
// waits for its readers as in Close, until ctx ends, and [AsyncWrite] stores its steps first.
//
// With [Ranks] it waits for the others a few seconds at most, and they
// get an error from their next collective call.
func (e *Engine) Abandon(ctx context.Context) error {
	if e == nil || e.closed {
		return nil
	}
	if e.reader != nil {
		e.reader.deferred.Reset()
		if !e.reader.random {
			e.reader.team.Leave(ctx, "Abandon", errAbandoned)
			return e.Close(ctx)
		}
		// Ranks that read through this one get a moment to finish.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return e.Close(ctx)
	}
	e.closed = true
	return e.fail(errors.Join(e.writer.release(ctx, "Abandon", errAbandoned), e.ferries.Close()))
}
