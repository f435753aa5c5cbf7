package core

import (
	"cmp"
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/plan"
)

// batch is the memory in which a call of a reader is worked out. Batches are pooled, so that
// a Get allocates nothing, and mostly finds the variable that Inquire has just decoded.
type batch struct {
	spare        catalog.Variable
	focus        backend.Focus // of the variables that the call looks at
	request      plan.Request
	start, count []int // of the request

	// A Get of many steps fills one plan while the other runs.
	plans   [2]plan.Plan
	filling int
	running sync.WaitGroup
	failure error
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch { return batches.Get().(*batch) }

// free lets go of the caller's memory.
func (b *batch) free() {
	b.request = plan.Request{}
	b.focus = backend.Focus{}
	batches.Put(b)
}

func (b *batch) plan() *plan.Plan { return &b.plans[b.filling] }

// launch begins the reads that are planned so far, and leaves an empty plan. finish must follow.
func (b *batch) launch(ctx context.Context, pace plan.Pace) error {
	b.running.Wait()
	full := b.plan()
	switch {
	case b.failure != nil:
		return b.failure
	case pace.Threads == 1:
		return full.Run(ctx, pace)
	}
	b.filling = 1 - b.filling
	b.running.Go(func() { b.failure = full.Run(ctx, pace) })
	return nil
}

// finish does the rest of the reads, unless their planning failed. The earliest error counts.
func (b *batch) finish(ctx context.Context, pace plan.Pace, planning error) error {
	b.running.Wait()
	err := cmp.Or(b.failure, planning)
	b.failure = nil
	if err != nil {
		b.plan().Reset()
		return err
	}
	return b.plan().Run(ctx, pace)
}
