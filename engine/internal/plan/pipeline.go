package plan

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// Pipeline fills one plan while another runs. The zero Pipeline is empty.
type Pipeline struct {
	plans   [2]Plan
	filling int
	running sync.WaitGroup
	isBusy  atomic.Bool
	failure error
}

// Plan returns the one that is being filled.
func (l *Pipeline) Plan() *Plan { return &l.plans[l.filling] }

// Launch begins the reads that are planned so far, and leaves an empty plan, unless
// earlier ones have failed. Then it returns their error. Finish must follow.
func (l *Pipeline) Launch(ctx context.Context, pace Pace) error {
	l.running.Wait()
	if l.failure != nil {
		return l.failure
	}
	full := l.Plan()
	l.filling = 1 - l.filling
	l.isBusy.Store(true)
	l.running.Go(func() {
		l.failure = full.Run(ctx, pace)
		l.isBusy.Store(false)
	})
	return nil
}

// IsBusy reports whether Launch would have to wait.
func (l *Pipeline) IsBusy() bool { return l.isBusy.Load() }

// Finish does the rest of the reads, unless their planning failed. The earliest error counts.
func (l *Pipeline) Finish(ctx context.Context, pace Pace, planning error) error {
	l.running.Wait()
	err := cmp.Or(l.failure, planning)
	l.failure = nil
	if err != nil {
		l.Plan().Reset()
		return err
	}
	return l.Plan().Run(ctx, pace)
}

// IsLight reports whether each request is one block, and all are for the host and add up to at most so many bytes.
func (p *Plan) IsLight(bytes int) bool {
	if len(p.jobs) != len(p.gets) {
		return false
	}
	for i := range p.gets {
		bytes -= p.placeOf(p.jobs[i]).Size
		if bytes < 0 || !p.gets[i].isPlain() {
			return false
		}
	}
	return true
}
