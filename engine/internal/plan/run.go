package plan

import (
	"context"
	"errors"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
)

const (
	// bytesPerThread is the least work that pays for waking another core.
	bytesPerThread = 256 << 10
	// Reads of less than smallRead are best made in order, which lets a source read ahead.
	smallRead = 16 << 10
	// decodeCost is about how many bytes can be read in the time that one is decompressed.
	decodeCost = 4
	// inFlight is how many reads overlap when each waits for a stream's writer.
	inFlight = 8
)

// Pace says how many reads may be under way at once.
type Pace struct {
	Threads int
	// Remote is set if reads wait for the network.
	Remote bool
}

// Run does the reads, and empties the plan.
func (p *Plan) Run(ctx context.Context, pace Pace) error {
	defer p.Reset()
	if len(p.jobs) == 0 {
		return nil
	}
	traits := p.gets[0].step.Data(0).Traits()
	if traits.FirstPass != nil {
		if err := p.joinFirstPasses(ctx, traits.FirstPass); err != nil || len(p.jobs) == 0 {
			return err
		}
	}
	if traits.Ranges != nil {
		return p.runRemote(ctx, pace)
	}
	lifetime := traits.Lifetime // only a stream has one, and only one step open
	if err := lifetime.Hold(); err != nil {
		return p.describe(p.jobs[0], err)
	}
	defer lifetime.Unhold()
	if err := p.openPacked(ctx, pace); err != nil {
		return err
	}
	p.sortByPlace()
	reads, bytes := p.makeTasks()
	threads := min(pace.Threads, bytes/bytesPerThread)
	switch {
	case pace.Remote:
		threads = inFlight
	case bytes < (len(p.tasks)-1)*smallRead:
		threads = 1
	}
	if min(threads, reads) > 1 {
		// Damage is confirmed in order. That names the first, and does not blame
		// the file when two deferred Gets were given the same memory.
		if err := p.runParallel(ctx, threads, pace); !errors.Is(err, errs.ErrDamaged) {
			return err
		}
	}
	p.worker.start(p, pace.Threads)
	defer p.worker.stop()
	return p.worker.readFrom(ctx, 0, reads)
}

func (p *Plan) runParallel(ctx context.Context, threads int, pace Pace) error {
	starts := p.turns(pace)
	threads = min(threads, len(starts)-1)
	return parallel.Do(len(starts)-1, threads, func(tasks *parallel.Tasks) error {
		var w worker
		w.start(p, max(pace.Threads/threads, 1))
		defer w.stop()
		for turn, ok := tasks.Next(); ok; turn, ok = tasks.Next() {
			if err := w.readFrom(ctx, starts[turn], starts[turn+1]); err != nil {
				return err
			}
		}
		return nil
	})
}

// turns returns the read with which each turn of a core starts, and then the number of reads. A turn is
// a chain, or a part of one job, or the reads of several small ones: cores that fill the same cache lines take half as long again.
func (p *Plan) turns(pace Pace) []int {
	var starts []int
	chains := chainCursor(p.chains)
	read := 0
	room := 0 // for the blocks of further tasks in this turn
	for _, t := range p.tasks {
		c, isChained := chains.at(t.first)
		switch {
		case isChained && t.first > c.firstJob:
		case t.jobs > 1 && t.span <= room && !pace.Remote:
			room -= t.span
		case t.jobs > 1:
			starts = append(starts, read)
			room = bytesPerThread - t.span
		case isChained:
			starts = append(starts, read)
		case t.hasManyRequests && !pace.Remote:
			// The kernel reads ahead best for a core that goes on in order. Turns shrink, so that all end together.
			for ; read < t.end; read += max((t.end-read)/(2*pace.Threads), 1) {
				starts = append(starts, read)
			}
		default:
			for ; read < t.end; read++ {
				starts = append(starts, read)
			}
		}
		read = t.end
	}
	return append(starts, read)
}
