package plan

import (
	"context"
	"iter"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
)

// cover is the blocks that supply a request's cells, in order.
type cover struct {
	blocks []int
	cells  int // in all their parts
	// isWhole is set if the blocks are known to have all cells.
	isWhole bool
	part    partBuffer
}

// partBuffer is memory for one box at a time.
type partBuffer struct{ start, count [selection.MaxDims]int }

// of returns what a block supplies, in the coordinates of the result, and whether that has any cells.
func (b *partBuffer) of(r *Request, block int) (part selection.Box, hasCells bool) {
	part = selection.Box{Start: b.start[:len(r.Count)], Count: b.count[:len(r.Count)]}
	return part, r.Region.Part(part, r.Variable.Boxes.At(block))
}

// find leaves out the blocks before one that hides them all.
func (c *cover) find(r *Request) {
	candidates := c.blocks[:0]
	if r.Block == AllBlocks {
		candidates = r.Variable.Overlapping(candidates, r.Region.Box)
	} else {
		candidates = append(candidates, r.Block)
	}
	all := selection.Box{Count: r.Count}.Size()
	if len(candidates) > 1 && r.Region.Stride == nil && r.Variable.IsTiled() {
		c.blocks = candidates
		c.cells = all
		c.isWhole = true
		return
	}
	c.blocks = candidates[:0]
	c.cells = 0
	c.isWhole = false
	for _, block := range candidates {
		part, hasCells := c.part.of(r, block)
		if !hasCells {
			continue
		}
		if part.Size() == all {
			c.blocks = c.blocks[:0]
			c.cells = 0
			c.isWhole = true
		}
		c.blocks = append(c.blocks, block)
		c.cells += part.Size()
	}
}

// parts returns what each block supplies.
func (c *cover) parts(r *Request) *selection.Boxes {
	var parts selection.Boxes
	parts.Grow(len(c.blocks), len(r.Count))
	for _, block := range c.blocks {
		r.Region.Part(parts.Add(len(r.Count)), r.Variable.Boxes.At(block))
	}
	return &parts
}

// holes returns the cells of the result that no block has.
func (c *cover) holes(r *Request) []selection.Box {
	switch {
	case c.isWhole:
		return nil
	case r.Block != AllBlocks || r.Region.Stride != nil || !r.Variable.IsMostOfShape(r.Region.Box):
		return c.parts(r).Gaps(selection.All(r.Count...))
	}
	holes := r.Variable.Gaps(r.Region.Box)
	for _, hole := range holes {
		for axis, start := range r.Region.Box.Start {
			hole.Start[axis] -= start
		}
	}
	return holes
}

// admit is find and holes for a request that is to be read.
func (c *cover) admit(r *Request) ([]selection.Box, error) {
	c.find(r)
	holes := c.holes(r)
	if len(holes) > 0 && r.Fill == nil && !r.SkipUnwritten {
		return nil, errs.New(errs.ErrUnwritten,
			"no block has some of the cells, first (%v) of those selected; pass engine.Fill to read around them", holes[0])
	}
	if r.Variable.Kind.IsValue() || r.Variable.AllHaveData() {
		return holes, nil
	}
	for _, block := range c.blocks {
		if err := checkHasData(r.Variable.Place(block)); err != nil {
			return nil, err
		}
	}
	return holes, nil
}

// Holes returns the cells of a request that no block has, in the coordinates of the result.
func Holes(r *Request) []selection.Box {
	var c cover
	c.find(r)
	return c.holes(r)
}

// Check returns nil if the blocks that a request needs are stored. Damaged metadata
// could otherwise ask for any amount of memory.
func Check(ctx context.Context, r *Request) error {
	var c cover
	_, err := c.admit(r)
	if err != nil || r.Variable.Kind.IsValue() {
		return err
	}
	if IsRemote(r.Variable) {
		return checkRemote(ctx, r, c.blocks)
	}
	for _, i := range c.blocks {
		if err := BlockOf(r.Variable, i).Check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// CheckCovered is the part of Check that reads nothing.
func CheckCovered(r *Request) error {
	var c cover
	_, err := c.admit(r)
	return err
}

// Strings performs a request for string values, with out as its target.
func Strings(r *Request, out []string) error {
	var c cover
	holes, err := c.admit(r)
	if err != nil {
		return err
	}
	indexOf := func(part selection.Box) int { return r.layOut(part, selection.Box{}, 1, nil).Dst }
	if r.Fill == nil {
		holes = nil
	}
	for _, hole := range holes {
		for i := range hole.Size() { // values have at most one axis
			out[indexOf(hole)+i] = string(r.Fill)
		}
	}
	for _, block := range c.blocks {
		part, _ := c.part.of(r, block)
		out[indexOf(part)] = string(r.Variable.Value(block))
	}
	return nil
}

// Borrow returns the cells of a request where they lie, or nil if they have to be copied.
func Borrow(ctx context.Context, r *Request) ([]byte, error) {
	if r.decoder() != nil || r.Variable.Kind.IsValue() || len(r.Within.Count) > 0 {
		return nil, nil
	}
	var c cover
	holes, err := c.admit(r)
	if err != nil || len(holes) > 0 || len(c.blocks) != 1 {
		return nil, err
	}
	block := r.Variable.Block(c.blocks[0])
	shortcuts := r.Variable.Step.Data(block.Part).Traits().Shortcuts
	part, _ := c.part.of(r, c.blocks[0])
	runs := r.layOut(part, block.Box, r.storedSize(), nil)
	if shortcuts == nil || len(runs.Axes) > 0 || block.Operator {
		return nil, nil
	}
	return shortcuts.Lend(ctx, block.Place, runs.Src, runs.Run)
}

// Shown yields each wanted block with the cells that a read takes from it: those that are
// selected, and that no later block hides. They are in the coordinates of the result.
// A block with no such cell is left out.
func Shown(r *Request, wanted func(block int) bool) iter.Seq2[int, []selection.Box] {
	return func(yield func(int, []selection.Box) bool) {
		var c cover
		c.find(r)
		parts := c.parts(r)
		var index *selection.Index
		for i, block := range c.blocks {
			if !wanted(block) {
				continue
			}
			if index == nil {
				index = selection.NewIndex(parts)
			}
			shown := shownOf(parts, i, index)
			if len(shown) > 0 && !yield(block, shown) {
				return
			}
		}
	}
}

// shownOf returns the cells of part i that are in no later one.
func shownOf(parts *selection.Boxes, i int, index *selection.Index) []selection.Box {
	part := parts.At(i)
	if i+1 < parts.Len() && parts.At(i+1).Contains(part) { // a block that is put again and again needs no search
		return nil
	}
	var later selection.Boxes
	for _, other := range index.Overlapping(nil, part) {
		if other > i {
			later.Append(parts.At(other))
		}
	}
	return later.Gaps(part)
}
