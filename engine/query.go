package engine

import (
	"context"
	"iter"
	"slices"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// FoundCell is a cell that [Variable.Find] has found.
type FoundCell[T any] struct {
	// Step and BlockID are what [AtStep] and [BlockID] take.
	Step, BlockID int
	// Position is the cell's place in the shape or, in a local array, in its block. The caller may keep it.
	Position []int
	Value    T
}

// FoundBlock is a block that [Variable.FindBlocks] has found.
type FoundBlock struct {
	// Step and BlockID are what [AtStep] and [BlockID] take.
	Step, BlockID int
	variable.Block
}

// TrustStatistics lets a search skip blocks by any min and max. Without it, it reads
// all of another writer's floats, whose min and max a NaN can spoil, and all blocks
// with a lossy operator, which changes values after they are taken. With it, cells of those can be missed.
func TrustStatistics() Selector { return Selector{what: trust} }

// Find yields the cells whose values lie from least to greatest, both included, by
// step and then by block. NaN is in no range. It reads a few MiB at a time, and
// none of a block whose min and max rule it out: see [TrustStatistics].
// An error is the last that it yields.
//
// It looks at the cells that a Get would read, so where blocks overlap the later
// one counts. But it passes over cells and steps that were not written, and
// without [BlockID] it looks at every block of a local array. Selectors that
// describe a Get's slice have no effect. T must be an integer or a real number.
func (v *Variable[T]) Find(ctx context.Context, r *Engine, least, greatest T, selectors ...Selector) iter.Seq2[FoundCell[T], error] {
	return searching(ctx, v, r, least, greatest, selectors, func(s *search, in *candidate, yield func(FoundCell[T]) error) error {
		var spare []int // positions are allocated many at a time
		return s.scan(in, func(q *plan.Request, i int, element []byte) error {
			axes := len(q.Count)
			if len(spare) < axes {
				spare = make([]int, axes*min(64, q.Box.Size()))
			}
			cell := FoundCell[T]{Step: q.Number, BlockID: q.FirstBlock, Position: spare[:axes:axes], Value: raw.Slice[T](element)[0]}
			spare = spare[axes:]
			if q.Position(i, cell.Position); v.order {
				slices.Reverse(cell.Position)
			}
			return yield(cell)
		})
	})
}

// FindBlocks yields the blocks in which [Variable.Find] would find a cell. It reads
// a block only if its min and max leave that open, and then up to the first such cell.
func (v *Variable[T]) FindBlocks(ctx context.Context, r *Engine, least, greatest T, selectors ...Selector) iter.Seq2[FoundBlock, error] {
	return searching(ctx, v, r, least, greatest, selectors, func(s *search, in *candidate, yield func(FoundBlock) error) error {
		if found, err := s.finds(in); !found {
			return err
		}
		block := &in.Blocks[in.index]
		return yield(FoundBlock{in.Number, in.FirstBlock + in.index, v.order.block(in.Variable, block)})
	})
}

// searching returns the sequence of what examine yields of each block that may have a cell in the range.
func searching[T, F any](ctx context.Context, v *Variable[T], r *Engine, least, greatest T, selectors []Selector,
	examine func(s *search, in *candidate, yield func(F) error) error,
) iter.Seq2[F, error] {
	var c choice
	if v != nil {
		c = v.choose(selectors).ofCells()
	}
	return func(yield func(F, error) bool) {
		var none F
		if err := v.gettable(r, "Find"); err != nil {
			yield(none, err)
			return
		}
		wanted, err := newInterval(v.element, least, greatest)
		if err != nil {
			yield(none, r.fail(ofVariable(v.info.Name, err)))
			return
		}
		pass := func(found F) error {
			if !yield(found, nil) {
				return errEnough
			}
			return nil
		}
		s := search{ctx: ctx, engine: r, handle: &v.handle, choice: c, interval: wanted}
		if err := s.run(func(in *candidate) error { return examine(&s, in, pass) }); err != nil {
			yield(none, r.fail(err))
		}
	}
}

// ofCells returns the part of c that says which cells, in memory of its own.
func (c choice) ofCells() choice {
	return choice{
		box: c.box.Clone(), hasBox: c.hasBox, stride: slices.Clone(c.stride), block: c.block, hasBlock: c.hasBlock,
		steps: c.steps, first: c.first, count: c.count, trusts: c.trusts,
	}
}
