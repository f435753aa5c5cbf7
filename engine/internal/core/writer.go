package core

import (
	"cmp"
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/async"
	"github.com/paso/paso/engine/internal/block"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/compress"
)

// Writer is an open dataset to write. It keeps the calls to its sink in order, and half a step
// from being published. It serves one goroutine at a time, and its methods are documented in package engine.
type Writer struct {
	definitions *Definitions
	sink        backend.Sink
	async       *async.Sink // sink, if it is one
	team        *collective.Team
	request     backend.Request
	devices     pinned.Ticket

	hasOpenStep bool
	hasSteps    bool // BeginStep or EndStep has been called
	closed      bool
	// openedInPanic is set for a dataset that the handler of a panic writes.
	openedInPanic bool
	// err is the first failure of the sink, after which nothing more is written.
	err error
	// lost is why the dataset lacks something that the caller meant it to have.
	lost error

	// attributesSent is the version of the attributes that the dataset has, and
	// attributesOffered their version at the last EndStep, even one that failed and said so.
	attributesSent, attributesOffered int
	losses                            lossLog
	// schema has the names that this rank has inherited or stored, and on rank 0 those of all ranks.
	schema *model.Schema
	// formNotice tells of the first block that an append stored in another form than was asked for.
	formNotice    string
	warnedOfForm  bool
	warnedOfShape bool

	// Of the open step:
	manifest manifest
	spoiled  error // by the first Put that failed
	shapes   shapeLog
	spans    []span
	spanned  map[string]bool // the variables that have spans

	// Reused by every Put:
	put     backend.Put
	payload block.Payload
	value   []byte
	count   []int
	room    selectorRoom
	frame   compress.Output
}

// NewWriter creates a sink as request says, to store what is defined in definitions.
func NewWriter(ctx context.Context, create backend.Creator, request backend.Request, definitions *Definitions) (*Writer, error) {
	w := &Writer{
		definitions:   definitions,
		team:          request.Team,
		request:       request,
		openedInPanic: panicking(),
		schema:        new(model.Schema),
		spanned:       map[string]bool{},
	}
	if !w.team.Alone() {
		w.manifest = manifest{}
	}
	request.Inherit = w.inherit
	if err := w.createSink(ctx, create, request); err != nil {
		return nil, err
	}
	if request.Append && !w.team.Alone() {
		if err := w.shareInherited(ctx); err != nil {
			return nil, errors.Join(err, w.sink.Close(ctx, false))
		}
	}
	return w, nil
}

func (w *Writer) createSink(ctx context.Context, create backend.Creator, request backend.Request) (err error) {
	if !request.Async {
		w.sink, err = create(ctx, request)
		return err
	}
	// Rounds in the background must not mix with those of the caller's calls.
	request.Team, err = collective.Join(ctx, request.Comm)
	if err != nil {
		return err
	}
	inner, err := create(ctx, request)
	if err != nil {
		return errors.Join(err, request.Team.Close())
	}
	w.async = async.New(ctx, inner, request)
	w.sink = w.async
	return nil
}

// Name returns the path that the dataset was opened by.
func (w *Writer) Name() string { return urls.Redact(w.request.Path) }

// Definitions returns what the writer stores.
func (w *Writer) Definitions() *Definitions { return w.definitions }

// Team returns the ranks that write.
func (w *Writer) Team() *collective.Team { return w.team }

// Counters returns a stream's counters, and otherwise zeros.
func (w *Writer) Counters() backend.Counters { return countersOf(w.sink.Traits().Counters) }

// CurrentStep returns the number of the open step, or else of the next.
func (w *Writer) CurrentStep() int { return w.sink.Step() }

// IsClosed reports whether Close or Abandon has been called.
func (w *Writer) IsClosed() bool { return w.closed }

// HasOpenStep reports whether a step has begun, and is neither ended nor discarded.
func (w *Writer) HasOpenStep() bool { return w.hasOpenStep }

