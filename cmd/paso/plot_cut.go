package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A cut is the cells that a picture takes from one step of a quantity, or from one block of a local array.
type cut struct {
	*quantity
	selection.Region
	// shape is that of the array or the block.
	shape []int
	array *engine.Array
	info  variable.Info
	// where selects the step, and a local array's block.
	where []engine.Selector
	// block is set if that is one of several that could have been drawn.
	block string
	// free has the axes that are drawn.
	free []int
	// offset is what openPMD adds to a position, and offsetCut its cells, unless it is a constant.
	offset    physical.Offset
	offsetCut *cut
}

type outsideShape struct{ error }

// cut returns the cells of a step, or of the block that --block gives.
func (s *subject) cut(ctx context.Context, q *quantity, step int) (cut, error) {
	cuts, err := s.cuts(ctx, q, step, true)
	if err != nil {
		return cut{}, err
	}
	return cuts[0], nil
}

// cuts returns the cells of a step: one cut, or one for each block of a local array.
func (s *subject) cuts(ctx context.Context, q *quantity, step int, oneBlock bool) ([]cut, error) {
	whole, err := s.inquire(ctx, q, step)
	if err != nil {
		return nil, err
	}
	cuts := []cut{whole}
	if whole.info.Kind == variable.LocalArray {
		if cuts, err = s.blocksOf(ctx, whole, step, oneBlock); err != nil {
			return nil, err
		}
	} else if s.job.block != 0 && !s.isCompanion(q) {
		return nil, fmt.Errorf("--block is for local arrays, and variable %q is a %v", q.name, whole.info.Kind)
	}
	for i := range cuts {
		if err := s.chooseCells(&cuts[i]); err != nil {
			return nil, outsideShape{fmt.Errorf("step %d: %w", step, err)}
		}
	}
	if physical.IsPosition(q.variable) && !s.job.raw {
		err = s.addOffsets(ctx, cuts, step, oneBlock)
	}
	return cuts, err
}

func (s *subject) inquire(ctx context.Context, q *quantity, step int) (c cut, err error) {
	q = q.inStep(step)
	c = cut{quantity: q, array: s.arrays[q.variable], where: []engine.Selector{engine.AtStep(step)}}
	if c.array == nil {
		if c.array, err = engine.InquireArray(ctx, s.r, q.variable); err != nil {
			return c, err
		}
		s.arrays[q.variable] = c.array
	}
	if len(q.forms) == 1 && q.forms[0].Kind == variable.GlobalValue { // which is the same in each of many steps
		c.info = q.forms[0].Info
		return c, nil
	}
	c.info, err = c.array.Info(ctx, c.where...)
	c.shape = ownAxes(q, c.info.Shape)
	return c, err
}

func (s *subject) blocksOf(ctx context.Context, whole cut, step int, oneBlock bool) (cuts []cut, err error) {
	blocks, err := whole.array.Blocks(ctx, whole.where...)
	if err != nil {
		return nil, err
	}
	if id := s.job.block; id < 0 || id >= len(blocks) {
		return nil, outsideShape{fmt.Errorf("step %d: --block %d: variable %q has %s", step, id, whole.name, counted(len(blocks), "block"))}
	}
	for id, block := range blocks {
		if oneBlock && id != s.job.block || !oneBlock && block.Box.Size() == 0 {
			continue
		}
		c := whole
		c.shape = ownAxes(c.quantity, block.Box.Count)
		c.where = []engine.Selector{engine.AtStep(step), engine.BlockID(id)}
		if oneBlock {
			c.block = fmt.Sprintf(", block %d", id)
		}
		cuts = append(cuts, c)
	}
	return cuts, nil
}

// isCompanion reports whether q is one number, such as the time, beside an array that --box and --block are meant for.
func (s *subject) isCompanion(q *quantity) bool {
	isAlone := len(s.drawn) == 1 && s.drawn[0].name == q.name
	return !isAlone && q.isOneCell(nil)
}

func (s *subject) chooseCells(c *cut) (err error) {
	chosen := &s.job.choice
	if s.isCompanion(c.quantity) {
		chosen = &choice{}
	}
	if c.Region, err = chosen.regionOf(c.name, c.shape); err != nil {
		return err
	}
	for axis, n := range c.AppendShape(nil) {
		if !chosen.box.drops(axis) && (n != 1 || c.varies(axis, len(c.shape))) {
			c.free = append(c.free, axis)
		}
	}
	return nil
}

func (s *subject) addOffsets(ctx context.Context, cuts []cut, step int, oneBlock bool) error {
	if err := s.readAttributes(step); err != nil || len(cuts) == 0 {
		return err
	}
	offset, _ := s.attributes.OffsetOf(cuts[0].variable)
	for i := range cuts {
		cuts[i].offset = offset
	}
	q := s.quantityNamed(offset.Name)
	if offset.Name == "" {
		return nil
	}
	if !q.isIn(step) {
		return fmt.Errorf("step %d lacks %q, which belongs to the positions; --raw draws them without it", step, offset.Name)
	}
	offsets, err := s.cuts(ctx, q, step, oneBlock)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(cuts, offsets, cut.pairsWith) {
		return fmt.Errorf("step %d: %q does not have the shape of the positions; --raw draws them without it", step, offset.Name)
	}
	for i := range cuts {
		cuts[i].offsetCut = &offsets[i]
	}
	return nil
}

// taken returns the box of the cells that are read, which starts at the origin.
func (c cut) taken() selection.Box { return selection.All(c.AppendShape(nil)...) }

// pairsWith reports whether each cell has its counterpart in another cut.
func (c cut) pairsWith(other cut) bool { return slices.Equal(c.taken().Count, other.taken().Count) }

// cutMiddles leaves the last two axes free, and says so. Short ones, which tend to be a vector's components, are cut first.
func (c *cut) cutMiddles(grid []physical.Axis) (notes []string) {
	const short = 4
	var axes []string
	taken := c.AppendShape(nil)
	for len(c.free) > 2 && c.Box.Size() > 0 {
		i := max(slices.IndexFunc(c.free, func(axis int) bool { return taken[axis] <= short }), 0)
		if grid != nil && grid[c.free[0]].IsMode { // the middle one would be a correction to the field, not the field
			i = 0
		} else {
			c.Box.Start[c.free[i]] = c.Position(c.free[i], taken[c.free[i]]/2)
			axes = append(axes, strconv.Itoa(c.free[i]))
		}
		c.Box.Count[c.free[i]] = 1
		c.Stride[c.free[i]] = 1
		c.free = slices.Delete(c.free, i, i+1)
	}
	if len(axes) > 0 {
		notes = append(notes, "middle slice of axis "+strings.Join(axes, ", "))
	}
	return notes
}

// subscript returns the --box that gives the cut, as in "[32, :, :]", or nothing for a whole array.
func (c cut) subscript() string {
	parts := make([]string, len(c.shape))
	for axis, start := range c.Box.Start {
		switch {
		case !slices.Contains(c.free, axis):
			parts[axis] = strconv.Itoa(start)
		case c.Box.Count[axis] == c.shape[axis]:
			parts[axis] = ":"
		default:
			parts[axis] = fmt.Sprintf("%d:%d", start, start+c.Box.Count[axis])
		}
	}
	if !slices.ContainsFunc(parts, func(part string) bool { return part != ":" }) {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
