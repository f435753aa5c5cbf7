// Package plan turns selections into reads: which blocks, which of their
// bytes, and where in the caller's memory they go.
package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// maxGap is the most bytes that are read and thrown away to save a call.
const maxGap = 8 << 10

// Request is a checked selection of one variable in one step.
type Request struct {
	Step     backend.Step
	Number   int // of the step
	Variable *backend.Variable
	// Blocks are those that may supply cells, the first of which has the number FirstBlock.
	Blocks     []backend.Block
	FirstBlock int
	Index      *Index // of all the variable's blocks, or nil
	// Box is in the blocks' coordinates. Every Stride-th cell of it is taken,
	// which makes an array of shape Count.
	Box           selection.Box
	Stride, Count []int
	// Order, if not nil, has for each axis of the target the axis of the cells that it is.
	Order []int
	// Target is an array of shape Within.Count, in which the cells start at
	// Within.Start. If Within has no axes, Target has just the cells.
	Target device.Memory
	Within selection.Box
	// Fill is the element for cells that no block has. Without it they are an error.
	Fill []byte
	// Bools is set if Target holds Go bools, which no byte above 1 may reach.
	Bools bool
	// Codec, if not nil, turns stored elements into the target's, which are where Place says.
	Codec *transcode.Codec
	Place transcode.Order
}

// ElementSize returns the bytes of one of the target's elements.
func (r *Request) ElementSize() int {
	if r.Codec != nil {
		return r.Codec.Memory
	}
	return r.Variable.ElementSize()
}

func (r *Request) storedSize() int {
	if r.Codec != nil {
		return r.Codec.Stored
	}
	return r.Variable.ElementSize()
}

// element returns a value or fill as the target takes it.
func (r *Request) element(stored []byte) []byte {
	if r.Bools && stored[0] > 1 {
		return []byte{1}
	}
	return stored
}

// Plan is a batch of reads. The zero Plan is empty, and a Plan that is used
// again allocates nothing.
type Plan struct {
	jobs   []job
	axes   []strided.Axis // of all jobs
	pieces int
	bytes  int
	// ordered is set if blocks overlap, so that the later must be read last.
	ordered bool
	// packed is set if a job may have an operator.
	packed bool
	worker worker

	parts  []part // of the request being added
	coords []int  // of its parts
}

// job reads from one block.
type job struct {
	step   backend.Step
	block  backend.Block
	split  strided.Split
	target device.Memory
	// lent has the block, if the target's device can reach it.
	lent  device.Memory
	bools bool
	codec *transcode.Codec
	order transcode.Order
	// packed is nil unless the block went through an operator. The job then has no pieces until Run.
	packed *packed
	end    int // pieces in this job and all before it

	name               string
	number, blockIndex int
}

func (j *job) describe(err error) error {
	return fmt.Errorf("step %d, variable %q, block %d: %w", j.number, j.name, j.blockIndex, err)
}

// part is what one block has of a selection, in the coordinates of the result.
type part struct {
	box   selection.Box
	block int
}

// Len returns the number of blocks to read.
func (p *Plan) Len() int { return len(p.jobs) }

// Truncate takes back the reads that were added since Len returned n.
func (p *Plan) Truncate(n int) {
	clear(p.jobs[n:])
	if p.jobs, p.pieces = p.jobs[:n], 0; n > 0 {
		p.pieces = p.jobs[n-1].end
	}
}

// Add plans a request. What needs no reading, values and fill, goes to the
// target at once. After an error the plan is as it was.
func (p *Plan) Add(r *Request) error {
	if r.isWholeBlock() { // as most are, and then there is no geometry to work out
		p.queue(r, 0, &strided.Copy{Run: r.Blocks[0].Size}, r.Variable.ElementSize())
		return nil
	}
	holes, err := p.admit(r)
	if err != nil {
		return err
	}
	size, covered := r.storedSize(), selection.Box{Count: r.Count}.Size()
	if err := r.Place.Check(covered); err != nil {
		return err
	}
	for _, hole := range holes {
		covered -= hole.Size()
		if err := r.fill(hole); err != nil {
			return err
		}
	}
	for _, part := range p.parts {
		covered -= part.box.Size()
		if err := p.addJob(r, part, size); err != nil { // only for a value, which makes no job
			return err
		}
	}
	p.ordered = p.ordered || covered != 0
	return nil
}

// isWholeBlock reports whether the target is to have the very bytes of the only block.
func (r *Request) isWholeBlock() bool {
	if len(r.Blocks) != 1 || r.Stride != nil || r.Order != nil || r.Codec != nil || len(r.Within.Count) > 0 {
		return false
	}
	b := &r.Blocks[0]
	return b.Size > 0 && b.Location >= 0 && !b.Operator && slices.Equal(b.Box.Count, r.Box.Count) && slices.Equal(b.Box.Start, r.Box.Start)
}

