package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/machine/device"
)

// batch is the memory in which a Get is planned. Batches are pooled, so that a Get
// allocates nothing, and mostly finds the variable that InquireVariable has just decoded.
type batch struct {
	// plan takes the reads. It is one of plans, or that of the deferred Gets.
	plan *plan.Plan
	used int // bytes, or strings, of the caller's slice that the last Get takes

	decoded
	aside        []decoded        // the oldest first
	codec        *transcode.Codec // of variable, or nil
	request      plan.Request
	start, count []int

	// A Get of many steps fills one plan while the other runs.
	plans   [2]plan.Plan
	running sync.WaitGroup
	failure error
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch {
	b := batches.Get().(*batch)
	b.plan = &b.plans[0]
	return b
}

// free lets go of the caller's memory.
func (b *batch) free() {
	b.plans[0].Reset()
	b.plans[1].Reset()
	b.plan, b.request.Step, b.request.Target, b.request.Place = nil, nil, device.Memory{}, nil
	batches.Put(b)
}

// launch begins the reads that are planned so far, and leaves an empty plan. finish must follow.
func (b *batch) launch(ctx context.Context, pace plan.Pace) error {
	if b.running.Wait(); b.failure != nil {
		return b.failure
	}
	full := b.plan
	if pace.Threads == 1 {
		return full.Run(ctx, pace)
	}
	if b.plan = &b.plans[0]; full == b.plan {
		b.plan = &b.plans[1]
	}
	b.running.Go(func() { b.failure = full.Run(ctx, pace) })
	return nil
}

// finish does the rest of the reads, unless their planning failed. The earliest error counts.
func (b *batch) finish(ctx context.Context, pace plan.Pace, planning error) (err error) {
	b.running.Wait()
	if err, b.failure = cmp.Or(b.failure, planning), nil; err != nil {
		return err
	}
	return b.plan.Run(ctx, pace)
}
