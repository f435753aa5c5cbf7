package plan

import (
	"cmp"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

const (
	// To save a call, up to one in gapsPerRead of its bytes are read and thrown away.
	gapsPerRead = 32
	// maxGap is that for a read of one piece.
	maxGap = backend.PieceSize / gapsPerRead
	// A block is fetched together with its neighbours if so many of it fit into one read.
	smallBlocksPerRead = 8
)

// task is some reads, each of which one core makes at a time: those of one job,
// or else the one read that has the whole blocks of several.
type task struct {
	first, jobs int // in the order of reading
	end         int // reads in this task and all before it
	data        backend.Data
	readSize    int
	packed      *packedJob
	// lent has the block, if the target's device can reach it.
	lent device.Memory
}

// job returns job i in the order of reading.
func (p *Plan) job(i int) *job {
	if len(p.order) > 0 {
		i = int(p.order[i])
	}
	return &p.jobs[i]
}

// split cuts the job of a task into its reads.
func (p *Plan) split(t *task) strided.Split {
	j := p.job(t.first)
	if t.lent.Size() > 0 {
		return j.copy.Split(j.place.Size+j.copy.Span(), j.place.Size)
	}
	return j.copy.Split(p.gets[j.get].wholeElements(t.readSize), t.readSize/gapsPerRead)
}

// sortByPlace has the blocks of one step read writer by writer, as they lie. A writer's blocks of several
// variables then come in one read, and each file is opened once: 40 variables of 4096 writers take a fortieth of the reads.
func (p *Plan) sortByPlace() {
	if p.overlaps || len(p.packed) > 0 || p.gets[0].step != p.gets[len(p.gets)-1].step {
		return
	}
	isSorted, writers := true, int32(0)
	for i := range p.jobs {
		isSorted = isSorted && (i == 0 || comparePlaces(&p.jobs[i-1], &p.jobs[i]) <= 0)
		writers = max(writers, p.jobs[i].place.Writer+1)
	}
	if isSorted {
		return
	}
	p.order = slices.Grow(p.order, len(p.jobs))[:len(p.jobs)]
	if int(writers) <= len(p.jobs) {
		p.orderByWriter(writers) // after which the sort mostly finds nothing to do
	} else {
		for i := range p.order {
			p.order[i] = int32(i)
		}
	}
	byPlace := func(a, b int32) int { return cmp.Or(comparePlaces(&p.jobs[a], &p.jobs[b]), cmp.Compare(a, b)) }
	slices.SortFunc(p.order, byPlace)
}

func comparePlaces(a, b *job) int {
	switch {
	case a.place.Part != b.place.Part:
		return int(a.place.Part - b.place.Part)
	case a.place.Writer != b.place.Writer:
		return int(a.place.Writer - b.place.Writer)
	}
	return a.place.Location - b.place.Location
}

// orderByWriter is a counting sort.
func (p *Plan) orderByWriter(writers int32) {
	next := make([]int32, writers+1)
	for i := range p.jobs {
		next[p.jobs[i].place.Writer+1]++
	}
	for writer := range writers {
		next[writer+1] += next[writer]
	}
	for i := range p.jobs {
		writer := p.jobs[i].place.Writer
		p.order[next[writer]] = int32(i)
		next[writer]++
	}
}

// makeTasks returns the number of reads, and what they cost in bytes.
func (p *Plan) makeTasks() (reads, bytes int) {
	var (
		step   *catalog.Step
		part   int32
		data   backend.Data
		traits backend.DataTraits
	)
	packed := p.packed
	for i := 0; i < len(p.jobs); {
		j := p.job(i)
		g := &p.gets[j.get]
		if g.step != step || j.place.Part != part {
			if step != nil {
				bytes += smallRead // going to another step costs as much
			}
			step = g.step
			part = j.place.Part
			data = step.Data(part)
			traits = data.Traits()
		}
		t := task{first: i, jobs: 1, data: data, readSize: traits.ReadSize()}
		if traits.Neighbours != nil {
			t.jobs = p.neighbours(i, t.readSize)
		}
		switch {
		case j.place.Operator:
			t.packed = packed[0]
			packed = packed[1:]
			reads += len(t.packed.shares)
			bytes += t.packed.cost()
		case t.jobs > 1:
			reads++
			bytes += p.span(&t)
		default:
			t.lent = g.borrowOnDevice(traits.Shortcuts, j)
			split := p.split(&t)
			reads += split.Len()
			bytes += min(j.copy.Span(), split.Len()*t.readSize)
		}
		t.end = reads
		p.tasks = append(p.tasks, t)
		i += t.jobs
	}
	return reads, bytes
}

// span returns the bytes from the start of a task's first block to the end of its last.
func (p *Plan) span(t *task) int {
	last := &p.job(t.first + t.jobs - 1).place
	return last.Location + last.Size - p.job(t.first).place.Location
}

// isSmall reports whether a job loses little if all of its block is fetched to the host.
func (p *Plan) isSmall(j *job, readSize int) bool {
	size := j.place.Size
	return size <= readSize/smallBlocksPerRead && !j.place.Operator &&
		(size <= readSize/gapsPerRead || size <= 2*j.copy.Span()) && p.gets[j.get].target.Driver() == nil
}

// neighbours returns how many jobs, from the given one on, have small blocks that one read can fetch. It is at least 1.
func (p *Plan) neighbours(first, readSize int) int {
	head := p.job(first)
	if !p.isSmall(head, readSize) {
		return 1
	}
	step := p.gets[head.get].step
	end := head.place.Location + head.place.Size
	for i := first + 1; i < len(p.jobs); i++ {
		j := p.job(i)
		gap := j.place.Location - end
		end += gap + j.place.Size
		isNear := gap >= 0 && gap <= readSize/gapsPerRead && end-head.place.Location <= readSize
		isSameData := j.place.Writer == head.place.Writer && j.place.Part == head.place.Part && p.gets[j.get].step == step
		if !isNear || !isSameData || !p.isSmall(j, readSize) {
			return i - first
		}
	}
	return len(p.jobs) - first
}

// borrowOnDevice returns a job's block if the target's device can reach it where it is, or else no memory.
func (g *get) borrowOnDevice(shortcuts backend.Shortcuts, j *job) device.Memory {
	if g.target.Driver() == nil || g.codec != nil || shortcuts == nil {
		return device.Memory{}
	}
	memory, ok := shortcuts.OnDevice(j.place, g.target.Driver(), j.copy.Size())
	if !ok {
		return device.Memory{}
	}
	return memory
}
