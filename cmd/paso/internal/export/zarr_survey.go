package export

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A timeline is what the chosen steps have of a variable.
type timeline struct {
	*source
	job       *zarrPlan
	stretches []stretch
	stepCount int
	// blockCount is the extent of the axis of a local array's blocks, or -1 if there is no such axis.
	blockCount int
	// cut is that of its first step. Every other has the same extents.
	cut cut
	// hasOneShape is set if the stored shape, too, is always the same.
	hasOneShape bool

	longestString int
	hasOddText    bool // some string is not UTF-8
	// firstHole is the first step in which no block covers some chosen cell, or -1. fill is for such cells.
	firstHole int
	fill      engine.Selector
}

// A stretch is chosen steps that follow each other, and have a variable under one name and with the same shapes.
type stretch struct {
	position, count int
	before          int // the steps of the timeline's earlier stretches
	array           *engine.Array
	// shapes has the array's shape, or that of each chosen block of a local array.
	shapes [][]int
}

// A cut is what --box takes of a shape.
type cut struct {
	shape  []int
	region selection.Region
	// axes are those that the output keeps, and extents has the chosen cells along each.
	axes, extents []int
}

func (p *zarrPlan) cutOf(s *source, shape []int) (cut, error) {
	if s.Kind == variable.GlobalValue {
		return cut{}, nil
	}
	region, err := p.Region(s.Name, shape)
	if err != nil {
		return cut{}, err
	}
	c := cut{shape: shape, region: region}
	for axis, extent := range region.AppendShape(nil) {
		if !p.DropsAxis(axis) {
			c.axes = append(c.axes, axis)
			c.extents = append(c.extents, extent)
		}
	}
	return c, nil
}

// survey goes through the chosen steps.
func (p *zarrPlan) survey(ctx context.Context) error {
	for n, err := range p.Steps {
		if err != nil {
			return err
		}
		if err := p.surveyStep(ctx, n); err != nil {
			return err
		}
		p.steps = append(p.steps, n)
	}
	p.planSteps = len(p.steps)
	return nil
}

func (p *zarrPlan) surveyStep(ctx context.Context, n int) error {
	if err := p.find(ctx, n); err != nil {
		return err
	}
	for _, s := range p.sources[len(p.timelines):] {
		p.timelines[s] = &timeline{source: s, job: p, firstHole: -1, hasOneShape: true}
	}
	for _, s := range p.present {
		if s.refusal != nil {
			continue
		}
		if err := p.timelines[s].add(ctx, n); err != nil {
			return err
		}
	}
	if err := p.numbering.add(ctx, p, n); err != nil {
		return err
	}
	return p.surveyAttributes(n)
}

// add takes in step n. If Zarr cannot hold that, it sets the source's refusal.
func (t *timeline) add(ctx context.Context, n int) error {
	shapes := [][]int{t.now.Shape}
	if t.Kind == variable.LocalArray {
		blocks, err := t.array.Blocks(ctx, engine.AtStep(n))
		if err != nil {
			return err
		}
		if shapes, t.refusal = t.shapesOf(blocks, n); t.refusal != nil {
			return nil
		}
	}
	if t.refusal = t.extend(shapes, n); t.refusal != nil {
		return nil
	}
	t.stepCount++
	if err := t.lookForHoles(ctx, n); err != nil {
		return err
	}
	if t.Type == variable.String {
		return t.measureStrings(ctx, n)
	}
	return nil
}

func (t *timeline) shapesOf(blocks []variable.Block, n int) (shapes [][]int, refusal error) {
	chosen := t.job.Block
	switch {
	case len(blocks) == 0:
		return nil, t.refuse("has no blocks in step %d", n)
	case chosen >= len(blocks):
		return nil, t.refuse("has no block %d in step %d, but only %d blocks", chosen, n, len(blocks))
	case chosen >= 0:
		blocks = blocks[chosen:][:1]
	}
	for _, block := range blocks {
		shapes = append(shapes, slices.Clone(block.Box.Count))
	}
	return shapes, nil
}

// extend adds the present step to the last stretch, or to a new one.
func (t *timeline) extend(shapes [][]int, n int) (refusal error) {
	next := stretch{position: len(t.job.steps), count: 1, before: t.stepCount, array: t.array, shapes: shapes}
	if len(t.stretches) == 0 {
		t.stretches = append(t.stretches, next)
		return t.begin(shapes, n)
	}
	last := &t.stretches[len(t.stretches)-1]
	switch {
	case !slices.EqualFunc(last.shapes, shapes, slices.Equal):
		t.stretches = append(t.stretches, next)
		return t.checkShapes(shapes, n)
	case last.array == t.array && last.position+last.count == next.position:
		last.count++
	default:
		next.shapes = last.shapes // which saves their memory
		t.stretches = append(t.stretches, next)
	}
	return nil
}

