package engine

import (
	"context"
	"iter"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/tools"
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

// Find yields the cells whose values lie from least to greatest, both included, by
// step and then by block. NaN is in no range. It reads a few MiB at a time, and
// none of a block whose min and max rule it out: see [TrustStatistics].
// An error is the last that it yields.
//
// It looks at the cells that a Get would read, so where blocks overlap the later
// one counts. But it passes over cells and steps that were not written, and
// without [BlockID] it looks at every block of a local array. Selectors that
// describe a Get's slice are refused. T must be an integer or a real number.
func (v *Variable[T]) Find(ctx context.Context, r *Engine, least, greatest T, selectors ...Selector) iter.Seq2[FoundCell[T], error] {
	search, mistake := v.array().newSearch(r, v.valueOf(least), v.valueOf(greatest), selectors)
	return foundCells(ctx, r, search, mistake, func(element []byte) T { return raw.Slice[T](element)[0] })
}

// Find is [Variable.Find]. Both ends must have the type that the array is stored as.
func (a *Array) Find(ctx context.Context, r *Engine, least, greatest variable.Value, selectors ...Selector) iter.Seq2[FoundCell[variable.Value], error] {
	search, mistake := a.newSearch(r, least, greatest, selectors)
	return foundCells(ctx, r, search, mistake, func(element []byte) variable.Value { return variable.NewValue(least.Type(), element) })
}

func foundCells[T any](ctx context.Context, r *Engine, search *tools.Search, mistake error, decode func([]byte) T) iter.Seq2[FoundCell[T], error] {
	return func(yield func(FoundCell[T], error) bool) {
		err := mistake
		if err == nil {
			err = r.named(search.Cells(ctx, func(c tools.Cell) bool {
				return yield(FoundCell[T]{Step: c.Step, BlockID: c.BlockID, Position: c.Position, Value: decode(c.Element)}, nil)
			}))
		}
		if err != nil {
			yield(FoundCell[T]{}, err)
		}
	}
}

// FindBlocks yields the blocks in which [Variable.Find] would find a cell. It reads
// a block only if its min and max leave that open, and then up to the first such cell.
func (v *Variable[T]) FindBlocks(ctx context.Context, r *Engine, least, greatest T, selectors ...Selector) iter.Seq2[FoundBlock, error] {
	return v.array().FindBlocks(ctx, r, v.valueOf(least), v.valueOf(greatest), selectors...)
}

// FindBlocks is [Variable.FindBlocks], with the ends of [Array.Find].
func (a *Array) FindBlocks(ctx context.Context, r *Engine, least, greatest variable.Value, selectors ...Selector) iter.Seq2[FoundBlock, error] {
	search, mistake := a.newSearch(r, least, greatest, selectors)
	return func(yield func(FoundBlock, error) bool) {
		err := mistake
		if err == nil {
			err = r.named(search.Blocks(ctx, func(step, blockID int, block variable.Block) bool {
				return yield(FoundBlock{Step: step, BlockID: blockID, Block: block}, nil)
			}))
		}
		if err != nil {
			yield(FoundBlock{}, err)
		}
	}
}

// valueOf returns the invalid Value unless x is an integer or a real number, and not just a byte of one.
func (v *Variable[T]) valueOf(x T) variable.Value {
	t, _ := variable.TypeOf[T]()
	if v == nil || !t.IsOrdered() || v.core.Element() == core.Untyped {
		return variable.Value{}
	}
	return variable.NewValue(t, raw.Bytes(raw.One(&x)))
}

func (a *Array) newSearch(r *Engine, least, greatest variable.Value, selectors []Selector) (*tools.Search, error) {
	if err := a.checkGet(r, "Find"); err != nil {
		return nil, err
	}
	search, err := tools.NewSearch(&a.core, r.reader, least, greatest, selectors)
	return search, r.named(err)
}