func (r *Request) fill(hole selection.Box) error {
	c := r.layOut(hole, r.ElementSize(), nil, nil)
	if r.Place != nil {
		return r.fillReordered(c)
	}
	return place(r.Target, r.element(r.Fill), &c)
}

// admit is cover that refuses what cannot be read.
func (p *Plan) admit(r *Request) (holes []selection.Box, err error) {
	if holes = p.cover(r); len(holes) > 0 && r.Fill == nil {
		return nil, errs.New(errs.ErrUnwritten,
			"no block has some of the cells, first (%v) of those selected; pass engine.Fill to read around them", holes[0])
	}
	if r.Variable.Kind.IsValue() {
		return holes, nil
	}
	for _, part := range p.parts {
		if err := readable(&r.Blocks[part.block]); err != nil {
			return nil, err
		}
	}
	return holes, nil
}

// Check returns nil if Add would accept a request, and the blocks that it needs are stored.
func Check(ctx context.Context, r *Request) error {
	var p Plan
	_, err := p.admit(r)
	for i := 0; err == nil && i < len(p.parts) && !r.Variable.Kind.IsValue(); i++ {
		if block := &r.Blocks[p.parts[i].block]; block.Operator {
			_, err = open(ctx, r.Step, block, r.array(block))
		} else {
			err = r.Step.Stored(block)
		}
	}
	return err
}

// Strings performs a request for string values, with out as its target.
func Strings(r *Request, out []string) error {
	var p Plan
	holes, err := p.admit(r)
	if err != nil {
		return err
	}
	for _, hole := range holes {
		cells := r.layOut(hole, 1, nil, nil)
		for i := range hole.Size() { // values have at most one axis
			out[cells.Dst+i] = string(r.Fill)
		}
	}
	for _, part := range p.parts {
		out[r.layOut(part.box, 1, nil, nil).Dst] = string(r.Blocks[part.block].Value)
	}
	return nil
}

// readable returns nil if the block has data.
func readable(block *backend.Block) error {
	if block.Location < 0 {
		return errs.Unsupported("the variable is derived, and its data was not stored")
	}
	return nil
}

func (p *Plan) addJob(r *Request, part part, size int) error {
	block := &r.Blocks[part.block]
	if cap(p.axes)-len(p.axes) < len(r.Count) {
		p.axes = make([]strided.Axis, 0, 2*cap(p.axes)+selection.MaxDims)
	}
	c := r.layOut(part.box, size, block, p.axes[len(p.axes):])
	if r.Variable.Kind.IsValue() {
		return place(r.Target, r.element(block.Value), &c)
	}
	p.axes = p.axes[:len(p.axes)+len(c.Axes)]
	p.queue(r, part.block, &c, size)
	return nil
}

// queue adds the job of a copy from one of a request's blocks, whose elements have the given size.
func (p *Plan) queue(r *Request, index int, c *strided.Copy, size int) {
	block := &r.Blocks[index]
	limit := backend.PieceSize
	if r.Codec != nil {
		limit -= limit % size // so that pieces have whole elements
	}
	if last := len(p.jobs) - 1; last >= 0 && p.jobs[last].number != r.Number {
		p.bytes += smallJob // going to another step costs as much
	}
	// Spare jobs are zero, and filling one in place saves a copy of its 400 bytes.
	p.jobs = slices.Grow(p.jobs, 1)[:len(p.jobs)+1]
	j := &p.jobs[len(p.jobs)-1]
	j.step, j.block, j.target, j.bools, j.codec, j.order = r.Step, *block, r.Target, r.Bools, r.Codec, r.Place
	j.name, j.number, j.blockIndex, j.end = r.Variable.Name, r.Number, r.FirstBlock+index, p.pieces
	if block.Operator {
		j.packed, p.packed = &packed{array: r.array(block), copy: *c, unit: size, limit: limit}, true
		p.bytes += min(block.Box.Size(), 1<<30) * min(size, 16) * decodeCost
		return
	}
	j.split = c.Split(limit, maxGap)
	if lender, ok := r.Step.(backend.DeviceLender); ok && r.Target.Driver() != nil && !r.Bools && r.Codec == nil {
		if m, ok := lender.OnDevice(block, r.Target.Driver(), c.Size()); ok {
			j.lent, j.split = m, c.Split(block.Size+c.Span(), block.Size)
		}
	}
	p.pieces += j.split.Len()
	p.bytes += min(c.Span(), j.split.Len()*backend.PieceSize)
	j.end = p.pieces
}

// place performs a copy from one element.
func place(target device.Memory, element []byte, c *strided.Copy) error {
	if target.Driver() == nil {
		c.Do(target.Bytes(), element)
		return nil
	}
	onDevice := strided.Copy{Src: c.Src, Dst: c.Dst, Run: c.Run, Axes: slices.Clone(c.Axes)}
	return pinned.With(target.Driver(), func(slot *pinned.Slot) error { return slot.Deliver(target, element, onDevice) })
}
