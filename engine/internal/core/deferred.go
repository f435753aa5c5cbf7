package core

import (
	"context"
	"errors"
	"sync"

	"github.com/paso/paso/engine/internal/plan"
)

// deferredGets is the reads that a reader owes. While the caller goes on asking for
// small variables of a file, another core reads them: 1000 a step take a tenth less time.
type deferredGets struct {
	sync.Mutex
	reads plan.Pipeline
	// mayStart is set if reads may begin before they are performed.
	mayStart bool
	// stop is not nil once some have.
	stop context.CancelFunc
	ctx  context.Context
}

const (
	// earlyBytes is the most that Gets may read to be begun early. Larger ones keep all cores busy anyway.
	earlyBytes = 4 << 20
	// earlyTries is how often a growing plan is looked at for that.
	earlyTries = 4
)

func (d *deferredGets) isEmpty() bool { return d.stop == nil && d.reads.Plan().Len() == 0 }

// startEarly begins the reads so far, if that pays. The caller holds the lock.
func (d *deferredGets) startEarly(pace plan.Pace) {
	p := d.reads.Plan()
	isDue := p.Len()%requestsPerRun == 0 && 0 < p.Len() && p.Len() <= earlyTries*requestsPerRun
	if !d.mayStart || !isDue || d.reads.IsBusy() || !p.IsLight(earlyBytes) {
		return
	}
	if d.stop == nil {
		d.ctx, d.stop = context.WithCancel(context.Background())
	}
	pace.Threads--
	_ = d.reads.Launch(d.ctx, pace) // perform reports a failure
}

func (d *deferredGets) perform(ctx context.Context, pace plan.Pace) error {
	d.Lock()
	defer d.Unlock()
	if d.stop == nil {
		return d.reads.Finish(ctx, pace, nil)
	}
	defer d.stopEarly()
	defer context.AfterFunc(ctx, d.stop)()
	err := d.reads.Finish(ctx, pace, nil)
	if errors.Is(err, context.Canceled) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ctx.Err() // the early reads know only that they were stopped
	}
	return err
}

func (d *deferredGets) stopEarly() {
	if d.stop != nil {
		d.stop()
		d.stop = nil
	}
}

// drop returns once the caller's memory is left alone.
func (d *deferredGets) drop(ctx context.Context) {
	d.Lock()
	defer d.Unlock()
	d.stopEarly()
	_ = d.reads.Finish(ctx, plan.Pace{}, errAbandoned)
}
