package core

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/flatten"
	"github.com/paso/paso/engine/internal/backend/stepfilter"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
)

// Reader is an open dataset to read. It keeps the calls to its source in order.
//
// Any number of goroutines may inquire, list and get at once, but not beside BeginStep, EndStep or Close.
type Reader struct {
	name    string
	catalog *catalog.Catalog
	team    *collective.Team
	order   AxisOrder
	pace    plan.Pace
	devices pinned.Ticket

	isRandom    bool // the mode is ReadRandomAccess
	isFlattened bool // the stored steps are shown as one
	closesAlone bool // Close waits for no other rank
	isAbandoned atomic.Bool
	closed      atomic.Bool
	due         int // the step that BeginStep last tried

	deferred deferredGets
}

// NewReader returns the reader of a source that was opened as request says. It takes the source over, also if it fails.
func NewReader(ctx context.Context, source backend.Source, request *backend.Request) (*Reader, error) {
	traits := source.Traits()
	r := &Reader{
		name:     urls.Redact(request.Path),
		team:     request.Team,
		order:    axisOrderOf(request.ColumnMajor),
		pace:     plan.Pace{Threads: request.Threads, Remote: traits.Remote},
		isRandom: request.Random,
	}
	selected, err := stepfilter.Parse(request.SelectSteps)
	switch {
	case err != nil, traits.Archive != nil:
	case selected != nil:
		err = errs.Invalid("SelectSteps is for files, and engine %s is a stream", source.Dataset().Format)
	case r.isRandom:
		err = errs.Invalid("engine %s does not keep its steps; open it in mode Read", source.Dataset().Format)
	}
	if err != nil {
		return nil, errors.Join(err, source.Close(ctx))
	}
	if selected != nil {
		source = stepfilter.New(traits.Archive, selected)
	}
	wantsFlat := source.Dataset().Flatten || request.Flatten && traits.NoFlattenMark
	r.isFlattened = wantsFlat && traits.Archive != nil && !request.IgnoreFlatten
	if r.isFlattened && traits.Series == nil { // which flattens each member by itself
		source = flatten.New(source.Traits().Archive)
	}
	r.closesAlone = r.isRandom || request.Lenient && traits.Archive != nil
	r.deferred.mayStart = traits.Archive != nil && !traits.Remote && request.Threads > 1
	r.catalog = catalog.New(source)
	return r, nil
}

// Name returns the path that the dataset was opened by.
func (r *Reader) Name() string { return r.name }

// Order returns the order of the caller's axes.
func (r *Reader) Order() AxisOrder { return r.order }

// Threads returns how many cores one call may use.
func (r *Reader) Threads() int { return r.pace.Threads }

// IsRandom reports whether the mode is ReadRandomAccess.
func (r *Reader) IsRandom() bool { return r.isRandom }

// HasOpenStep reports whether BeginStep has opened a step that is not ended yet.
func (r *Reader) HasOpenStep() bool { return r.catalog.Open() != nil }

// IsClosed reports whether Close or Abandon has been called.
func (r *Reader) IsClosed() bool { return r.closed.Load() }

// IsFlattened reports whether the stored steps are shown as one.
func (r *Reader) IsFlattened() bool { return r.isFlattened }

// Dataset describes what is open.
func (r *Reader) Dataset() backend.Dataset { return r.catalog.Source().Dataset() }

// Members returns the datasets that are shown as one, or nil if there is just the one. They must not be changed.
func (r *Reader) Members() backend.Members { return r.catalog.Members() }

// MemberStart returns the first step of the member that has step n, or 0 if there are no members.
func (r *Reader) MemberStart(n int) int { return r.catalog.MemberStart(n) }

// DatasetOf is Dataset for the member that has step n, if there are members.
func (r *Reader) DatasetOf(n int) backend.Dataset {
	members := r.Members()
	if i := members.IndexOf(n); i < len(members) {
		return members[i].Dataset
	}
	return r.Dataset()
}