// begin takes the shapes of the variable's first step.
func (t *timeline) begin(shapes [][]int, n int) (refusal error) {
	t.blockCount = -1
	if t.Kind == variable.LocalArray && t.job.Block < 0 {
		t.blockCount = len(shapes)
	}
	if t.cut, refusal = t.job.cutOf(t.source, shapes[0]); refusal != nil {
		return fmt.Errorf("step %d: %w", n, refusal)
	}
	most := math.MaxInt / max(t.r.NumSteps(), 1) / len(shapes) / max(t.ElementSize(), 1)
	if cells, ok := selection.Size(t.cut.extents...); !ok || cells > most {
		return t.refuse("has shape %v, which is more than a store can hold (choose cells with --box)", t.cut.extents)
	}
	return t.checkShapes(shapes, n)
}

func (t *timeline) checkShapes(shapes [][]int, n int) (refusal error) {
	if t.blockCount >= 0 && len(shapes) != t.blockCount {
		return t.refuse("changes from %d to %d blocks in step %d (choose with --steps or --block, or use --table and .arrow)", t.blockCount, len(shapes), n)
	}
	for _, shape := range shapes {
		c, err := t.job.cutOf(t.source, shape)
		if err != nil {
			return fmt.Errorf("step %d: %w", n, err)
		}
		t.hasOneShape = t.hasOneShape && slices.Equal(shape, t.cut.shape)
		switch {
		case slices.Equal(c.extents, t.cut.extents):
		case t.blockCount > 1:
			return t.refuse("has blocks of unequal shapes: its first is %v, and one in step %d is %v "+
				"(choose with --block, --steps or --box, or use --table and .arrow)", t.cut.extents, n, c.extents)
		default:
			return t.refuse("changes its shape from %v to %v in step %d, which a Zarr array cannot "+
				"(choose the same cells with --steps or --box, or use --table and .arrow)", t.cut.extents, c.extents, n)
		}
	}
	return nil
}

func (t *timeline) lookForHoles(ctx context.Context, n int) error {
	mayHaveHoles := t.Kind == variable.GlobalArray || t.Kind == variable.LocalValue // of which a writer may have put none
	if !mayHaveHoles || t.firstHole >= 0 || slices.Contains(t.cut.extents, 0) {
		return nil
	}
	c := t.cut
	if !t.hasOneShape {
		c, _ = t.job.cutOf(t.source, t.now.Shape) // extend has made sure of it
	}
	holes, err := t.array.Unwritten(ctx, engine.AtStep(n), engine.In(c.region.Box), engine.Stride(c.region.Stride...))
	if len(holes) > 0 {
		t.firstHole = n
	}
	return err
}

// measureStrings lets chunks of strings have a bounded size too.
func (t *timeline) measureStrings(ctx context.Context, n int) error {
	values, err := t.array.Values(ctx, t.r, engine.AtStep(n), engine.SkipUnwritten())
	for _, value := range values {
		text := portableText(value.String())
		if text != value.String() && !t.hasOddText {
			t.hasOddText = true
			t.job.note("variable %q has bytes that are not UTF-8, which become escapes such as \\xe9", t.Name)
		}
		t.longestString = max(t.longestString, len(text))
	}
	return err
}

// chooseFill settles what unwritten cells become: the number of --fill, or NaN, or an integer variable's _FillValue.
func (p *zarrPlan) chooseFill(t *timeline) (refusal error) {
	if t.firstHole < 0 {
		return nil
	}
	stated := p.attributes.of(t.Name)[fillAttribute]
	switch {
	case p.Fill != "":
		t.fill, refusal = t.fillWith(p.Fill)
	case partOf(t.Type) == variable.Float32 || partOf(t.Type) == variable.Float64:
		t.fill = engine.Fill(notANumber(t.Type))
		p.note("variable %q has cells that no block covers, first in step %d; they become NaN", t.Name, t.firstHole)
	case stated.Type == t.Type && stated.Len() == 1:
		t.fill = engine.Fill(stated.At(0))
	default:
		refusal = t.refuseHoles(t.firstHole)
	}
	return refusal
}
