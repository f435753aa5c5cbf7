package core

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// errEnough ends a walk early.
var errEnough = errors.New("enough was seen")

// walk shows an inquired array in each step that c selects, until visit returns errEnough.
func (a *Array) walk(ctx context.Context, c *choice, need backend.Need, visit func(view, *batch) error) error {
	b := newBatch()
	defer b.free()
	b.focus.Need = need
	err := a.eachView(ctx, a.reader, b, c, func(v view) error { return v.blame(visit(v, b)) })
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Info describes the array in the first step that a Get would read or, if it was defined, as the next Put would write it.
func (a *Array) Info(ctx context.Context, selectors []Selector) (variable.Info, error) {
	info, err := a.Peek(ctx, nil, selectors)
	info.Layout = cloneLayout(info.Layout)
	return info, err
}

// Peek is Info that puts the shape in the memory of room, and shares the layout.
func (a *Array) Peek(ctx context.Context, room []int, selectors []Selector) (info variable.Info, err error) {
	var c choice
	if a.reader == nil {
		info = a.info
		info.Shape, info.JoinedAxis = a.order.shapeIn(room, &a.info, a.info.Shape)
		return info, errs.OfVariable(a.info.Name, a.choose("Info of a defined variable", &c, selectors, 0))
	}
	if err := a.chooseToRead(a.reader, "Info", &c, selectors, bySteps); err != nil {
		return info, err
	}
	c.count = min(c.count, 1)
	err = a.walk(ctx, &c, backend.NeedInfo, func(v view, _ *batch) error {
		info = v.Info
		info.Shape, info.JoinedAxis = a.order.shapeIn(room, &v.Info, v.shape())
		return nil
	})
	return info, err
}

// Steps is Reader.StepsOf for an inquired array.
func (a *Array) Steps(ctx context.Context) ([]int, error) {
	if err := a.chooseToRead(a.reader, "Steps", new(choice), nil, 0); err != nil {
		return nil, err
	}
	return a.reader.StepsOf(ctx, a.info.Name)
}

// eachBlock shows the blocks in the steps that a Get would read: all, or the one that is passed.
func (a *Array) eachBlock(ctx context.Context, call string, selectors []Selector, visit func(v view, block int) error) error {
	var c choice
	if err := a.chooseToRead(a.reader, call, &c, selectors, bySteps|byBlock); err != nil {
		return err
	}
	return a.walk(ctx, &c, backend.NeedAllBlocks, func(v view, _ *batch) error {
		first, count, err := v.passedBlocks(&c)
		if err != nil {
			return err
		}
		for block := first; block < first+count; block++ {
			if err := visit(v, block); err != nil {
				return err
			}
		}
		return nil
	})
}

// passedBlocks returns the block that a call was given, or else all.
func (v view) passedBlocks(c *choice) (first, count int, err error) {
	if c.passed&byBlock == 0 {
		return 0, v.Len(), nil
	}
	return c.block, 1, v.checkBlock(c.block)
}

// Blocks describes the blocks in the steps that a Get would read.
func (a *Array) Blocks(ctx context.Context, selectors []Selector) (blocks []variable.Block, err error) {
	err = a.eachBlock(ctx, "Blocks", selectors, func(v view, block int) error {
		if block == 0 {
			blocks = slices.Grow(blocks, v.Len())
		}
		blocks = append(blocks, v.describe(block, a.order))
		return nil
	})
	return blocks, err
}

// MinMax returns the least and the greatest element by the blocks' statistics: in the selected
// steps, else in the open step or, in mode ReadRandomAccess, in all.
func (a *Array) MinMax(ctx context.Context, selectors []Selector) (least, greatest variable.Value, err error) {
	var c choice
	if err := a.chooseToRead(a.reader, "MinMax", &c, selectors, bySteps|byBlock|byBox); err != nil {
		return least, greatest, err
	}
	c.has &^= byBox &^ c.passed // as in ADIOS2, the box of SetSelection is for Put and Get alone
	if a.reader.isRandom && !c.is(bySteps) {
		steps, err := a.reader.catalog.StepsOf(ctx, a.info.Name, catalog.All)
		if err != nil {
			return least, greatest, errs.OfVariable(a.info.Name, err)
		}
		c.take(&Selector{kind: byOwnSteps, count: steps.Len()}, a.order)
	}
	var bounds model.Bounds
	if err := a.walk(ctx, &c, backend.NeedAllBlocks, func(v view, b *batch) error { return a.addBounds(&bounds, b, v, &c) }); err != nil {
		return least, greatest, err
	}
	least, greatest = bounds.Values()
	return least, greatest, nil
}

// addBounds takes in the blocks that make up what c selects. Statistics say nothing of a part of a block.
func (a *Array) addBounds(bounds *model.Bounds, b *batch, v view, c *choice) error {
	if !c.is(byBox | byBlock) {
		bounds.AddAll(&v.Variable.Variable)
		return nil
	}
	if err := a.selectBox(b, v, c); err != nil {
		return err
	}
	block, box := b.request.Block, b.request.Region.Box
	blocks := []int{block}
	if block == plan.AllBlocks {
		blocks = v.Overlapping(nil, box)
	}
	for _, block := range blocks {
		if !box.Contains(v.box(block)) {
			return errs.Invalid("the box cuts the block (%v), and only whole blocks have a min and max; read the cells instead", a.order.Box(v.box(block)))
		}
		bounds.Add(&v.Variable.Variable, block)
	}
	return nil
}

// Unwritten returns the cells of a selection that no block covers, placed as in the result of a Get.
func (a *Array) Unwritten(ctx context.Context, selectors []Selector) (holes []selection.Box, err error) {
	err = a.inspect(ctx, a.reader, "Unwritten", selectors, func(q *plan.Request, _ *choice) error {
		for _, hole := range plan.Holes(q) {
			holes = append(holes, a.order.Box(selection.Box{Start: q.InTargetOrder(hole.Start), Count: q.InTargetOrder(hole.Count)}))
		}
		return nil
	})
	return holes, err
}

// StepShape returns the shape that a Get fills for each step, the slowest axis first, and how many steps it reads.
func (a *Array) StepShape(ctx context.Context, call string, selectors []Selector) (shape []int, steps int, err error) {
	err = a.inspect(ctx, a.reader, call, selectors, func(q *plan.Request, _ *choice) error {
		extents := q.InTargetOrder(q.Count)
		if len(q.Within.Count) > 0 {
			extents = q.Within.Count
		}
		if steps == 0 {
			shape = slices.Clone(extents)
		}
		steps++
		if !slices.Equal(shape, extents) {
			return errs.Invalid("its extents change from %v to %v; read each step", a.order.Dims(shape), a.order.Dims(extents))
		}
		return nil
	})
	return shape, steps, err
}
