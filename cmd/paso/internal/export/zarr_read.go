package export

import (
	"context"
	"iter"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// getsAtOnce hides the wait for a server where one Get cannot cover many steps or blocks.
const getsAtOnce = 16

// A fieldReader has the cells of a field. Their axes are the variable's steps, its blocks, its own axes and
// those of the field. The first two are always there, if only with one cell.
type fieldReader struct {
	*timeline
	field field
}

const (
	stepsAxis = iota
	blocksAxis
	outerAxes
)

func (f fieldReader) shape() []int {
	return slices.Concat([]int{f.stepCount, max(f.blockCount, 1)}, f.cut.extents, f.field.shape)
}

// arrayOf returns the field as an array without some of the outer axes. Of those it has the first cell.
func (f fieldReader) arrayOf(hasSteps, hasBlocks bool) *zarr.Array {
	shape := f.shape()
	var kept []int
	for axis := range shape {
		if (axis != stepsAxis || hasSteps) && (axis != blocksAxis || hasBlocks) {
			kept = append(kept, axis)
		}
	}
	a := &zarr.Array{Type: f.field.typ, OuterAxes: outerAxes - (len(shape) - len(kept)), LongestString: f.longestString}
	for _, axis := range kept {
		a.Shape = append(a.Shape, shape[axis])
	}
	a.Read = func(ctx context.Context, box selection.Box, out zarr.Cells) error {
		return f.read(ctx, spread(box, kept, len(shape)), out)
	}
	return a
}

// spread puts the axes of a box at some places among more axes, along which it takes the first cell.
func spread(box selection.Box, places []int, axes int) selection.Box {
	wide := selection.All(slices.Repeat([]int{1}, axes)...)
	for i, axis := range places {
		wide.Start[axis] = box.Start[i]
		wide.Count[axis] = box.Count[i]
	}
	return wide
}

// axesOf returns a box along some of its axes.
func axesOf(box selection.Box, from, to int) selection.Box {
	return selection.Box{Start: box.Start[from:to], Count: box.Count[from:to]}
}

func (f fieldReader) read(ctx context.Context, box selection.Box, out zarr.Cells) (err error) {
	if f.Layout == nil {
		err = f.readElements(ctx, box, out)
	} else {
		err = f.readField(ctx, box, out.Data)
	}
	if f.field.typ == zarr.Bool { // which is 0 or 1 in Zarr
		for i, b := range out.Data {
			out.Data[i] = min(b, 1)
		}
	}
	return err
}

// readField reads structs a slab at a time, and keeps what the box has of the field.
func (f fieldReader) readField(ctx context.Context, box selection.Box, out []byte) error {
	ofStructs := outerAxes + len(f.cut.extents)
	elements := axesOf(box, 0, ofStructs)
	spans := f.field.spansOf(axesOf(box, ofStructs, len(box.Count)))
	size := f.Layout.Size
	var structs []byte
	for slab := range elements.Slabs(slabSize / size) {
		structs = slices.Grow(structs[:0], slab.Size()*size)[:slab.Size()*size]
		if err := f.readElements(ctx, slab, zarr.Cells{Data: structs}); err != nil {
			return err
		}
		for element := range slices.Chunk(structs, size) {
			for _, s := range spans {
				out = out[copy(out, element[s.from:s.to]):]
			}
		}
	}
	return nil
}

type span struct{ from, to int }

// spansOf returns the bytes of a struct that a box of the field's cells takes.
func (f field) spansOf(box selection.Box) (spans []span) {
	size := f.typ.Size()
	for cell := range box.Slabs(1) {
		index := 0
		for axis, position := range cell.Start {
			index = index*f.shape[axis] + position
		}
		from := f.offset + index*size
		if last := len(spans) - 1; last >= 0 && spans[last].to == from {
			spans[last].to += size
		} else {
			spans = append(spans, span{from, from + size})
		}
	}
	return spans
}

// A get is one call of the engine: some steps that follow each other in the dataset, of one block.
type get struct {
	stretch     *stretch
	step, steps int
	block       int // an index into the stretch's shapes
}

// readElements fills out with a box of steps, blocks and the variable's own axes.
func (t *timeline) readElements(ctx context.Context, box selection.Box, out zarr.Cells) error {
	own := axesOf(box, outerAxes, len(box.Count))
	gets, getsCtx := errgroup.WithContext(ctx)
	gets.SetLimit(getsAtOnce)
	done := 0
	for g := range t.getsOf(box) {
		if getsCtx.Err() != nil {
			break
		}
		from, to := done, done+g.steps*own.Size()
		gets.Go(func() error { return t.perform(getsCtx, g, own, out, span{from, to}) })
		done = to
	}
	if err := gets.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// getsOf yields the Gets of a box, in the order of its cells.
func (t *timeline) getsOf(box selection.Box) iter.Seq[get] {
	return func(yield func(get) bool) {
		steps := t.job.steps
		joinsSteps := box.Count[blocksAxis] == 1 && (len(steps) < 2 || steps[1] == steps[0]+1)
		end := box.Start[stepsAxis] + box.Count[stepsAxis]
		for index := box.Start[stepsAxis]; index < end; {
			s := t.stretchAt(index)
			g := get{stretch: s, step: steps[s.position+index-s.before], steps: 1}
			if joinsSteps {
				g.steps = min(end, s.before+s.count) - index
			}
			for block := range box.Count[blocksAxis] {
				g.block = box.Start[blocksAxis] + block
				if !yield(g) {
					return
				}
			}
			index += g.steps
		}
	}
}

// stretchAt counts the steps that have the variable.
func (t *timeline) stretchAt(index int) *stretch {
	after := sort.Search(len(t.stretches), func(i int) bool { return t.stretches[i].before > index })
	return &t.stretches[after-1]
}

// perform fills some cells of out.
func (t *timeline) perform(ctx context.Context, g get, own selection.Box, out zarr.Cells, cells span) error {
	selectors := []engine.Selector{engine.StepRange(g.step, g.steps), t.fill}
	if t.Kind == variable.LocalArray {
		selectors = append(selectors, engine.BlockID(max(t.job.Block, 0)+g.block))
	}
	if shape := g.stretch.shapes[g.block]; len(shape) > 0 {
		c, err := t.job.cutOf(t.source, shape)
		if err != nil {
			return err
		}
		region := c.region.Narrow(spread(own, c.axes, len(shape)))
		selectors = append(selectors, engine.In(region.Box), engine.Stride(region.Stride...))
	}
	if t.Type != variable.String {
		size := t.ElementSize()
		return g.stretch.array.Get(ctx, t.r, out.Data[cells.from*size:cells.to*size], selectors...)
	}
	values, err := g.stretch.array.Values(ctx, t.r, selectors...)
	for i, value := range values {
		out.Strings[cells.from+i] = portableText(value.String())
	}
	return err
}
