package plan

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
)

// A plan for a remote store goes in rounds. It tells package prefetch the ranges of a
// round's reads, which merges and fetches them, and then makes the reads as it would from a disk.

const (
	// A round ends at so many bytes or ranges. Two are under way at once.
	roundBytes  = 64 << 20
	roundRanges = 16 << 10
	// leastDirectRun is the least that is worth a request of its own, to save it a copy.
	leastDirectRun = 2 << 20
	// directBytes bounds such requests that are under way, each of which may need a buffer of its size.
	directBytes = 256 << 20
)

// rounds is some numbered reads.
type rounds struct {
	count int
	job   prefetch.Job
	// appendRanges is called once for each read, in order.
	appendRanges func(ranges []prefetch.Range, read int) []prefetch.Range
	// discards is set if nothing that they fetch will be needed again.
	discards bool

	ranges []prefetch.Range
}

// run calls do for each round, while the bytes of the next are coming.
func (r *rounds) run(do func(first, end int) error) error {
	current, end := r.expect(0)
	for first := 0; first < r.count; {
		next, nextEnd := r.expect(end)
		err := do(first, end)
		if r.discards || err != nil {
			current.Discard()
		} else {
			current.Release()
		}
		if err != nil {
			next.Discard()
			return err
		}
		current = next
		first, end = end, nextEnd
	}
	return nil
}

// expect begins the round that starts with a read.
func (r *rounds) expect(first int) (_ *prefetch.Expectation, end int) {
	r.ranges = r.ranges[:0]
	bytes := 0
	for end = first; end < r.count && bytes < roundBytes && len(r.ranges) < roundRanges; end++ {
		counted := len(r.ranges)
		r.ranges = r.appendRanges(r.ranges, end)
		for i := counted; i < len(r.ranges); i++ {
			bytes += prefetch.Cost(r.ranges, i)
		}
	}
	return prefetch.Expect(r.ranges, r.job), end
}

// runRemote is the rest of Run for data that has Ranges.
func (p *Plan) runRemote(ctx context.Context, pace Pace) error {
	if err := p.openPackedRemote(ctx); err != nil {
		return err
	}
	p.foreseePacked(ctx)
	p.sortByPlace()
	job := p.remoteSize()
	reads, largestDirect := p.makeRemoteTasks(job)
	workers := pace.Threads
	switch {
	case len(p.chains) > 0:
		workers = 1
	case largestDirect > 0:
		workers = min(directBytes/largestDirect, prefetch.InFlight)
	}
	planner := worker{plan: p}
	r := rounds{count: reads, job: prefetch.Job{Bytes: job}, appendRanges: planner.appendRanges, discards: true}
	return r.run(func(first, end int) error {
		err := p.readRound(ctx, first, end, workers, pace)
		if errors.Is(err, errs.ErrDamaged) && workers > 1 { // which is confirmed in order, as in Run
			return p.readRound(ctx, first, end, 1, pace)
		}
		return err
	})
}

func (p *Plan) readRound(ctx context.Context, first, end, workers int, pace Pace) error {
	workers = min(workers, end-first)
	return parallel.Do(end-first, workers, func(tasks *parallel.Tasks) error {
		var w worker
		w.start(p, max(pace.Threads/workers, 1))
		defer w.stop()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := w.read(ctx, first+i); err != nil {
				return err
			}
		}
		return nil
	})
}

// remoteSize returns about how many bytes the jobs will fetch.
func (p *Plan) remoteSize() (bytes int) {
	for _, j := range p.jobs {
		if p.placeOf(j).Operator {
			bytes += p.details[j.detail].packed.storedSize()
			continue
		}
		c := p.copyOf(j, &p.worker.copy)
		bytes += min(c.Span(), c.Size()+c.Size()/max(c.Run, 1)*maxGap)
	}
	return bytes
}

// makeRemoteTasks gives each job a task. It also returns the size of the largest read that goes straight to a target, or 0.
func (p *Plan) makeRemoteTasks(job int) (reads, largestDirect int) {
	requestSize := prefetch.RequestSize(job)
	// Shorter runs are merged, which keeps the requests few. A huge job takes many in any case.
	directRun := max(2*requestSize, leastDirectRun)
	if job > 8*prefetch.MaxRequest {
		directRun = leastDirectRun
	}
	for i, j := range p.jobs {
		g, place := &p.gets[j.get], p.placeOf(j)
		t := task{first: i, jobs: 1, data: g.step.Data(place.Part), readSize: backend.PieceSize}
		if place.Operator {
			reads += len(p.details[j.detail].packed.shares)
		} else {
			c := p.copyOf(j, &p.worker.copy)
			if c.Run >= directRun && g.isPlain() && len(p.chains) == 0 {
				t.readSize = min(requestSize, (c.Run/backend.PieceSize+1)*backend.PieceSize)
				largestDirect = max(largestDirect, t.readSize)
			}
			split := p.split(&t, c)
			reads += split.Len()
		}
		t.end = reads
		p.tasks = append(p.tasks, t)
	}
	return reads, largestDirect
}

