package engine

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
)

// Engine is an open dataset. [IO.Open] makes one, for writing or for reading.
type Engine struct {
	io   *IO
	path string
	mode Mode
	// ctx is that of WithContext, or nil.
	ctx context.Context

	// One of these is nil.
	writer *core.Writer
	reader *core.Reader
	// unreported is the error of a step that a Steps loop ended on its way out.
	unreported error
}

// Name returns the path that the dataset was opened by. Of a URL, it leaves out the user, password and query.
func (e *Engine) Name() string { return e.path }

// Mode returns the mode that the dataset was opened in.
func (e *Engine) Mode() Mode { return e.mode }

// WithContext returns the same open dataset, for which ctx ends the calls that take no context, such as Variables,
// Attributes, and the Blocks of a [Variable] that is inquired from it. They read metadata, which can take long from a URL.
func (e *Engine) WithContext(ctx context.Context) *Engine {
	same := *e
	same.ctx = ctx
	return &same
}

func (e *Engine) context() context.Context {
	if e == nil || e.ctx == nil {
		return context.Background()
	}
	return e.ctx
}

// checkWriter returns nil if a writer's call can be made.
func (e *Engine) checkWriter(call string) error {
	if e != nil && e.writer != nil && !e.writer.IsClosed() {
		return nil
	}
	return e.refuse(call)
}

// checkReader returns nil if a reader's call can be made.
func (e *Engine) checkReader(call string) error {
	if e != nil && e.reader != nil && !e.reader.IsClosed() {
		return nil
	}
	return e.refuse(call)
}

func (e *Engine) refuse(call string) error {
	switch {
	case e == nil:
		return errNilEngine
	case e.end().IsClosed():
		return e.named(core.AfterClose(call))
	}
	return e.named(errs.Invalid("%s on a dataset opened in mode %v", call, e.mode))
}

// end is what a writer and a reader both have.
type end interface {
	BeginStep(context.Context) error
	EndStep(context.Context) error
	Close(context.Context) error
	Abandon(context.Context) error
	IsClosed() bool
	CurrentStep() int
	NumSteps() int
	Counters() backend.Counters
}

func (e *Engine) end() end {
	if e.writer != nil {
		return e.writer
	}
	return e.reader
}

// BeginStep opens the next step.
//
// A reader waits until there is one, and otherwise gets [ErrEndOfStream],
// [ErrWriterDied], or [ErrNotReady] once the deadline of ctx has passed. After
// [ErrDamaged] or [ErrRewound] no step is open, and it may call again to go on.
func (e *Engine) BeginStep(ctx context.Context) error {
	if e == nil {
		return errNilEngine
	}
	return e.named(e.end().BeginStep(ctx))
}

// BeginStepWithin is BeginStep that waits no longer than the timeout. With 0 it
// only looks. A negative timeout sets no limit, as in ADIOS2.
// Only ctx limits the time that a server takes to send a step which it has.
func (e *Engine) BeginStepWithin(ctx context.Context, timeout time.Duration) error {
	if timeout < 0 {
		return e.BeginStep(ctx)
	}
	ctx, cancel := backend.WithStepTimeout(ctx, timeout)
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
	if e == nil {
		return errNilEngine
	}
	return e.named(e.end().EndStep(ctx))
}

// AbortStep discards a writer's open step. The next step takes its number. With
// [Ranks] it is collective, and a rank that calls EndStep instead gets an error.
func (e *Engine) AbortStep(ctx context.Context) error {
	if err := e.checkWriter("AbortStep"); err != nil {
		return err
	}
	return e.named(e.writer.AbortStep(ctx))
}

// PerformPuts lets the caller reuse the slices that it gave to PutDeferred.
func (e *Engine) PerformPuts() error {
	if err := e.checkWriter("PerformPuts"); err != nil {
		return err
	}
	return e.named(e.writer.PerformPuts())
}

// PerformDataWrite is PerformPuts that also moves the open step's data out of
// memory. The step stays invisible until EndStep.
func (e *Engine) PerformDataWrite(ctx context.Context) error {
	if err := e.checkWriter("PerformDataWrite"); err != nil {
		return err
	}
	return e.named(e.writer.PerformDataWrite(ctx))
}

// PerformGets fills and checks the memory of all deferred Gets.
func (e *Engine) PerformGets(ctx context.Context) error {
	if err := e.checkReader("PerformGets"); err != nil {
		return err
	}
	return e.named(e.reader.PerformGets(ctx))
}

// Sync makes the finished steps survive a power cut.
func (e *Engine) Sync(ctx context.Context) error {
	if err := e.checkWriter("Sync"); err != nil {
		return err
	}
	return e.named(e.writer.Sync(ctx))
}

// CurrentStep returns the number of the open step. Between steps, a writer gets
// the number of its next, and a reader that of its last, or -1 before the first.
func (e *Engine) CurrentStep() int {
	return e.end().CurrentStep()
}

// Steps opens each step of a reader in turn, and yields its number. The loop
// ends at the end of the stream. Any other error of BeginStep or EndStep is
// yielded; after [ErrDamaged] and [ErrRewound] the loop goes on if the body
// lets it. If the body leaves the loop, Close reports an error in ending that step.
func (e *Engine) Steps(ctx context.Context) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		if err := e.checkReader("Steps"); err != nil {
			yield(0, err)
			return
		}
		err := e.reader.EachStep(ctx, func(step int, err error) bool { return yield(step, e.named(err)) })
		e.unreported = errors.Join(e.unreported, err)
	}
}

// Close releases the dataset, whatever it returns. A second Close does nothing.
//
// A writer's step that BeginStep opened and nothing ended is discarded, and the
// error says so. Puts that were made without any BeginStep become one step. In
// mode Replace, the new dataset takes the old one's place only if it has a step,
// nothing meant for it was lost, and ctx has not ended. An attribute that came after
// the last EndStep is reported, but keeps no step from being published. A reader's
// deferred Gets are performed, and the fields of a lattice file that are still unchecked are checked.
//
// A writer's deferred Close that runs during a panic is [Engine.Abandon]. An early
// return between two good steps looks like the end of the run, however. To keep
// that from replacing a checkpoint, defer Abandon and return the result of Close.
func (e *Engine) Close(ctx context.Context) error {
	if e == nil {
		return errNilEngine
	}
	if e.writer != nil && !e.writer.IsClosed() {
		e.io.setup.Warn((*config.File).Undefined)
	}
	return e.withUnreported(e.end().Close(ctx))
}

func (e *Engine) withUnreported(err error) error {
	if e.unreported != nil {
		err = errors.Join(e.unreported, err)
		e.unreported = nil
	}
	return e.named(err)
}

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
	if e == nil {
		return nil
	}
	return e.withUnreported(e.end().Abandon(ctx))
}

// CloseAlone is Abandon for a writer's rank that is done, but cannot count on the others to call Close.
// If rank 0 calls it between steps, readers of a BP5 file get [ErrEndOfStream], as after Close.
// That does not hold in mode Replace, nor with [AsyncWrite].
func (e *Engine) CloseAlone(ctx context.Context) error {
	if e == nil || e.writer == nil {
		return e.Abandon(ctx)
	}
	return e.withUnreported(e.writer.CloseAlone(ctx))
}
