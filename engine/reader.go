package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/flatten"
	"github.com/paso/paso/engine/internal/backend/stepfilter"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
)

// reader keeps a source's calls in order, and finds steps by number.
type reader struct {
	source  backend.Source
	team    *collective.Team
	archive backend.Archive // nil for a stream
	random  bool            // mode ReadRandomAccess
	// keepsSteps is set unless the stored steps are shown as one.
	keepsSteps bool
	order      order
	pace       plan.Pace

	step   backend.Step // the open one, or nil
	number int          // of the step that was opened last
	due    int          // of the step that BeginStep last tried
	// unreported is the error of a step that a Steps loop ended on its way out.
	unreported error

	deferredMutex sync.Mutex
	deferred      plan.Plan

	attributes attributeLog
	presence   presence
}

func openReader(ctx context.Context, io *IO, request backend.Request) (*reader, error) {
	source, err := backends[io.engine].Open(ctx, request)
	if err != nil {
		return nil, err
	}
	r := &reader{source: source, team: request.Team, random: request.Random, order: order(request.ColumnMajor), pace: plan.Pace{Threads: request.Threads, Remote: source.Dataset().Remote, Cache: new(plan.Cache)}, number: -1}
	r.archive, _ = source.(backend.Archive)
	if selected, _ := stepfilter.Parse(request.SelectSteps); selected != nil { // the option has checked it
		if r.archive == nil {
			return nil, errors.Join(errs.Invalid("SelectSteps is for files, and engine %s is a stream", io.engine), source.Close(ctx))
		}
		r.archive = stepfilter.New(r.archive, selected)
		r.source = r.archive
	}
	about := source.Dataset()
	flat := about.Flatten || request.Flatten && (about.Format == "BP3" || about.Format == "BP4")
	if r.keepsSteps = r.archive == nil || !flat || request.IgnoreFlatten; !r.keepsSteps {
		r.archive = flatten.New(r.archive)
		r.source = r.archive
	}
	if r.random && r.archive == nil {
		err := errs.Invalid("engine %s does not keep its steps; open it in mode Read", io.engine)
		return nil, errors.Join(err, source.Close(ctx))
	}
	return r, nil
}

func (r *reader) beginStep(ctx context.Context) error {
	if r.step != nil {
		return errs.Invalid("BeginStep while step %d is open; call EndStep first", r.number)
	}
	if r.deferred.Len() > 0 {
		// The deadline limits the wait for a step, and must not lose these reads.
		if err := r.performGets(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	n, step, err := r.source.Next(ctx)
	r.due = n
	if errors.Is(err, ErrRewound) {
		r.attributes.reset()
		r.presence.reset()
		r.pace.Cache.Clear()
	}
	if err != nil {
		return inStep(n, err)
	}
	if r.archive == nil {
		if err := cmp.Or(r.attributes.fold(r.source, n), r.attributes.lostBetween(n-1, n)); err != nil {
			return errors.Join(err, r.source.Release(ctx))
		}
	}
	r.step, r.number = step, n
	return nil
}

func (r *reader) endStep(ctx context.Context) error {
	if r.step == nil {
		return errs.Invalid("EndStep with no step open; call BeginStep first")
	}
	err := r.performGets(ctx)
	r.step = nil
	r.pace.Cache.Clear()
	return errors.Join(err, inStep(r.number, r.source.Release(ctx)))
}

func (r *reader) performGets(ctx context.Context) error {
	r.deferredMutex.Lock()
	defer r.deferredMutex.Unlock()
	return r.deferred.Run(ctx, r.pace)
}

func (r *reader) close(ctx context.Context) error {
	err := r.performGets(ctx)
	r.step = nil
	if !r.random && r.team.Broken() == nil {
		// So that ranks which want another step are not left waiting for this one.
		err = errors.Join(err, r.team.Agree(ctx, "Close", nil))
	}
	return errors.Join(err, r.source.Close(ctx), r.team.Close())
}

// at returns the step that has the number n.
func (r *reader) at(n int) (backend.Step, error) {
	if r.step != nil && n == r.number {
		return r.step, nil
	}
	if err := r.checkSteps(n, 1); err != nil {
		return nil, err
	}
	step, err := r.archive.At(n)
	return step, inStep(n, err)
}

func (r *reader) checkSteps(first, count int) error {
	switch {
	case r.step != nil && first == r.number && count == 1:
		return nil
	case r.archive == nil:
		return errs.New(ErrOutOfRange, "step %d is not the open step, and a stream keeps no others", first)
	case first < 0 || count < 0 || count > r.archive.Len()-first:
		return errs.New(ErrOutOfRange, "the dataset has %d steps, so it has not %d from step %d on", r.archive.Len(), count, first)
	}
	return nil
}

// needStep is the error of a call that names no step while none is open.
func (r *reader) needStep() error {
	if r.step == nil {
		return errs.Invalid("no step is open; call BeginStep first, or open the dataset in mode ReadRandomAccess")
	}
	return nil
}
