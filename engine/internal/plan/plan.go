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
	gets []get
	jobs []job
	// packed has the jobs whose blocks went through an operator.
	packed []*packedJob
	axes   []strided.Axis // of all jobs
	// overlaps is set if blocks do, so that the later must be read last.
	overlaps bool

	cover cover // of the request being added
	// order has the jobs in the order of reading, unless that is the order of adding.
	order  []int32
	tasks  []task
	worker worker
}

// get is what the jobs of one request share.
type get struct {
	step   *catalog.Step
	name   string
	target device.Memory
	codec  *transcode.Codec
	order  transcode.Order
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

// job reads from one block. With a codec, it is laid out as if the target held stored elements.
type job struct {
	place model.Place
	copy  strided.Copy
	get   int32
	block int32
}

func (p *Plan) describe(j *job, err error) error {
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
	p.packed = slices.DeleteFunc(p.packed, func(k *packedJob) bool { return k.job >= len(p.jobs) })
	clear(p.gets[n:])
	p.gets = p.gets[:n]
}

// Reset drops the planned reads and lets go of the caller's memory.
func (p *Plan) Reset() {
	clear(p.gets)
	clear(p.packed)
	clear(p.tasks)
	p.gets = p.gets[:0]
	p.jobs = p.jobs[:0]
	p.packed = p.packed[:0]
	p.order = p.order[:0]
	p.tasks = p.tasks[:0]
	p.axes = p.axes[:0]
	p.overlaps = false
}

// Add plans a request. What needs no reading, values and fill, goes to the
// target at once. After an error the plan is as it was.
func (p *Plan) Add(r *Request) error {
	if block, ok := r.wholeBlock(); ok {
		place := r.Variable.Place(block)
		p.jobs = append(p.jobs, job{place: place, copy: strided.Copy{Run: place.Size}, get: p.addGet(r), block: int32(block)})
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
		if err := r.fill(hole, r.Fill); err != nil {
			return err
		}
	}
	if r.Variable.Kind.IsValue() {
		return p.placeValues(r)
	}
	if len(p.cover.blocks) > 0 {
		p.overlaps = p.overlaps || p.cover.cells != cells
		p.addJobs(r)
	}
	return nil
}

func (p *Plan) addGet(r *Request) int32 {
	p.gets = append(p.gets, get{r.Variable.Step, r.Variable.Name, r.Target, r.decoder(), r.Order})
	return int32(len(p.gets) - 1)
}

func (p *Plan) addJobs(r *Request) {
	get, size := p.addGet(r), r.storedSize()
	p.jobs = slices.Grow(p.jobs, len(p.cover.blocks))
	var earlier []strided.Axis
	for i, block := range p.cover.blocks {
		if cap(p.axes)-len(p.axes) < len(r.Count) {
			p.axes = make([]strided.Axis, 0, 2*cap(p.axes)+selection.MaxDims)
		}
		c := r.layOut(p.cover.parts.At(i), r.Variable.Boxes.At(block), size, p.axes[len(p.axes):])
		if slices.Equal(c.Axes, earlier) { // as for most blocks of a decomposition
			c.Axes = earlier
		} else {
			p.axes = p.axes[:len(p.axes)+len(c.Axes)]
			earlier = c.Axes
		}
		place := r.Variable.Place(block)
		if place.Operator {
			p.packed = append(p.packed, &packedJob{job: len(p.jobs), block: BlockOf(r.Variable, block), elementSize: size})
		}
		p.jobs = append(p.jobs, job{place: place, copy: c, get: get, block: int32(block)})
	}
}

// placeValues copies the values of a request, which are part of the metadata, to its target.
func (p *Plan) placeValues(r *Request) error {
	for i, block := range p.cover.blocks {
		value := r.Variable.Value(block)
		if r.Codec != nil {
			stored := value
			value = make([]byte, r.Codec.Memory)
			if err := r.Codec.Decode(value, stored); err != nil {
				return err
			}
		}
		if err := r.fill(p.cover.parts.At(i), value); err != nil {
			return err
		}
	}
	return nil
}