// Counters returns a stream's counters, and otherwise zeros.
func (r *Reader) Counters() backend.Counters { return countersOf(r.catalog.Source().Traits().Counters) }

func countersOf(counters func() backend.Counters) backend.Counters {
	if counters == nil {
		return backend.Counters{}
	}
	return counters()
}

// NumSteps returns the number of finished steps that are known to exist.
func (r *Reader) NumSteps() int { return r.catalog.Len() }

// CurrentStep returns the number of the step that was opened last, or -1.
func (r *Reader) CurrentStep() int { return r.catalog.Current() }

// Damage reports what is wrong with the dataset as a whole.
func (r *Reader) Damage(ctx context.Context) error {
	if err := r.checkOpen("Damage"); err != nil {
		return err
	}
	return r.catalog.Damage(ctx)
}

// FinishChecks makes those that Open has put off, and no call has needed.
func (r *Reader) FinishChecks(ctx context.Context) error { return r.catalog.FinishChecks(ctx) }

func (r *Reader) checkOpen(call string) error {
	if r.closed.Load() {
		return AfterClose(call)
	}
	return nil
}

// AfterClose is the error of a call on a closed dataset.
func AfterClose(call string) error { return errs.Invalid("%s after Close", call) }

func (r *Reader) checkStepping(call string) error {
	if r.isRandom && !r.closed.Load() {
		return errs.Invalid("%s on a dataset opened in mode ReadRandomAccess", call)
	}
	return r.checkOpen(call)
}

// BeginStep opens the next step.
func (r *Reader) BeginStep(ctx context.Context) error {
	if err := r.checkStepping("BeginStep"); err != nil {
		return err
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case r.catalog.Open() != nil:
		return errs.Invalid("BeginStep while step %d is open; call EndStep first", r.CurrentStep())
	case !r.deferred.isEmpty():
		// If these reads are lost, the error must not be ErrNotReady, after which a caller just tries again.
		if err := r.deferred.perform(backend.BeyondWaiting(ctx, r.pace.Remote), r.pace); err != nil {
			return err
		}
	}
	var err error
	r.due, err = r.catalog.Next(ctx)
	return notReadyAtDeadline(err)
}

func notReadyAtDeadline(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errs.New(errs.ErrNotReady, "not ready: %w", err)
	}
	return err
}

// EndStep performs the deferred Gets, and ends the open step.
func (r *Reader) EndStep(ctx context.Context) error {
	if err := r.checkOpen("EndStep"); err != nil {
		return err
	}
	if r.catalog.Open() == nil {
		return errs.Invalid("EndStep with no step open; call BeginStep first")
	}
	return errors.Join(r.deferred.perform(ctx, r.pace), r.catalog.Release(ctx))
}

// EachStep opens each step in turn, and yields its number, until the end of the stream. It also yields
// errors, and after those that leave more steps it goes on. It returns the error of ending the step at which yield stopped.
func (r *Reader) EachStep(ctx context.Context, yield func(int, error) bool) error {
	if err := r.checkStepping("Steps"); err != nil {
		yield(0, err)
		return nil
	}
	for !r.closed.Load() {
		err := r.BeginStep(ctx)
		if err == nil {
			wantsMore := yield(r.CurrentStep(), nil)
			if r.catalog.Open() != nil { // unless yield has ended it
				err = r.EndStep(ctx)
			}
			if !wantsMore {
				return err
			}
		}
		if err == nil {
			continue
		}
		leavesMoreSteps := errors.Is(err, errs.ErrDamaged) || errors.Is(err, errs.ErrRewound)
		if errors.Is(err, errs.ErrEndOfStream) || !yield(r.due, err) || !leavesMoreSteps {
			break
		}
	}
	return nil
}

