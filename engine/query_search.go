package engine

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// searchBytes is how much of a block a search holds at a time.
const searchBytes = 4 << 20

// errEnough ends a search early.
var errEnough = errors.New("enough was found")

// search is one pass over the blocks that may have cells in an interval.
type search struct {
	ctx    context.Context
	engine *Engine
	handle *handle
	choice choice
	interval

	batch *batch
	words []uint64 // the cells of a slab, aligned for any type
}

// candidate is a block that statistics do not rule out.
type candidate struct {
	*plan.Request
	index int             // in Blocks
	shown []selection.Box // its cells that count, in the coordinates of the result
}

func (s *search) run(examine func(*candidate) error) error {
	s.batch = newBatch()
	defer s.batch.free()
	steps, err := s.engine.reader.chosenSteps(s.handle.info.Name, &s.choice)
	for i := 0; err == nil && i < steps.count; i++ {
		err = s.step(steps.at(i), examine)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (s *search) step(n int, examine func(*candidate) error) error {
	step, err := s.reach(n)
	if err != nil || !step.Has(s.handle.info.Name) {
		return err
	}
	r, c := s.engine.reader, s.choice
	if _, err := s.batch.decode(r, s.handle, n); err != nil {
		return err
	}
	last := c.block
	if stored := &s.batch.variable; stored.Kind == variable.LocalArray && !c.hasBlock {
		c.hasBlock, c.block, last = true, 0, len(stored.Blocks)-1
	}
	for ; c.block <= last; c.block++ {
		q, err := s.batch.locate(r, s.handle, &c, n)
		if err != nil {
			return err
		}
		for i, shown := range plan.Shown(q, func(i int) bool { return !s.rulesOut(q, &q.Blocks[i]) }) {
			if err := examine(&candidate{q, i, shown}); err != nil {
				return err
			}
		}
	}
	return nil
}

// reach returns step n, unless the caller's loop has meanwhile let it go or closed the engine.
func (s *search) reach(n int) (backend.Step, error) {
	if err := errors.Join(s.ctx.Err(), s.engine.reading("Find")); err != nil {
		return nil, err
	}
	return s.engine.reader.at(n)
}

// ours reports whether a block's min and max leave NaN out, as paso's do.
func ours(q *plan.Request, block *backend.Block) bool {
	return q.Variable.Kind.IsValue() || backend.Vouched(q.Step, block)
}

// lossless reports whether a block reads as the values that its min and max were
// taken from. If its frame cannot tell, reading the block reports why.
func (s *search) lossless(q *plan.Request, block *backend.Block) bool {
	if !block.Operator {
		return true
	}
	exact, err := compress.Exact(plan.Stored(s.ctx, q.Step, block))
	return exact && err == nil
}

func (s *search) rulesOut(q *plan.Request, block *backend.Block) bool {
	low, high := bounds(q.Variable, block)
	switch {
	case !low.IsValid():
		return false
	case low.IsNaN() || high.IsNaN(): // if they are ours, it holds nothing else
		return ours(q, block) && s.lossless(q, block)
	case high.Compare(s.least) >= 0 && low.Compare(s.greatest) <= 0:
		return false
	}
	floats := low.Type() == variable.Float32 || low.Type() == variable.Float64 || low.Type() == variable.LongDouble
	return s.choice.trusts || (ours(q, block) || !floats) && s.lossless(q, block)
}

// finds reports whether a candidate has a cell in the interval.
func (s *search) finds(in *candidate) (bool, error) {
	block := &in.Blocks[in.index]
	if low, high := bounds(in.Variable, block); low.IsValid() && ours(in.Request, block) &&
		in.shown[0].Size() == block.Box.Size() && (s.has(low) || s.has(high)) && s.lossless(in.Request, block) {
		return true, nil
	}
	err := s.scan(in, func(*plan.Request, int, []byte) error { return errEnough })
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

// scan reads a candidate slab by slab, and shows each cell in the interval: the slab's request, and the cell's number in it.
func (s *search) scan(in *candidate, found func(slab *plan.Request, i int, element []byte) error) error {
	size := in.ElementSize()
	for _, box := range in.shown {
		for slab := range box.Slabs(searchBytes / size) {
			q := in.Narrow(in.index, slab)
			cells, err := s.read(&q, slab.Size()*size)
			for at := 0; err == nil; at += size {
				if at += s.first(cells[at:]) * size; at == len(cells) {
					break
				}
				err = found(&q, at/size, cells[at:][:size])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) read(q *plan.Request, size int) ([]byte, error) {
	if _, err := s.reach(q.Number); err != nil {
		return nil, err
	}
	if 8*len(s.words) < size {
		s.words = make([]uint64, (size+7)/8)
	}
	cells, p := raw.Bytes(s.words)[:size], s.batch.plan
	q.Target = device.Wrap(cells)
	defer p.Reset()
	if err := p.Add(q); err != nil {
		return nil, inVariable(q.Number, s.handle.info.Name, err)
	}
	return cells, p.Run(s.ctx, s.engine.reader.pace)
}

// interval is the values from least to greatest.
type interval struct {
	least, greatest variable.Value
	// first returns the index of the first element in the interval, or else the number of elements.
	first func(elements []byte) int
}

func (in interval) has(x variable.Value) bool {
	return !x.IsNaN() && in.least.Compare(x) <= 0 && x.Compare(in.greatest) <= 0
}

func newInterval[T any](e element, least, greatest T) (interval, error) {
	t := e.stored
	if e.codecs != nil || !t.IsOrdered() {
		return interval{}, errs.Invalid("Find needs a variable that was inquired as integers or real numbers")
	}
	in := interval{least: variable.NewValue(t, valueBytes(t, &least)), greatest: variable.NewValue(t, valueBytes(t, &greatest))}
	if in.least.IsNaN() || in.greatest.IsNaN() {
		return interval{}, errs.Invalid("NaN cannot be an end of a range")
	}
	in.first = finders[t](in)
	return in, nil
}

var finders = map[variable.Type]func(interval) func([]byte) int{
	variable.Int8: finder[int8], variable.Int16: finder[int16], variable.Int32: finder[int32], variable.Int64: finder[int64],
	variable.Uint8: finder[uint8], variable.Uint16: finder[uint16], variable.Uint32: finder[uint32], variable.Uint64: finder[uint64],
	variable.Float32: finder[float32], variable.Float64: finder[float64], variable.LongDouble: longFinder, variable.Char: finder[int8],
}

func finder[N int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](in interval) func([]byte) int {
	var least, greatest N
	copy(raw.Bytes(raw.One(&least)), in.least.Bytes())
	copy(raw.Bytes(raw.One(&greatest)), in.greatest.Bytes())
	return func(elements []byte) int {
		cells := raw.Slice[N](elements)
		for i, x := range cells {
			// One branch for both ends: with two, noise on either side of a narrow range would defeat prediction.
			if bit(x >= least)&bit(x <= greatest) != 0 {
				return i
			}
		}
		return len(cells)
	}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func longFinder(in interval) func([]byte) int {
	return func(elements []byte) int {
		cells := raw.Slice[variable.Float80](elements)
		for i := range cells {
			if in.has(variable.NewValue(variable.LongDouble, cells[i][:])) {
				return i
			}
		}
		return len(cells)
	}
}
