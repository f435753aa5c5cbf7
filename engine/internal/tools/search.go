package tools

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// slabBytes is how much of a block a search holds at a time.
const slabBytes = 4 << 20

// errEnough ends a search early.
var errEnough = errors.New("enough was found")

// Search looks for the cells of a selection whose values lie in an interval. It can be run many times, also at once.
type Search struct {
	query *core.Query
	order core.AxisOrder
	interval
}

// NewSearch takes the ends of the interval in the type of the array's elements.
func NewSearch(a *core.Array, r *core.Reader, least, greatest variable.Value, selectors []core.Selector) (*Search, error) {
	a = a.Typed(least.Type())
	query, err := a.NewQuery(r, selectors)
	if err != nil {
		return nil, err
	}
	wanted, err := newInterval(a.Element(), least, greatest)
	return &Search{query: query, order: a.Order(), interval: wanted}, errs.OfVariable(a.Name(), err)
}

// Cell is one that was found.
type Cell struct {
	Step, BlockID int
	// Position is the caller's to keep, but Element is not.
	Position []int
	Element  []byte
}

// Cells yields the cells in the interval, until yield returns false.
func (s *Search) Cells(ctx context.Context, yield func(Cell) bool) error {
	var positions []int // are allocated many at a time
	return s.eachCandidate(ctx, true, func(c *candidate) error {
		return c.scan(ctx, func(slab *plan.Request, index int, element []byte) bool {
			axes := len(slab.Count)
			if len(positions) < axes {
				positions = make([]int, 64*axes)
			}
			position := positions[:axes:axes]
			positions = positions[axes:]
			for axis, count := range slices.Backward(slab.Count) {
				position[axis] = slab.Region.Position(axis, index%count)
				index /= count
			}
			if s.order == core.ColumnMajor {
				slices.Reverse(position)
			}
			return yield(Cell{Step: slab.Variable.Step.Number, BlockID: c.block, Position: position, Element: element})
		})
	})
}

// Blocks yields the blocks that have a cell in the interval, until yield returns false.
func (s *Search) Blocks(ctx context.Context, yield func(step, blockID int, block variable.Block) bool) error {
	return s.eachCandidate(ctx, false, func(c *candidate) error {
		if found, err := c.hasCell(ctx); !found {
			return err
		}
		if !yield(c.request.Variable.Step.Number, c.block, s.query.Describe(c.request, c.block)) {
			return errEnough
		}
		return nil
	})
}

// candidate is a block that statistics do not rule out.
type candidate struct {
	*Search
	request *plan.Request
	block   int
	// shown is its cells that count, in the coordinates of the result.
	shown []selection.Box
	// words is memory for the cells of a slab, aligned for any type.
	words []uint64
}

// eachCandidate takes whether examine reads each, or only some.
func (s *Search) eachCandidate(ctx context.Context, readsEach bool, examine func(*candidate) error) error {
	c := candidate{Search: s}
	err := s.query.Each(ctx, func(request *plan.Request) error {
		c.request = request
		if plan.IsRemote(request.Variable) && request.Block == plan.AllBlocks && request.Variable.Len() > 1 {
			return c.eachRemote(ctx, readsEach, examine)
		}
		for c.block, c.shown = range plan.Shown(request, func(block int) bool { return !c.isRuledOut(ctx, block) }) {
			if err := examine(&c); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// frameHead is enough of a frame to tell whether it is exact.
const frameHead = 4 << 10

// eachRemote is eachCandidate for the blocks of one request, which it has fetched side by side.
func (c *candidate) eachRemote(ctx context.Context, readsEach bool, examine func(*candidate) error) error {
	v := c.request.Variable
	shown := maps.Collect(plan.Shown(c.request, func(int) bool { return true }))
	head := func(block int) int {
		if shown[block] == nil || !v.Place(block).Operator {
			return 0
		}
		return frameHead
	}
	err := plan.EachFetched(ctx, v, head, func(block int) error {
		if shown[block] != nil && c.isRuledOut(ctx, block) {
			delete(shown, block)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	whole := func(block int) int {
		if !readsEach || shown[block] == nil || shown[block][0].Size() < v.Boxes.At(block).Size()/2 {
			return 0
		}
		return v.Place(block).Size
	}
	return plan.EachFetched(ctx, v, whole, func(block int) error {
		if shown[block] == nil {
			return nil
		}
		c.block = block
		c.shown = shown[block]
		return examine(c)
	})
}

func (c *candidate) boundsOf(block int) (least, greatest variable.Value) {
	v := c.request.Variable
	leastBytes, greatestBytes := v.Range(block)
	return variable.NewValue(v.Type, leastBytes), variable.NewValue(v.Type, greatestBytes)
}

// boundsOmitNaN reports whether a block's min and max leave NaN out, as paso's do.
func (c *candidate) boundsOmitNaN(block int) bool {
	v := c.request.Variable
	return v.Kind.IsValue() || v.Step.Data(v.Place(block).Part).Traits().OwnStatistics
}

// isExact reports whether a block reads as the values that its min and max were
// taken from. If its frame cannot tell, reading the block reports why.
func (c *candidate) isExact(ctx context.Context, block int) bool {
	v := c.request.Variable
	if !v.Place(block).Operator {
		return true
	}
	exact, err := plan.BlockOf(v, block).IsExact(ctx)
	return exact && err == nil
}

func (c *candidate) isRuledOut(ctx context.Context, block int) bool {
	least, greatest := c.boundsOf(block)
	switch {
	case !least.IsValid():
		return false
	case least.IsNaN() || greatest.IsNaN(): // if they leave NaN out, it holds nothing else
		return c.boundsOmitNaN(block) && c.isExact(ctx, block)
	case greatest.Compare(c.least) >= 0 && least.Compare(c.greatest) <= 0:
		return false
	case c.query.TrustsStatistics():
		return true
	}
	return (c.boundsOmitNaN(block) || !plan.CanBeNaN(least.Type())) && c.isExact(ctx, block)
}

// hasCell reports whether the candidate has a cell in the interval.
func (c *candidate) hasCell(ctx context.Context) (bool, error) {
	least, greatest := c.boundsOf(c.block)
	isShownWhole := c.shown[0].Size() == c.request.Variable.Boxes.At(c.block).Size()
	hasBoundInside := least.IsValid() && (c.has(least) || c.has(greatest))
	if isShownWhole && hasBoundInside && c.boundsOmitNaN(c.block) && c.isExact(ctx, c.block) {
		return true, nil
	}
	err := c.scan(ctx, func(*plan.Request, int, []byte) bool { return false })
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}

// scan reads the candidate slab by slab, and yields each cell in the interval with
// its index in its slab. If yield returns false, the error is errEnough.
func (c *candidate) scan(ctx context.Context, yield func(slab *plan.Request, index int, element []byte) bool) error {
	size := c.request.ElementSize()
	for _, box := range c.shown {
		for part := range box.Slabs(slabBytes / size) {
			slab := c.request.Narrow(c.block, part)
			cells := c.memory(part.Size() * size)
			slab.Target = device.Wrap(cells)
			if err := c.query.Read(ctx, &slab); err != nil {
				return err
			}
			for index := c.first(cells); index*size < len(cells); index += 1 + c.first(cells[(index+1)*size:]) {
				if !yield(&slab, index, cells[index*size:][:size]) {
					return errEnough
				}
			}
		}
	}
	return nil
}

func (c *candidate) memory(size int) []byte {
	if 8*len(c.words) < size {
		c.words = make([]uint64, (size+7)/8)
	}
	return raw.Bytes(c.words)[:size]
}
