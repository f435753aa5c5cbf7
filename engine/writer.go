package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/async"
	"github.com/paso/paso/engine/internal/block"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
)

// writer keeps a sink's calls in order, and half a step from being published.
type writer struct {
	io      *IO
	sink    backend.Sink
	async   *async.Sink // sink, if it is one
	team    *collective.Team
	request backend.Request
	// onlyPlain is set if the sink takes no compressed blocks.
	onlyPlain bool
	// publishesAtClose is set if the sink loses an ended step unless Close succeeds.
	publishesAtClose bool

	open     bool // a step is
	explicit bool // BeginStep or EndStep has been called
	// err is the first failure of the sink, after which nothing more is written.
	err error
	// lost is why the dataset lacks something that the caller meant it to have.
	lost error
	// attributesSent is the version of the IO's attributes that the dataset has.
	attributesSent int
	// attributesOffered is their version at the last EndStep, even one that failed and said so.
	attributesOffered int
	// openedInPanic is set for a dataset that the handler of a panic writes.
	openedInPanic bool

	// schema has the names that this rank has inherited or stored, and on rank 0 those of all ranks.
	schema *model.Schema
	// formNotice tells of the first block that an append stored in another form than was asked for.
	formNotice   string
	warnedOfForm bool

	// Of the open step:
	manifest manifest
	spoiled  error // by the first Put that failed
	shapes   shapeLog
	losses   lossLog
	spans    []span
	spanned  map[string]bool // the variables that have spans

	// Reused by every Put:
	put     backend.Put
	payload block.Block
	value   []byte
	count   []int
	frame   compress.Output
}

func openWriter(ctx context.Context, io *IO, request backend.Request) (*writer, error) {
	w := &writer{
		io:            io,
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
	if err := w.createSink(ctx, request); err != nil {
		return nil, err
	}
	if request.Append && !w.team.Alone() {
		if err := w.shareInherited(ctx); err != nil {
			return nil, errors.Join(err, w.sink.Close(ctx, false))
		}
	}
	return w, nil
}

func (w *writer) createSink(ctx context.Context, request backend.Request) (err error) {
	create := backends[w.io.engine].Create
	if !request.Async {
		w.sink, err = create(ctx, request)
		_, w.onlyPlain = w.sink.(backend.PlainSink)
		_, w.publishesAtClose = w.sink.(backend.LateSink)
		return err
	}
	// Rounds in the background must not mix with those of the caller's calls.
	if request.Team, err = collective.Join(ctx, request.Comm); err != nil {
		return err
	}
	inner, err := create(ctx, request)
	if err != nil {
		return errors.Join(err, request.Team.Close())
	}
	_, w.onlyPlain = inner.(backend.PlainSink)
	_, w.publishesAtClose = inner.(backend.LateSink)
	w.async = async.New(ctx, inner, request)
	w.sink = w.async
	return nil
}

// failure returns why nothing more can be written, or nil.
func (w *writer) failure() error {
	if w.err == nil && w.async != nil {
		w.err = w.async.Err()
	}
	return w.err
}

// stick makes a failure of the sink the answer to every later call.
func (w *writer) stick(err error) error {
	if err != nil {
		w.err = inStep(w.sink.Step(), err)
	}
	return w.err
}

func (w *writer) beginStep(ctx context.Context) error {
	if w.open {
		return errs.Invalid("BeginStep while step %d is open; call EndStep first", w.sink.Step())
	}
	if err := w.sink.BeginStep(ctx); err != nil {
		return inStep(w.sink.Step(), err)
	}
	w.open = true
	w.explicit = true
	return nil
}

// needStep opens the one step of a program that never calls BeginStep.
func (w *writer) needStep() error {
	if w.open {
		return nil
	}
	if w.explicit {
		return errs.Invalid("Put between steps; call BeginStep first")
	}
	err := w.sink.BeginStep(context.Background())
	w.open = err == nil
	return err
}

func (w *writer) flush(ctx context.Context) error {
	if !w.open && w.team.Alone() {
		return w.failure()
	}
	if _, err := w.agree(ctx, collective.Report{Call: "PerformDataWrite", Err: w.joinStep("PerformDataWrite")}, nil); err != nil {
		return err
	}
	return w.stick(w.sink.Flush(ctx))
}

func (w *writer) sync(ctx context.Context) error {
	report := collective.Report{Call: "Sync"}
	if w.async != nil {
		report.Err = w.async.Drain(ctx)
	}
	if _, err := w.agree(ctx, report, nil); err != nil {
		return err
	}
	return w.stick(w.sink.Sync(ctx))
}

// joinStep returns nil if a step is open. A rank that has put nothing joins the
// others in the one step of a program that never calls BeginStep.
func (w *writer) joinStep(call string) error {
	switch {
	case w.open:
		return nil
	case !w.explicit && !w.team.Alone():
		return w.needStep()
	}
	return errs.Invalid("%s with no step open; call BeginStep first", call)
}

func (w *writer) endStep(ctx context.Context) error {
	mistake := w.joinStep("EndStep")
	changes, version := w.io.attributes.since(w.attributesSent)
	if w.open {
		w.explicit = true
		w.attributesOffered = version
		w.putSpans()
		changes = w.losses.addTo(changes, w.io)
		mistake = w.checkStep(changes)
	}
	if err := w.agreeToEnd(ctx, mistake, changes); err != nil {
		if w.err != nil {
			return err
		}
		if w.open {
			err = fmt.Errorf("step %d was discarded: %w", w.sink.Step(), err)
		}
		w.noteLoss(err)
		return errors.Join(err, w.discardStep(ctx))
	}
	w.schema.EndStep(changes)
	w.leaveStep()
	w.attributesSent = version
	return w.stick(w.sink.EndStep(ctx, changes))
}

// checkStep returns why this rank's part of the open step cannot be published with these attributes, or nil.
func (w *writer) checkStep(changes []variable.Attribute) error {
	if w.spoiled != nil {
		return fmt.Errorf("a Put failed: %w", w.spoiled)
	}
	for _, a := range changes {
		if err := w.schema.AdmitAttribute(a.Name, a.Type, w.team.Rank()); err != nil {
			return ofAttribute(a.Name, err)
		}
	}
	return nil
}

// noteLoss keeps a dataset in mode Replace from taking the old one's place.
func (w *writer) noteLoss(err error) { w.lost = cmp.Or(w.lost, err) }

var errAborted = errs.Invalid("it called AbortStep")

// abortStep takes the place of EndStep, so one rank can discard a step for all.
func (w *writer) abortStep(ctx context.Context) error {
	mistake := w.joinStep("AbortStep")
	if _, err := w.agree(ctx, collective.Report{Call: "EndStep", Err: errAborted}, nil); w.err != nil {
		return err
	}
	return errors.Join(mistake, w.discardStep(ctx))
}

func (w *writer) discardStep(ctx context.Context) error {
	w.schema.DiscardStep()
	clear(w.losses.sent) // which may have counted on this step
	w.leaveStep()
	return w.stick(w.sink.AbortStep(ctx))
}

func (w *writer) leaveStep() {
	w.open = false
	w.spans = nil
	w.spoiled = nil
	w.shapes.reset()
	w.losses.leaveStep()
	clear(w.spanned)
	clear(w.manifest)
}