// appendRanges appends those of read i of the plan.
func (w *worker) appendRanges(ranges []prefetch.Range, i int) []prefetch.Range {
	p := w.plan
	t, i := w.seek(i)
	j := p.jobs[t.first]
	place := p.placeOf(j)
	if place.Operator {
		return p.details[j.detail].packed.appendRanges(ranges, i)
	}
	split := p.split(t, p.copyOf(j, &w.copy))
	split.At(i, &w.piece)
	remote := t.data.Traits().Ranges
	if w.piece.Run == 0 || remote == nil {
		return ranges
	}
	first := len(ranges)
	ranges = remote.AppendRanges(ranges, place, w.piece.Src, w.piece.Span())
	if t.readSize == backend.PieceSize {
		mergeAll(ranges[first:])
	}
	return ranges
}

// mergeAll has ranges fetched ahead, also those that one read could fetch.
func mergeAll(ranges []prefetch.Range) {
	for i := range ranges {
		ranges[i].IsDirect = false
	}
}

// frameEdge is as much as an operator usually has at each end of a frame, to say where its segments are.
const frameEdge = 16 << 10

// openPackedRemote is openPacked. It fetches the edges of each frame or, while there is room, all of one that is needed nearly whole.
func (p *Plan) openPackedRemote(ctx context.Context) error {
	if p.packed == 0 {
		return nil
	}
	room := roundBytes
	r := rounds{count: len(p.jobs), job: prefetch.Job{IsPreliminary: true}, appendRanges: func(ranges []prefetch.Range, i int) []prefetch.Range {
		if !p.placeOf(p.jobs[i]).Operator {
			return ranges
		}
		d := &p.details[p.jobs[i].detail]
		b := d.packed.block
		isNeededWhole := d.copy.Size() >= b.array.Size()/4*3 && b.Size <= room
		if !isNeededWhole && b.Size > 2*frameEdge {
			return b.appendRanges(b.appendRanges(ranges, 0, frameEdge), b.Size-frameEdge, b.Size)
		}
		room -= b.Size
		return b.appendRanges(ranges, 0, b.Size)
	}}
	return r.run(func(first, end int) error { return p.openJobs(ctx, p.jobs[first:end], prefetch.InFlight) })
}

// appendRanges appends those of the frame's bytes from start up to end.
func (b *Block) appendRanges(ranges []prefetch.Range, start, end int) []prefetch.Range {
	remote := b.Traits().Ranges
	if remote == nil || start >= end || b.Location < 0 {
		return ranges
	}
	first := len(ranges)
	ranges = remote.AppendRanges(ranges, b.Place, start, end-start)
	mergeAll(ranges[first:])
	return ranges
}

// appendRanges appends those of share i.
func (k *packedJob) appendRanges(ranges []prefetch.Range, i int) []prefetch.Range {
	s := k.shares[i]
	isPartlyUsed := s.to-s.from < s.end-s.start
	if isPartlyUsed && k.block.step.HasSegment(catalog.SegmentKey{Block: k.block.Place, Start: s.start, End: s.end}) {
		return ranges
	}
	return k.block.appendRanges(ranges, s.stored.start, s.stored.end)
}

// storedSize returns about how much of the frame the job needs.
func (k *packedJob) storedSize() (bytes int) {
	for _, s := range k.shares {
		bytes += s.stored.end - s.stored.start
	}
	return min(bytes, k.block.Size)
}

// usualRatio is the most that a frame is believed to shrink its cells, unless it is looked into.
const usualRatio = 32

// checkRemote is Check's look at each block, side by side.
func checkRemote(ctx context.Context, r *Request, blocks []int) error {
	return parallel.Do(len(blocks), prefetch.InFlight, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			b := BlockOf(r.Variable, blocks[i])
			check := b.Check
			if b.Traits().Checked || b.array.Size()/usualRatio <= b.Size {
				check = b.CheckStored
			}
			if err := check(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}
