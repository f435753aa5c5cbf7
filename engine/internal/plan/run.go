package plan

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

const (
	// maxGap is the most bytes that are read and thrown away to save a call.
	maxGap = 8 << 10
	// bytesPerThread is the least work that pays for waking another core.
	bytesPerThread = 256 << 10
	// smallBlock is the size up to which a block is fetched together with its neighbours.
	smallBlock = 32 << 10
	// Reads of less than smallRead are best made in order, which lets a source read ahead.
	smallRead = 16 << 10
	// decodeCost is about how many bytes can be read in the time that one is decompressed.
	decodeCost = 4
	// inFlight is how many reads overlap when each waits for the network.
	inFlight = 8
)

// Pace says how many reads may be under way at once.
type Pace struct {
	Threads int
	// Remote is set if reads wait for the network.
	Remote bool
}

// task is some pieces, each of which one core reads at a time: those of one job,
// or else the one piece that has the whole blocks of several.
type task struct {
	job, jobs int
	end       int // pieces in this task and all before it
	data      backend.Data
	packed    *packedJob
	// lent has the block, if the target's device can reach it.
	lent device.Memory
}

// split cuts the job of a task into its pieces.
func (p *Plan) split(t *task) strided.Split {
	j := &p.jobs[t.job]
	if t.lent.Size() > 0 {
		return j.copy.Split(j.place.Size+j.copy.Span(), j.place.Size)
	}
	return j.copy.Split(p.gets[j.get].pieceSize(), maxGap)
}

// Run does the reads, and empties the plan.
func (p *Plan) Run(ctx context.Context, pace Pace) error {
	defer p.Reset()
	if len(p.jobs) == 0 {
		return nil
	}
	lifetime := p.gets[0].step.Data(0).Traits().Lifetime // only a stream has one, and only one step open
	if err := lifetime.Hold(); err != nil {
		return p.describe(&p.jobs[0], err)
	}
	defer lifetime.Unhold()
	if err := p.openPacked(ctx, pace); err != nil {
		return err
	}
	pieces, bytes := p.makeTasks()
	threads := min(pace.Threads, bytes/bytesPerThread)
	switch {
	case pace.Remote:
		threads = inFlight
	case bytes < (len(p.tasks)-1)*smallRead:
		threads = 1
	}
	threads = min(threads, pieces)
	if threads > 1 && !p.overlaps {
		// Damage is confirmed in order. That names the first, and does not blame
		// the file when two deferred Gets were given the same memory.
		if err := p.runParallel(ctx, pieces, threads, pace); !errors.Is(err, errs.ErrDamaged) {
			return err
		}
	}
	p.worker.start(p, pace.Threads)
	defer p.worker.stop()
	for i := range pieces {
		if err := p.worker.read(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) runParallel(ctx context.Context, pieces, threads int, pace Pace) error {
	return parallel.Do(pieces, threads, func(tasks *parallel.Tasks) error {
		var w worker
		w.start(p, max(pace.Threads/threads, 1))
		defer w.stop()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := w.read(ctx, i); err != nil {
				return err
			}
		}
		return nil
	})
}

// makeTasks returns the number of pieces, and what they cost in bytes read.
func (p *Plan) makeTasks() (pieces, bytes int) {
	packed := p.packed
	for i := 0; i < len(p.jobs); {
		j := &p.jobs[i]
		g := &p.gets[j.get]
		t := task{job: i, jobs: 1, data: g.step.Data(j.place.Part)}
		if i > 0 && p.gets[p.jobs[i-1].get].step != g.step {
			bytes += smallRead // going to another step costs as much
		}
		if p.isSmall(j) && i+1 < len(p.jobs) && t.data.Traits().Neighbours != nil {
			t.jobs = p.neighbours(i)
		}
		switch {
		case j.place.Operator:
			t.packed, packed = packed[0], packed[1:]
			pieces += len(t.packed.shares)
			bytes += t.packed.cost()
		case t.jobs > 1:
			last := &p.jobs[i+t.jobs-1].place
			pieces++
			bytes += last.Location + last.Size - j.place.Location
		default:
			t.lent = g.borrowOnDevice(t.data, j)
			split := p.split(&t)
			pieces += split.Len()
			bytes += min(j.copy.Span(), split.Len()*backend.PieceSize)
		}
		t.end = pieces
		p.tasks = append(p.tasks, t)
		i += t.jobs
	}
	return pieces, bytes
}

// isSmall reports whether a job loses little if all of its block is fetched to the host.
func (p *Plan) isSmall(j *job) bool {
	size := j.place.Size
	return size <= smallBlock && !j.place.Operator && (size <= maxGap || size <= 2*j.copy.Span()) && p.gets[j.get].target.Driver() == nil
}

// neighbours returns how many jobs, from the given small one on, have blocks that one read can fetch.
func (p *Plan) neighbours(first int) int {
	head := &p.jobs[first]
	step := p.gets[head.get].step
	end := head.place.Location + head.place.Size
	for i := first + 1; i < len(p.jobs); i++ {
		j := &p.jobs[i]
		gap := j.place.Location - end
		end += gap + j.place.Size
		isNear := gap >= 0 && gap <= maxGap && end-head.place.Location <= backend.PieceSize
		if !isNear || j.place.Writer != head.place.Writer || j.place.Part != head.place.Part || p.gets[j.get].step != step || !p.isSmall(j) {
			return i - first
		}
	}
	return len(p.jobs) - first
}

// borrowOnDevice returns a job's block if the target's device can reach it where it is, or else no memory.
func (g *get) borrowOnDevice(data backend.Data, j *job) device.Memory {
	if g.target.Driver() == nil || g.codec != nil || data.Traits().Shortcuts == nil {
		return device.Memory{}
	}
	memory, ok := data.Traits().Shortcuts.OnDevice(j.place, g.target.Driver(), j.copy.Size())
	if !ok {
		return device.Memory{}
	}
	return memory
}
