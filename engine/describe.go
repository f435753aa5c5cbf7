package engine

import (
	"math"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Info describes the variable in the step that a Get would read, or in the
// first of them. A defined variable is described as the next Put would write it.
func (v *handle) Info(selectors ...Selector) (info variable.Info, err error) {
	if v.engine == nil {
		if err := refuseOthers("Info of a defined variable", selectors); err != nil {
			return info, ofVariable(v.info.Name, err)
		}
		return v.order.info(v.info), nil
	}
	c := v.choose(selectors)
	c.count = min(c.count, 1)
	if err := v.heeds("Info", selectors, datasetSteps); err != nil {
		return info, err
	}
	err = v.inSteps("Info", &c, func(stored *backend.Variable) error {
		info = v.order.info(stored.Info)
		return nil
	})
	return info, err
}

// Steps returns the numbers of the dataset's steps that have the variable. With
// [ErrDamaged] it returns those before the first step that cannot be read.
func (v *handle) Steps() ([]int, error) {
	if err := v.readable("Steps"); err != nil {
		return nil, err
	}
	return v.engine.StepsOf(v.info.Name)
}

// StepsOf is [Variable.Steps] by name, for a variable that the open step may lack.
func (e *Engine) StepsOf(name string) ([]int, error) {
	if err := e.reading("StepsOf"); err != nil {
		return nil, err
	}
	steps, err := e.reader.stepsOf(name, math.MaxInt)
	return slices.Clone(steps), e.fail(ofVariable(name, err))
}

// Blocks lists the variable's blocks in the steps that a Get would read: all of them, or the one that [BlockID] selects.
func (v *handle) Blocks(selectors ...Selector) (blocks []variable.Block, err error) {
	if err := v.heeds("Blocks", selectors, datasetSteps, oneBlock); err != nil {
		return nil, err
	}
	c := v.choose(selectors)
	c.hasBlock = passed(selectors, oneBlock)
	err = v.inSteps("Blocks", &c, func(stored *backend.Variable) error {
		chosen, err := c.blocksOf(stored)
		blocks = slices.Grow(blocks, len(chosen))
		for i := range chosen {
			blocks = append(blocks, v.order.block(stored, &chosen[i]))
		}
		return err
	})
	return blocks, err
}

// MinMax returns the least and the greatest element of the variable, from its
// blocks' statistics: in the selected steps, else in the open step or, in mode
// ReadRandomAccess, in all. They are not valid if a block with cells has none.
//
// It takes [BlockID], or heeds SetBlockSelection, and takes [In] with a box of whole blocks.
// As in ADIOS2, the box of SetSelection is for Put and Get alone.
func (v *handle) MinMax(selectors ...Selector) (least, greatest variable.Value, err error) {
	if err := v.heeds("MinMax", selectors, datasetSteps, oneBlock, cells); err != nil {
		return least, greatest, err
	}
	c := v.choose(selectors)
	c.hasBox = passed(selectors, cells)
	if v.engine != nil && v.engine.reader.random && c.steps == 0 {
		steps, err := v.Steps()
		if err != nil {
			return least, greatest, err
		}
		c.steps, c.count = ownSteps, len(steps)
	}
	known := true
	err = v.inSteps("MinMax", &c, func(stored *backend.Variable) error {
		blocks, err := c.blocksOf(stored)
		if err == nil && c.hasBox {
			blocks, err = c.blocksInBox(stored, blocks, v.order)
		}
		for i := range blocks {
			switch low, high := bounds(stored, &blocks[i]); {
			case blocks[i].Box.Size() == 0, i > 0 && stored.Kind == variable.GlobalValue: // whose first counts
			case !low.IsValid() || !stored.Type.IsOrdered():
				known = false
			case !least.IsValid() || least.IsNaN() || greatest.IsNaN():
				least, greatest = low, high
			case !low.IsNaN() && !high.IsNaN():
				least = slices.MinFunc([]variable.Value{least, low}, variable.Value.Compare)
				greatest = slices.MaxFunc([]variable.Value{greatest, high}, variable.Value.Compare)
			}
		}
		return err
	})
	if err != nil || !known {
		return variable.Value{}, variable.Value{}, err
	}
	return least, greatest, nil
}

// blocksOf returns the block that c selects, or else all.
func (c *choice) blocksOf(stored *backend.Variable) ([]backend.Block, error) {
	switch {
	case !c.hasBlock:
		return stored.Blocks, nil
	case c.block < 0 || c.block >= len(stored.Blocks):
		return nil, errs.New(ErrOutOfRange, "it has %d blocks, so there is no block %d", len(stored.Blocks), c.block)
	}
	return stored.Blocks[c.block:][:1], nil
}

// blocksInBox returns the blocks that make up the box of c. Statistics say nothing of a part of a block.
func (c *choice) blocksInBox(stored *backend.Variable, blocks []backend.Block, o order) (inside []backend.Block, err error) {
	frame := selection.All(stored.Shape...)
	if c.hasBlock || stored.Kind == variable.LocalArray && len(blocks) == 1 {
		frame = blocks[0].Box
	}
	if err := o.check(c.box, frame.Count); err != nil {
		return nil, err
	}
	box := c.box.Clone()
	for axis, start := range frame.Start {
		box.Start[axis] += start
	}
	for _, block := range blocks {
		if _, overlaps := box.Intersect(block.Box); !overlaps {
			continue
		}
		if !box.Contains(block.Box) {
			return nil, errs.Invalid("the box cuts the block (%v), and only whole blocks have a min and max; read the cells instead", o.box(block.Box))
		}
		inside = append(inside, block)
	}
	return inside, nil
}

// heeds returns nil if a reader's call can be made with these selectors.
func (v *handle) heeds(call string, selectors []Selector, heeded ...selects) error {
	if err := v.readable(call); err != nil {
		return err
	}
	return v.engine.fail(ofVariable(v.info.Name, refuseOthers(call, selectors, heeded...)))
}

func passed(selectors []Selector, what selects) bool {
	return slices.ContainsFunc(selectors, func(s Selector) bool { return s.what == what })
}

func bounds(stored *backend.Variable, block *backend.Block) (low, high variable.Value) {
	if stored.Kind.IsValue() {
		low = variable.NewValue(stored.Type, block.Value)
		return low, low
	}
	half := len(block.Stats) / 2
	return variable.NewValue(stored.Type, block.Stats[:half]), variable.NewValue(stored.Type, block.Stats[half:])
}

// Unwritten returns the cells of a selection that no block covers, as boxes that
// do not overlap. They are placed as in the result of a Get with the same
// selectors, whose first cell is the origin.
func (v *handle) Unwritten(selectors ...Selector) (holes []selection.Box, err error) {
	err = v.visit("Unwritten", selectors, func(q *plan.Request) error {
		for _, hole := range plan.Holes(q) {
			holes = append(holes, v.order.box(selection.Box{Start: q.InOrder(hole.Start), Count: q.InOrder(hole.Count)}))
		}
		return nil
	})
	return holes, err
}

func (v *handle) readable(call string) error {
	if v.engine == nil {
		return ofVariable(v.info.Name, errs.Invalid("%s needs a variable inquired from a reader", call))
	}
	return v.engine.reading(call)
}

// visit shows what a Get with these selectors would read, step by step.
func (v *handle) visit(call string, selectors []Selector, visit func(*plan.Request) error) error {
	if err := v.readable(call); err != nil {
		return err
	}
	b, c := newBatch(), v.choose(selectors)
	defer b.free()
	return v.engine.fail(b.eachStep(v.engine.reader, v, &c, visit))
}

// inSteps shows the whole variable in each step that c selects.
func (v *handle) inSteps(call string, c *choice, visit func(*backend.Variable) error) error {
	if err := v.readable(call); err != nil {
		return err
	}
	b, r := newBatch(), v.engine.reader
	defer b.free()
	steps, err := r.chosenSteps(v.info.Name, c)
	for i := 0; err == nil && i < steps.count; i++ {
		if _, err = b.decode(r, v, steps.at(i)); err == nil {
			err = inVariable(steps.at(i), v.info.Name, visit(&b.variable))
		}
	}
	return v.engine.fail(err)
}

// block returns a description that the caller may keep.
func (o order) block(v *backend.Variable, b *backend.Block) variable.Block {
	low, high := bounds(v, b)
	return variable.Block{Box: o.box(b.Box.Clone()), Writer: b.Writer, Min: low, Max: high, Compressed: b.Operator, StoredSize: b.Size}
}