// NumSteps returns the number of steps that are stored.
func (w *Writer) NumSteps() int {
	if w.async != nil {
		return w.async.Finished()
	}
	return w.sink.Step()
}

// Failure returns why nothing more can be written, or nil.
func (w *Writer) Failure() error {
	if w.err == nil && w.async != nil {
		w.err = w.async.Err()
	}
	return w.err
}

// NoteLoss keeps a dataset in mode Replace from taking the old one's place.
func (w *Writer) NoteLoss(err error) { w.lost = cmp.Or(w.lost, err) }

// failPermanently makes a failure of the sink, if there is one, the answer to every later call.
func (w *Writer) failPermanently(err error) error {
	if err != nil {
		w.err = errs.InStep(w.sink.Step(), err)
	}
	return w.err
}

// checkOpen is all that a collective call checks, since a rank that has failed still takes part.
func (w *Writer) checkOpen(call string) error {
	if w.closed {
		return AfterClose(call)
	}
	return nil
}

func (w *Writer) checkUsable(call string) error {
	if w.closed {
		return AfterClose(call)
	}
	return w.Failure()
}

// BeginStep opens the next step.
func (w *Writer) BeginStep(ctx context.Context) error {
	if err := w.checkOpen("BeginStep"); err != nil {
		return err
	}
	err := ctx.Err()
	switch {
	case errors.Is(err, context.Canceled):
	case w.Failure() != nil:
		return w.err
	case w.hasOpenStep:
		return errs.Invalid("BeginStep while step %d is open; call EndStep first", w.sink.Step())
	default:
		err = errs.InStep(w.sink.Step(), w.sink.BeginStep(ctx))
	}
	if err == nil {
		w.hasOpenStep = true
		w.hasSteps = true
	} else if errors.Is(err, context.Canceled) {
		w.NoteLoss(err)
	}
	return notReadyAtDeadline(err)
}

// needStep opens the one step of a program that never calls BeginStep.
func (w *Writer) needStep(ctx context.Context) error {
	switch {
	case w.hasOpenStep:
		return nil
	case w.hasSteps:
		return errs.Invalid("Put between steps; call BeginStep first")
	}
	err := w.sink.BeginStep(ctx)
	w.hasOpenStep = err == nil
	return err
}

// joinStep returns nil if a step is open. A rank that has put nothing joins the
// others in the one step of a program that never calls BeginStep.
func (w *Writer) joinStep(ctx context.Context, call string) error {
	if w.hasOpenStep || !w.hasSteps && !w.team.Alone() {
		return w.needStep(ctx)
	}
	return errs.Invalid("%s with no step open; call BeginStep first", call)
}

// PerformPuts lets the caller reuse the memory that it gave to PutDeferred.
func (w *Writer) PerformPuts() error {
	if err := w.checkUsable("PerformPuts"); err != nil || !w.hasOpenStep {
		return err
	}
	return w.failPermanently(w.sink.Release())
}

// PerformDataWrite moves the open step's data out of memory.
func (w *Writer) PerformDataWrite(ctx context.Context) error {
	const call = "PerformDataWrite"
	if w.closed || !w.hasOpenStep && w.team.Alone() {
		return w.checkUsable(call)
	}
	if _, err := w.agree(ctx, collective.Report{Call: call, Err: w.joinStep(ctx, call)}, nil); err != nil {
		return err
	}
	return w.failPermanently(w.sink.Flush(ctx))
}

// Sync makes the finished steps survive a power cut.
func (w *Writer) Sync(ctx context.Context) error {
	if err := w.checkOpen("Sync"); err != nil {
		return err
	}
	report := collective.Report{Call: "Sync"}
	if w.async != nil {
		report.Err = w.async.Drain(ctx)
	}
	if _, err := w.agree(ctx, report, nil); err != nil {
		return err
	}
	return w.failPermanently(w.sink.Sync(ctx))
}
