package engine

import (
	"math"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Info describes the variable in the step that a Get would read, or in the
// first of them. A defined variable is described as the next Put would write it.
func (v *handle) Info(selectors ...Selector) (info variable.Info, err error) {
	if v.engine == nil {
		return v.order.info(v.info), nil
	}
	c := v.choose(selectors)
	c.count = min(c.count, 1)
	err = v.inSteps("Info", &c, func(stored *backend.Variable) { info = v.order.info(stored.Info) })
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

// Blocks lists the variable's blocks in the steps that a Get would read.
func (v *handle) Blocks(selectors ...Selector) (blocks []variable.Block, err error) {
	c := v.choose(selectors)
	err = v.inSteps("Blocks", &c, func(stored *backend.Variable) {
		blocks = slices.Grow(blocks, len(stored.Blocks))
		for i := range stored.Blocks {
			blocks = append(blocks, v.order.block(stored, &stored.Blocks[i]))
		}
	})
	return blocks, err
}

// MinMax returns the least and the greatest element of the variable, from its
// blocks' statistics: in the selected steps, else in the open step or, in mode
// ReadRandomAccess, in all. They are not valid if a block with cells has none.
func (v *handle) MinMax(selectors ...Selector) (least, greatest variable.Value, err error) {
	c := v.choose(selectors)
	if v.engine != nil && v.engine.reader.random && c.steps == 0 {
		steps, err := v.Steps()
		if err != nil {
			return least, greatest, err
		}
		c.steps, c.count = ownSteps, len(steps)
	}
	known := true
	err = v.inSteps("MinMax", &c, func(stored *backend.Variable) {
		for i := range stored.Blocks {
			switch low, high := bounds(stored, &stored.Blocks[i]); {
			case stored.Blocks[i].Box.Size() == 0, i > 0 && stored.Kind == variable.GlobalValue: // whose first counts
			case !low.IsValid() || !stored.Type.IsOrdered():
				known = false
			case !least.IsValid() || least.IsNaN() || greatest.IsNaN():
				least, greatest = low, high
			case !low.IsNaN() && !high.IsNaN():
				least = slices.MinFunc([]variable.Value{least, low}, variable.Value.Compare)
				greatest = slices.MaxFunc([]variable.Value{greatest, high}, variable.Value.Compare)
			}
		}
	})
	if err != nil || !known {
		return variable.Value{}, variable.Value{}, err
	}
	return least, greatest, nil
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
func (v *handle) inSteps(call string, c *choice, visit func(*backend.Variable)) error {
	if err := v.readable(call); err != nil {
		return err
	}
	b, r := newBatch(), v.engine.reader
	defer b.free()
	steps, err := r.chosenSteps(v.info.Name, c)
	for i := 0; err == nil && i < steps.count; i++ {
		if _, err = b.decode(r, v, steps.at(i)); err == nil {
			visit(&b.variable)
		}
	}
	return v.engine.fail(err)
}

// block returns a description that the caller may keep.
func (o order) block(v *backend.Variable, b *backend.Block) variable.Block {
	low, high := bounds(v, b)
	return variable.Block{Box: o.box(b.Box.Clone()), Writer: b.Writer, Min: low, Max: high, Compressed: b.Operator, StoredSize: b.Size}
}
