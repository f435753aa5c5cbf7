package plan

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
)

const (
	// bytesPerThread is the least work that pays for waking another core.
	bytesPerThread = 256 << 10
	// smallJob is the size below which blocks are best read in order, which
	// lets a source fetch many of them at once.
	smallJob = 16 << 10
	// decodeCost is about how many bytes can be read in the time that one is decompressed.
	decodeCost = 4
)

// Pace says how many reads may be under way at once.
type Pace struct {
	Threads int
	// Remote is set if reads wait for the network.
	Remote bool
	Cache  *Cache
}

// inFlight is how many reads overlap when each waits for the network.
const inFlight = 8

// Run does the reads, and empties the plan.
func (p *Plan) Run(ctx context.Context, pace Pace) error {
	defer p.Reset()
	if len(p.jobs) == 0 {
		return nil
	}
	if step, ok := p.jobs[0].step.(backend.Transient); ok { // a stream has only one step open
		if err := step.Hold(); err != nil {
			return p.jobs[0].describe(err)
		}
		defer step.Unhold()
	}
	threads := min(pace.Threads, p.bytes/bytesPerThread)
	switch {
	case pace.Remote:
		threads = inFlight
	case p.bytes < (len(p.jobs)-1)*smallJob:
		threads = 1
	}
	if p.packed {
		if err := p.openPacked(ctx, threads); err != nil {
			return err
		}
	}
	if threads = min(threads, p.pieces); threads > 1 && !p.ordered {
		// Damage is confirmed in order. That names the first, and does not blame
		// the file when two deferred Gets were given the same memory.
		if err := p.runParallel(ctx, threads, pace); !errors.Is(err, errs.ErrDamaged) {
			return err
		}
	}
	p.worker.job, p.worker.scratch, p.worker.threads, p.worker.cache = 0, backend.NewScratch(), pace.Threads, pace.Cache
	defer p.worker.scratch.Free()
	for i := range p.pieces {
		if err := p.worker.read(ctx, p.jobs, i); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) runParallel(ctx context.Context, threads int, pace Pace) error {
	return parallel.Do(p.pieces, threads, func(tasks *parallel.Tasks) error {
		w := worker{scratch: backend.NewScratch(), threads: max(pace.Threads/threads, 1), cache: pace.Cache}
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
	p.pieces, p.bytes, p.ordered, p.packed = 0, 0, false, false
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

	// For blocks with an operator:
	threads int // that one segment may take
	cache   *Cache
	// segments is the source of the piece, from skew on.
	segments []byte
	skew     int
}

func (w *worker) read(ctx context.Context, jobs []job, i int) error {
	for i >= jobs[w.job].end {
		w.job++
	}
	j, piece := &jobs[w.job], &w.piece
	if w.job > 0 {
		i -= jobs[w.job-1].end
	}
	err := ctx.Err()
	switch {
	case err != nil:
	case j.packed != nil:
		err = w.unpack(ctx, j, i)
	default:
		if j.split.At(i, piece); piece.Run > 0 {
			err = w.deliver(ctx, j)
		}
	}
	if err != nil {
		return j.describe(err)
	}
	return nil
}

// deliver takes w.piece to the target.
func (w *worker) deliver(ctx context.Context, j *job) error {
	switch {
	case j.codec != nil:
		return w.decode(ctx, j)
	case j.target.Driver() == nil:
		return w.toHost(ctx, j)
	}
	return pinned.With(j.target.Driver(), func(slot *pinned.Slot) error { return w.toDevice(ctx, j, slot) })
}

func (w *worker) toHost(ctx context.Context, j *job) error {
	piece, target := &w.piece, j.target.Bytes()
	var direct []byte
	if len(piece.Axes) == 0 && !j.bools {
		direct = target[piece.Dst:][:piece.Run]
	}
	bytes, err := w.fetch(ctx, j, direct, w.scratch)
	if err != nil {
		return err
	}
	if j.bools {
		bytes = w.scratch[:copy(w.scratch[:], bytes)]
		MakeBools(bytes)
	}
	switch {
	case direct != nil && &bytes[0] == &direct[0]:
	case direct != nil && len(target) >= strided.StreamedSize:
		kernel.StreamRows(kernel.Rows{Data: direct}, kernel.Rows{Data: bytes}, 1, len(bytes))
	default:
		piece.Src = 0
		piece.Do(target, bytes)
	}
	return nil
}

// toDevice reads into pinned memory, so that only checked bytes reach the device.
func (w *worker) toDevice(ctx context.Context, j *job, slot *pinned.Slot) error {
	if j.lent.Size() > 0 {
		return slot.Move(j.target, j.lent, w.piece)
	}
	bytes, err := w.fetch(ctx, j, nil, slot.Scratch)
	if err != nil {
		return err
	}
	w.piece.Src = 0
	return slot.Deliver(j.target, bytes, w.piece)
}

// fetch returns the source of w.piece. If that comes without its gaps, the piece is changed to match.
func (w *worker) fetch(ctx context.Context, j *job, direct []byte, scratch *backend.Scratch) ([]byte, error) {
	piece := &w.piece
	if j.packed != nil {
		return w.segments[w.skew+piece.Src:][:piece.Span()], nil
	}
	if gatherer, ok := j.step.(backend.Gatherer); ok && piece.Size() < piece.Span() {
		packed := scratch[:piece.Size()]
		if done, err := gatherer.Gather(ctx, &j.block, *piece, packed); done || err != nil {
			for i, size := 0, piece.Run; i < len(piece.Axes); i++ {
				piece.Axes[i].Src, size = size, size*piece.Axes[i].Count
			}
			return packed, err
		}
	}
	return j.step.Read(ctx, &j.block, backend.Stretch{Offset: piece.Src, Size: piece.Span(), Target: direct, Scratch: scratch})
}
