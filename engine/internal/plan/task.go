package plan

import (
	"cmp"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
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
	first, jobs int
	end         int // reads in this task and all before it
	data        backend.Data
	readSize    int
	span        int // from the start of the first of several blocks to the end of the last
	// hasManyRequests is set for one job that takes several reads from a store.
	hasManyRequests bool
	// lent has the block, if the target's device can reach it.
	lent device.Memory
}

// split cuts the copy of a task's job into its reads.
func (p *Plan) split(t *task, c *strided.Copy) strided.Split {
	if t.lent.Size() > 0 {
		return c.Split(t.lent.Size()+c.Span(), t.lent.Size())
	}
	return c.Split(p.gets[p.jobs[t.first].get].wholeElements(t.readSize), t.readSize/gapsPerRead)
}

// sortByPlace has the blocks of one step read writer by writer, as they lie. A writer's blocks of several
// variables then come in one read, and each file is opened once: 40 variables of 4096 writers take a fortieth of the reads.
func (p *Plan) sortByPlace() {
	if len(p.chains) > 0 || p.gets[0].step != p.gets[len(p.gets)-1].step || p.isSorted() {
		return
	}
	p.sortByWriter()
	if !p.isSorted() {
		slices.SortFunc(p.jobs, func(a, b job) int { return cmp.Or(comparePlaces(p.placeOf(a), p.placeOf(b)), int(a.get-b.get)) })
	}
}

// isSorted looks up each place once, where slices.IsSortedFunc would twice.
func (p *Plan) isSorted() bool {
	before := p.placeOf(p.jobs[0])
	for _, j := range p.jobs[1:] {
		place := p.placeOf(j)
		if comparePlaces(before, place) > 0 {
			return false
		}
		before = place
	}
	return true
}

func comparePlaces(x, y model.Place) int {
	switch {
	case x.Part != y.Part:
		return int(x.Part - y.Part)
	case x.Writer != y.Writer:
		return int(x.Writer - y.Writer)
	}
	return x.Location - y.Location
}

// sortByWriter is a counting sort, if there are enough jobs for that to pay.
func (p *Plan) sortByWriter() {
	next := make([]int32, 1, min(len(p.jobs), 1024))
	for _, j := range p.jobs {
		writer := int(p.placeOf(j).Writer)
		if writer >= len(p.jobs) {
			return
		}
		next = append(next, make([]int32, max(writer+2-len(next), 0))...)
		next[writer+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	sorted := slices.Grow(p.spareJobs[:0], len(p.jobs))[:len(p.jobs)]
	for _, j := range p.jobs {
		writer := p.placeOf(j).Writer
		sorted[next[writer]] = j
		next[writer]++
	}
	p.jobs, p.spareJobs = sorted, p.jobs
}

// makeTasks returns the number of reads, and what they cost in bytes.
func (p *Plan) makeTasks() (reads, bytes int) {
	var (
		step   *catalog.Step
		part   int32
		data   backend.Data
		traits backend.DataTraits
		chains = chainCursor(p.chains)
	)
	for i := 0; i < len(p.jobs); {
		j := p.jobs[i]
		g, place := &p.gets[j.get], p.placeOf(j)
		if g.step != step || place.Part != part {
			if step != nil {
				bytes += smallRead // going to another step costs as much
			}
			step = g.step
			part = place.Part
			data = step.Data(part)
			traits = data.Traits()
		}
		t := task{first: i, jobs: 1, data: data, readSize: traits.ReadSize()}
		if traits.Neighbours != nil {
			end := len(p.jobs)
			if c, isChained := chains.at(i); isChained && i > c.firstJob {
				end = c.endJob // so that the next task is free to run beside this chain
			}
			p.addNeighbours(&t, end)
		}
		switch {
		case place.Operator:
			reads += len(p.details[j.detail].packed.shares)
			bytes += p.details[j.detail].packed.cost()
		case t.jobs > 1:
			reads++
			bytes += t.span
		default:
			c := p.copyOf(j, &p.worker.copy)
			t.lent = g.borrowOnDevice(traits.Shortcuts, place, c)
			split := p.split(&t, c)
			t.hasManyRequests = split.Len() > 1 && traits.RequestSize > 0
			reads += split.Len()
			bytes += min(c.Span(), split.Len()*t.readSize)
		}
		t.end = reads
		p.tasks = append(p.tasks, t)
		i += t.jobs
	}
	return reads, bytes
}

// isSmall reports whether a job loses little if all of its block is fetched to the host.
func (p *Plan) isSmall(j job, place *model.Place, readSize int) bool {
	if place.Size > readSize/smallBlocksPerRead || place.Operator || p.gets[j.get].target.Driver() != nil {
		return false
	}
	return place.Size <= readSize/gapsPerRead || place.Size <= 2*p.copyOf(j, &p.worker.copy).Span()
}

// addNeighbours adds to a task of one job those behind it and before end, if one read can fetch all their blocks.
func (p *Plan) addNeighbours(t *task, end int) {
	head := p.jobs[t.first]
	first, step := p.placeOf(head), p.gets[head.get].step
	if !p.isSmall(head, &first, t.readSize) {
		return
	}
	t.span = first.Size
	for _, j := range p.jobs[t.first+1 : end] {
		place := p.placeOf(j)
		gap := place.Location - first.Location - t.span
		isNear := gap >= 0 && gap <= t.readSize/gapsPerRead && place.Size <= t.readSize-t.span-gap
		isSameData := place.Writer == first.Writer && place.Part == first.Part && p.gets[j.get].step == step
		if !isNear || !isSameData || !p.isSmall(j, &place, t.readSize) {
			return
		}
		t.span += gap + place.Size
		t.jobs++
	}
}

// borrowOnDevice returns a block if the target's device can reach it where it is, or else no memory.
func (g *get) borrowOnDevice(shortcuts backend.Shortcuts, place model.Place, c *strided.Copy) device.Memory {
	if g.target.Driver() == nil || g.codec != nil || shortcuts == nil {
		return device.Memory{}
	}
	memory, ok := shortcuts.OnDevice(place, g.target.Driver(), c.Size())
	if !ok {
		return device.Memory{}
	}
	return memory
}
