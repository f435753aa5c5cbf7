//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// varies is PASO_VARIES as an int.
const varies = -1

// period is a paso_period.
type period struct {
	firstStep int
	stepCount int
	isDamaged bool
	blocks    int
	info      variable.Info
}

func (a *array) periods(ctx context.Context) ([]period, error) {
	if surveyed := a.surveyed.Load(); surveyed != nil {
		return *surveyed, nil
	}
	var periods []period
	var room [maxAxes]int
	steps, err := a.possibleSteps(ctx)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		periods, err = a.addStep(ctx, periods, step, room[:])
		if err != nil {
			return nil, err
		}
	}
	return periods, nil
}

// addStep lengthens the last of the periods by a step, or starts one.
func (a *array) addStep(ctx context.Context, periods []period, step int, room []int) ([]period, error) {
	next, err := a.periodOfStep(ctx, step, room)
	switch {
	case errors.Is(err, engine.ErrDamaged):
		next = period{firstStep: step, stepCount: 1, isDamaged: true}
	case errors.Is(err, engine.ErrNotFound):
		return periods, nil
	case err != nil:
		return nil, err
	}
	if last := len(periods) - 1; last >= 0 && periods[last].isContinuedBy(&next) {
		periods[last].stepCount++
		return periods, nil
	}
	next.info.Shape = slices.Clone(next.info.Shape)
	return append(periods, next), nil
}

// survey finds the periods of the inquired variables that are in every step. Most of what a
// period costs is to fetch the metadata of its steps, which happens here once for them all.
func (d *dataset) survey(ctx context.Context) error {
	if d.engine.Mode() != engine.ReadRandomAccess {
		return d.named(invalid("paso_survey needs the mode PASO_READ_RANDOM_ACCESS"))
	}
	arrays, err := d.unsurveyedInEveryStep(ctx)
	if err != nil {
		return err
	}
	var room [maxAxes]int
	periods := make([][]period, len(arrays))
	for step := range d.engine.NumSteps() {
		for i, a := range arrays {
			periods[i], err = a.addStep(ctx, periods[i], step, room[:])
			if err != nil {
				return err
			}
		}
	}
	for i, a := range arrays {
		a.surveyed.Store(&periods[i])
	}
	return nil
}

func (d *dataset) unsurveyedInEveryStep(ctx context.Context) ([]*array, error) {
	d.naming.RLock()
	inquired := slices.Collect(maps.Values(d.arrays))
	d.naming.RUnlock()

	var arrays []*array
	for _, a := range inquired {
		if a.surveyed.Load() != nil {
			continue
		}
		steps, err := a.possibleSteps(ctx)
		if err != nil {
			return nil, err
		}
		if len(steps) == d.engine.NumSteps() {
			arrays = append(arrays, a)
		}
	}
	return arrays, nil
}

// possibleSteps returns the steps that have the variable. The engine cannot tell past a damaged one, so all those count.
func (a *array) possibleSteps(ctx context.Context) ([]int, error) {
	steps, err := a.Steps(ctx)
	if !errors.Is(err, engine.ErrDamaged) {
		return steps, err
	}
	next := 0
	if len(steps) > 0 {
		next = steps[len(steps)-1] + 1
	}
	for step := next; step < a.dataset.engine.NumSteps(); step++ {
		steps = append(steps, step)
	}
	return steps, nil
}

// periodOfStep may leave the shape in room.
func (a *array) periodOfStep(ctx context.Context, step int, room []int) (p period, err error) {
	if err := ctx.Err(); err != nil {
		return p, a.named(err)
	}
	p = period{firstStep: step, stepCount: 1}
	p.info, err = a.Peek(ctx, room, engine.AtStep(step))
	if err != nil || p.info.Kind != variable.LocalArray {
		return p, err
	}
	blocks, err := a.Blocks(ctx, engine.AtStep(step))
	p.blocks = len(blocks)
	p.info.Shape = commonExtents(blocks)
	return p, err
}

func commonExtents(blocks []variable.Block) []int {
	if len(blocks) == 0 {
		return nil
	}
	extents := slices.Clone(blocks[0].Box.Count)
	for i := range blocks {
		count := blocks[i].Box.Count
		for axis := range extents {
			if axis >= len(count) || count[axis] != extents[axis] {
				extents[axis] = varies
			}
		}
	}
	return extents
}

func (p *period) isContinuedBy(next *period) bool {
	return p.firstStep+p.stepCount == next.firstStep &&
		p.isDamaged == next.isDamaged &&
		p.blocks == next.blocks &&
		p.info.Type == next.info.Type &&
		p.info.Kind == next.info.Kind &&
		p.info.JoinedAxis == next.info.JoinedAxis &&
		slices.Equal(p.info.Shape, next.info.Shape) &&
		isSameLayout(p.info.Layout, next.info.Layout)
}

func isSameLayout(a, b *variable.Layout) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Name == b.Name && a.Size == b.Size && slices.Equal(a.Fields, b.Fields)
}
