// Package plan is the way out: it turns selections into reads, saying which blocks,
// which of their bytes, and where in the caller's memory they go, and runs them on all cores.
package plan

import (
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// Plan is a batch of reads. The zero Plan is empty, and a Plan that is used
// again allocates nothing.
type Plan struct {
	gets    []get
	jobs    []job
	details []detail
	axes    []strided.Axis // of all details
	packed  int            // how many of them have an operator
	chains  []chain

	cover     cover // of the request being added
	spareJobs []job
	tasks     []task
	worker    worker
}

// get is what the jobs of one request share.
type get struct {
	step   *catalog.Step
	name   string
	target device.Memory
	codec  *transcode.Codec
	order  transcode.Order
	many   *manyBlocks // for the jobs that have no detail
}

// wholeElements rounds down a number of bytes that are to be decoded.
func (g *get) wholeElements(size int) int {
	if g.codec == nil {
		return size
	}
	return size - size%g.codec.Stored
}

// isPlain reports whether stored bytes can be copied to the target as they are.
func (g *get) isPlain() bool { return g.codec == nil && g.target.Driver() == nil }

// job reads from one block. The jobs of a request for many have no detail: whichever
// core reads one works it out then, so 100,000 blocks take 1 MiB to plan instead of 9.
type job struct{ get, block, detail int32 }

const noDetail = -1

// detail is where a job's bytes are, and go. With a codec, they are laid out as if the target held stored elements.
type detail struct {
	place  model.Place
	copy   strided.Copy
	packed *packedJob // nil without an operator
}

func (p *Plan) placeOf(j job) model.Place {
	if j.detail != noDetail {
		return p.details[j.detail].place
	}
	return p.gets[j.get].many.Variable.Place(int(j.block))
}

func (p *Plan) copyOf(j job, b *copyBuffer) *strided.Copy {
	if j.detail != noDetail {
		return &p.details[j.detail].copy
	}
	return p.gets[j.get].many.copyOf(int(j.block), b)
}

func (p *Plan) describe(j job, err error) error {
	if err == nil {
		return nil
	}
	g := &p.gets[j.get]
	return fmt.Errorf("step %d, variable %q, block %d: %w", g.step.Number, g.name, j.block, err)
}

// Len returns the number of requests that have something to read.
func (p *Plan) Len() int { return len(p.gets) }

// Truncate takes back the requests that were added since Len returned n.
func (p *Plan) Truncate(n int) {
	for len(p.jobs) > 0 && int(p.jobs[len(p.jobs)-1].get) >= n {
		p.jobs = p.jobs[:len(p.jobs)-1]
	}
	p.chains = slices.DeleteFunc(p.chains, func(c chain) bool { return c.firstJob >= len(p.jobs) })
	clear(p.gets[n:])
	p.gets = p.gets[:n]
}

// Reset drops the planned reads and lets go of the caller's memory.
func (p *Plan) Reset() {
	clear(p.gets)
	clear(p.tasks)
	if p.packed > 0 {
		clear(p.details)
	}
	p.gets = p.gets[:0]
	p.jobs = p.jobs[:0]
	p.details = p.details[:0]
	p.tasks = p.tasks[:0]
	p.axes = p.axes[:0]
	p.packed = 0
	p.chains = p.chains[:0]
}

// Add plans a request. What needs no reading, values and fill, goes to the
// target at once. After an error the plan is as it was.
func (p *Plan) Add(r *Request) error {
	if block, ok := r.wholeBlock(); ok {
		place := r.Variable.Place(block)
		d := p.addJob(p.addGet(r), r.Variable.Number(block))
		d.place = place
		d.copy.Run = place.Size
		return nil
	}
	holes, err := p.cover.admit(r)
	if err != nil {
		return err
	}
	cells := selection.Box{Count: r.Count}.Size()
	if err := r.Order.Check(cells); err != nil {
		return err
	}
	for _, hole := range holes {
		cells -= hole.Size()
		if r.Fill == nil {
			continue
		}
		if err := r.fill(hole, r.Fill); err != nil {
			return err
		}
	}
	if r.Variable.Kind.IsValue() {
		return p.placeValues(r)
	}
	if len(p.cover.blocks) > 0 {
		p.addJobs(r)
	}
	if p.cover.cells > cells {
		p.addChains(r)
	}
	return nil
}

func (p *Plan) addGet(r *Request) int32 {
	p.gets = append(p.gets, get{}) // a literal would be built elsewhere and copied
	g := &p.gets[len(p.gets)-1]
	g.step = r.Variable.Step
	g.name = r.Variable.Name
	g.target = r.Target
	g.codec = r.decoder()
	g.order = r.Order
	return int32(len(p.gets) - 1)
}

// addJob returns the zero detail of a new job. Its block is the number that an error gives.
func (p *Plan) addJob(get int32, block int) *detail {
	p.jobs = append(p.jobs, job{get: get, block: int32(block), detail: int32(len(p.details))})
	p.details = append(p.details, detail{})
	return &p.details[len(p.details)-1]
}

func (p *Plan) addJobs(r *Request) {
	get, blocks := p.addGet(r), p.cover.blocks
	if len(blocks) >= manyJobs && r.Variable.IsShared() {
		p.gets[get].many = newManyBlocks(r, blocks[len(blocks)/2])
		if cap(p.jobs)-len(p.jobs) < len(blocks) {
			p.jobs = slices.Grow(p.jobs, len(p.jobs)+len(blocks)) // append grows a long slice only by a quarter
		}
	}
	isLazy := p.gets[get].many != nil
	for _, block := range blocks {
		if isLazy && (!r.Variable.HasOperator() || !r.Variable.Place(block).Operator) {
			p.jobs = append(p.jobs, job{get: get, block: int32(block), detail: noDetail})
			continue
		}
		if cap(p.axes)-len(p.axes) < len(r.Count) {
			p.axes = make([]strided.Axis, 0, 2*cap(p.axes)+selection.MaxDims)
		}
		part, _ := p.cover.part.of(r, block)
		d := p.addJob(get, r.Variable.Number(block))
		d.place = r.Variable.Place(block)
		d.copy = r.layOut(part, r.Variable.Boxes.At(block), r.storedSize(), p.axes[len(p.axes):])
		p.axes = p.axes[:len(p.axes)+len(d.copy.Axes)]
		if d.place.Operator {
			d.packed = &packedJob{block: BlockOf(r.Variable, block), elementSize: r.storedSize()}
			p.packed++
		}
	}
}

// placeValues copies the values of a request, which are part of the metadata, to its target.
func (p *Plan) placeValues(r *Request) error {
	for _, block := range p.cover.blocks {
		value := r.Variable.Value(block)
		if r.Codec != nil {
			stored := value
			value = make([]byte, r.Codec.Memory)
			if err := r.Codec.Decode(value, stored); err != nil {
				return err
			}
		}
		part, _ := p.cover.part.of(r, block)
		if err := r.fill(part, value); err != nil {
			return err
		}
	}
	return nil
}
