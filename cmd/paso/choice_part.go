package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// addPartFlags adds --steps and --box.
func (c *choice) addPartFlags(cmd *cobra.Command) {
	cmd.Flags().VarP(&c.steps, "steps", "s", "only these `steps`, as in Python: 5, 10:20, ::10, or -1 for the last")
	cmd.Flags().VarP(&c.box, "box", "b", "only these `cells` of an array, a slice for each axis as in Python: 0:64,5,::2")
}

// regionOf returns the chosen cells of an array.
func (c *choice) regionOf(name string, shape []int) (selection.Region, error) {
	if len(c.box) > len(shape) {
		return selection.Region{}, fmt.Errorf("--box has %s, and variable %q has shape %v", counted(len(c.box), "slice"), name, shape)
	}
	chosen := selection.Region{Box: selection.All(shape...).Clone()}
	for axis, n := range shape {
		cells, err := c.box.along(axis).in(n)
		if err != nil {
			return selection.Region{}, fmt.Errorf("--box: variable %q has shape %v: %w", name, shape, err)
		}
		chosen.Box.Start[axis], chosen.Box.Count[axis] = cells.start, cells.len()
		chosen.Stride = append(chosen.Stride, min(cells.stride, max(cells.len(), 1)))
	}
	return chosen, nil
}

// inRegion returns selectors for a region, followed by the others.
func inRegion(cells selection.Region, others ...engine.Selector) []engine.Selector {
	return append([]engine.Selector{engine.In(cells.Box), engine.Stride(cells.Stride...)}, others...)
}

// stepsOf returns the chosen steps. A stream's have no end, unless --steps gives one.
func (c *choice) stepsOf(r *engine.Engine) (interval, error) {
	total := r.NumSteps()
	if r.Mode() != engine.ReadRandomAccess {
		if c.steps.fromEnd() {
			return interval{}, errors.New("--steps cannot count from the end of a live stream")
		}
		total = math.MaxInt
	}
	steps, err := c.steps.in(total)
	if err != nil {
		err = fmt.Errorf("--steps: %s has %s: %w", r.Name(), counted(r.NumSteps(), "step"), err)
	}
	return steps, err
}

// eachStep yields the numbers of the chosen steps, which engine.AtStep takes. An error is the last that it yields.
func (c *choice) eachStep(ctx context.Context, r *engine.Engine) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		steps, err := c.stepsOf(r)
		switch {
		case err != nil:
			yield(0, err)
		case r.Mode() == engine.ReadRandomAccess:
			for n := steps.start; n < steps.end; n += min(steps.stride, steps.end) {
				if err := ctx.Err(); !yield(n, err) || err != nil {
					return
				}
			}
			if err := r.Damage(); err != nil && steps.end == r.NumSteps() {
				yield(steps.end, err)
			}
		default:
			for n, err := range r.Steps(ctx) {
				if err != nil {
					yield(n, err)
					return
				}
				if steps.has(n) && !yield(n, nil) || n+1 >= steps.end {
					return
				}
			}
		}
	}
}
