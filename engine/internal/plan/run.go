package plan

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/parallel"
	"github.com/paso/paso/internal/strided"
)

const (
	// bytesPerThread is the least work that pays for waking another core.
	bytesPerThread = 256 << 10
	// smallJob is the size below which blocks are best read in order, which
	// lets a source fetch many of them at once.
	smallJob = 16 << 10
)

// Run does the reads on up to the given number of threads, and empties the plan.
func (p *Plan) Run(ctx context.Context, threads int) error {
	defer p.Reset()
	if len(p.jobs) == 0 {
		return nil
	}
	threads = min(threads, p.bytes/bytesPerThread)
	if threads > 1 && !p.ordered && p.bytes >= (len(p.jobs)-1)*smallJob {
		// Damage is confirmed in order. That names the first, and does not blame
		// the file when two deferred Gets were given the same memory.
		if err := p.runParallel(ctx, threads); !errors.Is(err, errs.ErrDamaged) {
			return err
		}
	}
	p.worker.job, p.worker.scratch = 0, backend.NewScratch()
	defer p.worker.scratch.Free()
	for i := range p.pieces {
		if err := p.worker.read(ctx, p.jobs, i); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) runParallel(ctx context.Context, threads int) error {
	return parallel.Do(p.pieces, threads, func(tasks *parallel.Tasks) error {
		w := worker{scratch: backend.NewScratch()}
		defer w.scratch.Free()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := w.read(ctx, p.jobs, i); err != nil {
				return err
			}
		}
		return nil
	})
}

// Reset drops the planned reads and lets go of their memory.
func (p *Plan) Reset() {
	clear(p.jobs)
	p.jobs, p.axes = p.jobs[:0], p.axes[:0]
	p.pieces, p.bytes, p.ordered = 0, 0, false
}

// MakeBools turns stored bytes into valid Go bools.
func MakeBools(bytes []byte) {
	for i, b := range bytes {
		bytes[i] = min(b, 1)
	}
}

// worker reads pieces whose numbers rise.
type worker struct {
	job     int
	piece   strided.Copy
	scratch *backend.Scratch
}

func (w *worker) read(ctx context.Context, jobs []job, i int) error {
	for i >= jobs[w.job].end {
		w.job++
	}
	j, piece := &jobs[w.job], &w.piece
	if w.job > 0 {
		i -= jobs[w.job-1].end
	}
	if j.split.At(i, piece); piece.Run == 0 {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return j.describe(err)
	}
	want := backend.Stretch{Offset: piece.Src, Size: piece.Span(), Scratch: w.scratch}
	if len(piece.Axes) == 0 && !j.bools {
		want.Target = j.target[piece.Dst:][:piece.Run]
	}
	bytes, err := j.step.Read(ctx, &j.block, want)
	if err != nil {
		return j.describe(err)
	}
	if j.bools {
		bytes = w.scratch[:copy(w.scratch[:], bytes)]
		MakeBools(bytes)
	}
	if want.Target == nil || &bytes[0] != &want.Target[0] {
		piece.Src = 0
		piece.Do(j.target, bytes)
	}
	return nil
}
