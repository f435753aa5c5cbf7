package tools

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Subset is what Copy takes of a dataset, and how it stores that. A field that is nil changes nothing.
type Subset struct {
	Steps        *Steps
	HasVariable  func(name string) bool
	HasAttribute func(name string) bool
	// Cells returns the box and the stride to take of an array, all in the caller's order of axes.
	Cells func(variable.Info) (selection.Box, []int, error)
	// Encoder takes the place of the operators of the arrays that it is meant for.
	Encoder compress.Encoder
}

// Steps is every Stride-th of Count steps, from First on. A nil Steps is all steps.
type Steps struct {
	First, Count, Stride int
}

// endBefore reports whether step n and all later ones lie outside.
func (s *Steps) endBefore(n int) bool { return s != nil && n-s.First >= s.Count }

// has reports whether step n is taken.
func (s *Steps) has(n int) bool {
	return s == nil || n >= s.First && !s.endBefore(n) && (n-s.First)%s.Stride == 0
}

// recodingOf returns what a frame and its siblings become.
func (c *copier) recodingOf(ctx context.Context, f *core.Frame) (core.Recoding, error) {
	to := core.Recoding{Info: f.Info, SkipBoundsCheck: c.skipBoundsCheck}
	if f.Info.Kind.IsValue() {
		err := c.sparse.adjust(ctx, &to.Info)
		return to, err
	}
	c.chooseEncoder(&to)
	if to.Encoder != nil {
		if err := to.Encoder.Accepts(f.Info.Type, len(f.Box.Count)); err != nil {
			return to, err
		}
	}
	if c.Cells == nil || f.Info.Kind == variable.LocalArray {
		return to, nil
	}
	err := c.chooseCells(&to)
	return to, err
}

func (c *copier) chooseEncoder(to *core.Recoding) {
	to.Encoder = c.w.Definitions().Encoder(to.Info.Name)
	if to.Encoder != nil || c.Encoder == nil {
		return
	}
	traits := c.Encoder.Traits()
	switch {
	case traits.Plain:
		to.Decode = true
	case !traits.ForFloats || slices.Contains(floatTypes, to.Info.Type):
		to.Encoder = c.Encoder
	}
}

var floatTypes = []variable.Type{variable.Float32, variable.Float64, variable.Complex64, variable.Complex128}

func (c *copier) chooseCells(to *core.Recoding) error {
	order := c.r.Order()
	shape := to.Info.Shape
	box, stride, err := c.Cells(order.Info(to.Info))
	if err != nil {
		return err
	}
	if len(stride) == 0 {
		stride = slices.Repeat([]int{1}, len(shape))
	}
	region := selection.Region{Box: order.Box(box.Clone()), Stride: order.Dims(slices.Clone(stride))}
	if err := order.Check(region.Box, shape); err != nil {
		return err
	}
	if err := order.CheckStride(region.Stride, len(shape)); err != nil {
		return err
	}
	to.Region = &region
	to.Info.Shape = region.AppendShape(nil)
	c.cuts[to.Info.Name] = schema.Cut{Shape: shape, Start: region.Box.Start, Count: to.Info.Shape, Stride: region.Stride}
	return nil
}
