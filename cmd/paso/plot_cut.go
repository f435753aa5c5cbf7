package main

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// maxLinePoints is far above a picture's width, since a line shows the extremes of each column of pixels.
const maxLinePoints = 1 << 16

// A cut is the cells of one step that a frame shows.
type cut struct {
	selection.Region
	array *engine.Array
	info  variable.Info
	// where selects the step, and a local array's block.
	where []engine.Selector
	// free has the axes that are drawn: at most two.
	free  []int
	title string
	notes []string
}

type outsideShape struct{ error }

func (c cut) isComplex() bool {
	return c.info.Type == variable.Complex64 || c.info.Type == variable.Complex128
}

func (s *subject) cut(ctx context.Context, step int) (c cut, err error) {
	c.where = []engine.Selector{engine.AtStep(step)}
	if c.array, err = engine.InquireArray(ctx, s.r, s.name); err != nil {
		return c, err
	}
	if c.info, err = c.array.Info(ctx, c.where...); err != nil {
		return c, err
	}
	shape := c.info.Shape
	block := ""
	if c.info.Kind == variable.LocalArray {
		blocks, err := c.array.Blocks(ctx, c.where...)
		if err != nil {
			return c, err
		}
		id := s.job.block
		if id < 0 || id >= len(blocks) {
			return c, outsideShape{fmt.Errorf("step %d: --block %d: variable %q has %s", step, id, s.name, counted(len(blocks), "block"))}
		}
		shape = blocks[id].Box.Count
		block = fmt.Sprintf(", block %d", id)
		c.where = append(c.where, engine.BlockID(id))
	} else if s.job.block != 0 {
		return c, fmt.Errorf("--block is for local arrays, and variable %q is a %v", s.name, c.info.Kind)
	}
	if c.Region, err = s.job.regionOf(s.name, shape); err != nil {
		return c, outsideShape{fmt.Errorf("step %d: %w", step, err)}
	}
	for axis, n := range c.AppendShape(nil) {
		if !s.job.box.drops(axis) && (n != 1 || s.varies(axis, len(shape))) {
			c.free = append(c.free, axis)
		}
	}
	c.cutMiddles()
	c.title = s.name + c.subscript(shape) + block
	return c, nil
}

// cutMiddles leaves the last two axes free. Short ones, which tend to be a vector's components, are cut first.
func (c *cut) cutMiddles() {
	const short = 4
	var axes []string
	taken := c.AppendShape(nil)
	for len(c.free) > 2 && c.Box.Size() > 0 {
		i := max(slices.IndexFunc(c.free, func(axis int) bool { return taken[axis] <= short }), 0)
		axis := c.free[i]
		c.Box.Start[axis] = c.Position(axis, taken[axis]/2)
		c.Box.Count[axis], c.Stride[axis] = 1, 1
		c.free = slices.Delete(c.free, i, i+1)
		axes = append(axes, strconv.Itoa(axis))
	}
	if len(axes) > 0 {
		c.notes = append(c.notes, "middle slice of axis "+strings.Join(axes, ", "))
	}
}

// subscript returns the --box that gives the cut, as in "[32, :, :]", or nothing for a whole array.
func (c cut) subscript(shape []int) string {
	parts := make([]string, len(shape))
	for axis, start := range c.Box.Start {
		switch {
		case !slices.Contains(c.free, axis):
			parts[axis] = strconv.Itoa(start)
		case c.Box.Count[axis] == shape[axis]:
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

// thin widens the stride until an axis has at most so many samples, and returns them.
func (s *subject) thin(c *cut, axis, most int) picture.Axis {
	if n := c.AppendShape(nil)[axis]; n > most {
		c.Stride[axis] *= (n-1)/most + 1
	}
	label := fmt.Sprintf("index on axis %d", axis)
	if axes := len(c.Box.Count); axes == 1 {
		label = "index"
	} else if s.r.Dataset().ColumnMajor {
		label += fmt.Sprintf(" (the writer's axis %d)", axes-1-axis)
	}
	return picture.Axis{Label: label, Start: c.Box.Start[axis], End: c.Box.Start[axis] + c.Box.Count[axis], Stride: c.Stride[axis]}
}

// frame reads a step's heat map or line.
func (s *subject) frame(ctx context.Context, step int) (f picture.Frame, err error) {
	c, err := s.cut(ctx, step)
	if err != nil {
		return f, err
	}
	f = picture.Frame{Title: fmt.Sprintf("%s, step %d", c.title, step), Quantity: s.quantity(c), Notes: c.notes}
	if c.Box.Size() == 0 {
		f.Notes = []string{"no cells"}
		return f, nil
	}
	switch len(c.free) {
	case 0:
		f.X = picture.Axis{End: 1, Stride: 1}
		f.At = []int{0}
	case 1:
		f.X = s.thin(&c, c.free[0], maxLinePoints)
		for i := range f.X.Len() {
			f.At = append(f.At, f.X.Start+i*f.X.Stride)
		}
		if f.X.Stride > 1 {
			f.Notes = append(f.Notes, fmt.Sprintf("stride %d", f.X.Stride))
		}
	default:
		y, x := c.free[0], c.free[1]
		most := s.job.cells(c.Box.Count[x], c.Box.Count[y])
		f.X, f.Y = s.thin(&c, x, most.X), s.thin(&c, y, most.Y)
		if max(f.X.Stride, f.Y.Stride) > 1 {
			f.Notes = append(f.Notes, fmt.Sprintf("stride %d, %d", f.Y.Stride, f.X.Stride))
		}
	}
	f.Values, err = s.values(ctx, c)
	return f, err
}

// longDoubleNaN has all bits of the exponent, and the first two of the significand.
var longDoubleNaN = variable.Float80{7: 0xc0, 8: 0xff, 9: 0x7f}

// values reads a cut as real numbers, with NaN where no block was written.
func (s *subject) values(ctx context.Context, c cut) (_ []float64, err error) {
	readAs := variable.Float64
	fill := engine.Fill(math.NaN())
	switch {
	case c.isComplex():
		readAs = variable.Complex128
		fill = engine.Fill(cmplx.NaN())
	case c.info.Type == variable.LongDouble: // As would refuse one beyond a float64, which is drawn as infinite
		readAs = variable.LongDouble
		fill = engine.Fill(longDoubleNaN)
	}
	if readAs != c.info.Type {
		if c.array, err = c.array.As(readAs); err != nil {
			return nil, err
		}
	}
	selectors := append(slices.Clip(c.where), fill)
	if len(c.Box.Count) > 0 {
		selectors = inRegion(c.Region, selectors...)
	}
	data, err := c.array.Read(ctx, s.r, selectors...)
	values := make([]float64, 0, len(data)/readAs.Size())
	for element := range slices.Chunk(data, readAs.Size()) {
		v := variable.NewValue(readAs, element)
		if c.isComplex() {
			values = append(values, cmplx.Abs(v.Complex128()))
		} else {
			values = append(values, v.Float64())
		}
	}
	return values, err
}
