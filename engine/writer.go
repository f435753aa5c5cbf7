package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/async"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/engine/internal/payload"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/operate"
)

// writer keeps a sink's calls in order, and half a step from being published.
type writer struct {
	io      *IO
	sink    backend.Sink
	async   *async.Sink // sink, if it is one
	team    *team.Team
	request backend.Request
	// onlyPlain is set if the sink takes no compressed blocks.
	onlyPlain bool

	open     bool // a step is
	explicit bool // BeginStep or EndStep has been called
	// err is the first failure of the sink, after which nothing more is written.
	err error
	// lost is why a step was discarded against the caller's wish.
	lost error
	// attributesSent is the version of the IO's attributes that the dataset has.
	attributesSent int
	// declared is what all ranks have put so far. Only rank 0 of several keeps it.
	declared manifest

	// Of the open step:
	manifest manifest
	refused  map[string]error // the variables whose last Put failed
	shapes   shapeLog
	losses   lossLog
	spans    []span
	spanned  map[string]bool // the variables that have spans

	// Reused by every Put:
	put     backend.Put
	payload payload.Block
	value   []byte
	frame   operate.Output
}

func openWriter(ctx context.Context, io *IO, request backend.Request) (_ *writer, err error) {
	w := &writer{io: io, team: request.Team, request: request, refused: map[string]error{}, spanned: map[string]bool{}}
	if !w.team.Alone() {
		w.manifest = manifest{}
	}
	if !request.Async {
		w.sink, err = backends[io.engine].Create(ctx, request)
		_, w.onlyPlain = w.sink.(backend.PlainSink)
		return w, err
	}
	// Rounds in the background must not mix with those of the caller's calls.
	if request.Team, err = team.Join(ctx, request.Comm); err != nil {
		return nil, err
	}
	inner, err := backends[io.engine].Create(ctx, request)
	if err != nil {
		return nil, errors.Join(err, request.Team.Close())
	}
	_, w.onlyPlain = inner.(backend.PlainSink)
	w.async = async.New(ctx, inner, request)
	w.sink = w.async
	return w, nil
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
	w.open, w.explicit = true, true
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
	if _, err := w.agree(ctx, team.Report{Call: "PerformDataWrite", Err: w.joinStep("PerformDataWrite")}, nil); err != nil {
		return err
	}
	return w.stick(w.sink.Flush(ctx))
}

func (w *writer) sync(ctx context.Context) error {
	report := team.Report{Call: "Sync"}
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
	report := team.Report{Call: "EndStep", Err: w.joinStep("EndStep")}
	if w.open {
		w.explicit = true
		w.putSpans()
	}
	if len(w.refused) > 0 {
		report.Err = fmt.Errorf("a Put failed: %w", w.refused[slices.Min(slices.Collect(maps.Keys(w.refused)))])
	}
	var compare team.Decide
	if w.manifest != nil {
		report.Data, compare = w.manifest.encode(), w.compareManifests
	}
	if _, err := w.agree(ctx, report, compare); err != nil {
		if w.err != nil {
			return err
		}
		if !w.open {
			return errors.Join(err, w.discardStep(ctx))
		}
		w.lost = fmt.Errorf("step %d was discarded: %w", w.sink.Step(), err)
		return errors.Join(w.lost, w.discardStep(ctx))
	}
	changes, version := w.io.attributes.since(w.attributesSent)
	changes = w.losses.addTo(changes, w.io)
	w.leaveStep()
	w.attributesSent = version
	return w.stick(w.sink.EndStep(ctx, changes))
}

var errAborted = errs.Invalid("it called AbortStep")

// abortStep takes the place of EndStep, so one rank can discard a step for all.
func (w *writer) abortStep(ctx context.Context) error {
	mistake := w.joinStep("AbortStep")
	if _, err := w.agree(ctx, team.Report{Call: "EndStep", Err: errAborted}, nil); w.err != nil {
		return err
	}
	return errors.Join(mistake, w.discardStep(ctx))
}

func (w *writer) discardStep(ctx context.Context) error {
	w.leaveStep()
	return w.stick(w.sink.AbortStep(ctx))
}

func (w *writer) leaveStep() {
	w.open, w.spans = false, nil
	clear(w.refused)
	w.shapes.reset()
	w.losses.leaveStep()
	clear(w.spanned)
	clear(w.manifest)
}

func (w *writer) close(ctx context.Context) error {
	w.io.warnOfConfig(w.team.Rank(), (*config.File).Undefined)
	err := w.finish(ctx)
	if w.request.Replace {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			err = fmt.Errorf("not replaced: %w", err)
		}
	}
	return errors.Join(err, w.release(ctx, "Close", err))
}

// release closes the sink. With a reason to give up, it does not wait for the other ranks.
func (w *writer) release(ctx context.Context, call string, reason error) error {
	if reason != nil {
		w.team.Leave(ctx, call, reason)
	}
	err := w.sink.Close(ctx, reason == nil)
	if err == nil && w.err == nil {
		err = w.failure() // of a step that was still being written in the background
	}
	return errors.Join(err, w.team.Close())
}

// finish deals with what the caller left open.
func (w *writer) finish(ctx context.Context) error {
	if err := w.failure(); err != nil {
		return err
	}
	if w.open && w.explicit {
		return errs.Invalid("step %d was discarded: Close came before its EndStep", w.sink.Step())
	}
	report := team.Report{Call: "Close"}
	if w.request.Replace {
		report.Err = w.lost // which not every rank may know of
	}
	// A dataset of attributes alone needs a step to hold them.
	if w.open || !w.explicit && w.sink.Step() == 0 && w.io.attributes.version > 0 {
		report.Data = []byte("a step")
	}
	wanted, err := w.agree(ctx, report, func(wishes [][]byte) ([]byte, error) { return slices.MaxFunc(wishes, bytes.Compare), nil })
	if err != nil || len(wanted) == 0 {
		return err
	}
	_ = w.needStep() // endStep tells all ranks if there is none
	return w.endStep(ctx)
}