// PerformGets fills and checks the memory of all deferred Gets.
func (r *Reader) PerformGets(ctx context.Context) error {
	if err := r.checkOpen("PerformGets"); err != nil {
		return err
	}
	return r.deferred.perform(ctx, r.pace)
}

// Close performs the deferred Gets, and releases the dataset. A second Close does nothing.
func (r *Reader) Close(ctx context.Context) error {
	if r.closed.Swap(true) {
		return nil
	}
	err := r.deferred.perform(ctx, r.pace)
	if !r.isAbandoned.Load() {
		err = errors.Join(err, r.FinishChecks(ctx))
	}
	if !r.closesAlone && r.team.Broken() == nil {
		// So that ranks which want another step are not left waiting for this one.
		err = errors.Join(err, r.team.Agree(ctx, "Close", nil))
	}
	return errors.Join(err, r.catalog.Close(ctx), r.team.Close(), r.devices.Close())
}

// Abandon is Close that drops the deferred Gets, and waits only a moment for other ranks.
func (r *Reader) Abandon(ctx context.Context) error {
	if r.closed.Load() {
		return nil
	}
	r.isAbandoned.Store(true)
	r.deferred.drop(ctx)
	if !r.isRandom {
		r.team.Leave(ctx, "Abandon", errAbandoned)
		return r.Close(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, collective.Grace) // for ranks that read through this one
	defer cancel()
	return r.Close(ctx)
}

// needStep is the error of a call that names no step while none is open.
func (r *Reader) needStep() error {
	if r.catalog.Open() == nil {
		return errs.Invalid("no step is open; call BeginStep first, or open the dataset in mode ReadRandomAccess")
	}
	return nil
}

// datasetSteps returns the steps that AtStep or StepRange has chosen. Negative numbers count from the end.
func (r *Reader) datasetSteps(c *choice) (catalog.Steps, error) {
	first := c.first
	if first < 0 && first >= -r.NumSteps() {
		first += r.NumSteps()
	}
	return catalog.Consecutive(first, c.count), r.catalog.CheckSteps(first, c.count)
}

// stepsToRead returns the steps of a variable that c selects.
func (r *Reader) stepsToRead(ctx context.Context, name string, c *choice) (catalog.Steps, error) {
	switch {
	case c.is(bySteps) && c.count < 1:
		return catalog.Steps{}, errs.New(errs.ErrOutOfRange, "a selection has at least one step, not %d", c.count)
	case c.is(byDatasetSteps):
		return r.datasetSteps(c)
	case c.is(byOwnSteps):
		return r.ownSteps(ctx, name, c.first, c.count)
	case r.isRandom:
		return r.ownSteps(ctx, name, 0, 1)
	}
	return catalog.Consecutive(r.CurrentStep(), 1), r.needStep()
}

// ownSteps returns count of the steps that have a variable, from index first on.
func (r *Reader) ownSteps(ctx context.Context, name string, first, count int) (catalog.Steps, error) {
	end := first + count
	if first < 0 || end < 0 {
		end = catalog.All
	}
	steps, err := r.catalog.StepsOf(ctx, name, end)
	if err == nil && steps.Len() < end {
		err = errs.New(errs.ErrOutOfRange, "a selection of %d of its steps, from number %d on, is out of range: it is in %d steps", count, first, steps.Len())
	}
	return steps.Slice(first, count), err
}

// stepsToList returns the selected steps, else the open step or, in mode ReadRandomAccess, all.
func (r *Reader) stepsToList(call string, selectors []Selector) (catalog.Steps, error) {
	var c choice
	if err := errors.Join(r.checkOpen(call), c.pass(call, selectors, byDatasetSteps, r.order)); err != nil {
		return catalog.Steps{}, err
	}
	switch {
	case c.is(byDatasetSteps):
		return r.datasetSteps(&c)
	case r.isRandom:
		return catalog.Consecutive(0, r.NumSteps()), nil
	}
	return catalog.Consecutive(r.CurrentStep(), 1), r.needStep()
}
