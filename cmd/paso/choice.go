package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/region"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// A choice is the part of a dataset that --var, --steps and --box ask for.
type choice struct {
	variables []string
	steps     slice
	box       box
}

// addFlags adds --steps and --box, and --var unless the command takes its variable as an operand.
func (c *choice) addFlags(cmd *cobra.Command, withVariables bool) {
	if withVariables {
		cmd.Flags().StringArrayVarP(&c.variables, "var", "v", nil, "only this variable, or those that match a `name` with * and ?; may be repeated")
	}
	cmd.Flags().VarP(&c.steps, "steps", "s", "only these `steps`, as in Python: 5, 10:20, ::10, or -1 for the last")
	cmd.Flags().VarP(&c.box, "box", "b", "only these `cells` of an array, a slice for each axis as in Python: 0:64,5,::2")
}

// hasVariable reports whether a variable is chosen.
func (c *choice) hasVariable(name string) bool {
	return len(c.variables) == 0 || slices.ContainsFunc(c.variables, func(pattern string) bool { return matches(pattern, name) })
}

// plain leaves * and ? as the only special characters of a pattern, and lets them
// pass over slashes. Names of variables often have those, and brackets.
var plain = strings.NewReplacer("/", "\x00", "[", `\[`, `\`, `\\`)

func matches(pattern, name string) bool {
	ok, _ := path.Match(plain.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok || pattern == name
}

// checkPatterns refuses a pattern of a flag that matches none of a dataset's names.
func checkPatterns(flag string, patterns []string, dataset string, names []string) error {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			return fmt.Errorf("--%s: %s has no variable %q; bpls lists those it has", flag, dataset, pattern)
		}
	}
	return nil
}

func (c *choice) checkVariables(dataset string, names []string) error {
	return checkPatterns("var", c.variables, dataset, names)
}

// regionOf returns the chosen cells of an array. Axes that --box leaves out are taken whole.
func (c *choice) regionOf(name string, shape []int) (region.Region, error) {
	if len(c.box) > len(shape) {
		return region.Region{}, fmt.Errorf("--box has %s, and variable %q has shape %v", count(len(c.box), "slice"), name, shape)
	}
	chosen := region.Region{Box: selection.All(shape...).Clone()}
	for axis, n := range shape {
		var s slice
		if axis < len(c.box) {
			s = c.box[axis]
		}
		start, end, stride, err := s.in(n)
		if err != nil {
			return region.Region{}, fmt.Errorf("--box: variable %q has shape %v: %w", name, shape, err)
		}
		stride = min(stride, max(end-start, 1))
		chosen.Box.Start[axis], chosen.Box.Count[axis] = start, end-start
		chosen.Stride, chosen.Dropped = append(chosen.Stride, stride), append(chosen.Dropped, s.single)
		chosen.Count = append(chosen.Count, (end-start+stride-1)/stride)
	}
	return chosen, nil
}

// stepsOf returns the range of the chosen steps. A stream's has no end, unless --steps gives one.
func (c *choice) stepsOf(r *engine.Engine) (first, end, stride int, err error) {
	total := r.NumSteps()
	if r.Mode() != engine.ReadRandomAccess {
		if total = math.MaxInt; c.steps.fromEnd() {
			return 0, 0, 0, errors.New("--steps cannot count from the end of a live stream")
		}
	}
	if first, end, stride, err = c.steps.in(total); err != nil {
		err = fmt.Errorf("--steps: %s has %s: %w", r.Name(), count(r.NumSteps(), "step"), err)
	}
	return first, end, stride, err
}

// eachStep yields the numbers of the chosen steps, which engine.AtStep takes. An error is the last that it yields.
func (c *choice) eachStep(ctx context.Context, r *engine.Engine) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		first, end, stride, err := c.stepsOf(r)
		switch {
		case err != nil:
			yield(0, err)
		case r.Mode() == engine.ReadRandomAccess:
			for n := first; n < end; n += min(stride, end) {
				if err := ctx.Err(); !yield(n, err) || err != nil {
					return
				}
			}
			if err := r.Damage(); err != nil && end == r.NumSteps() {
				yield(end, err)
			}
		default:
			for n, err := range r.Steps(ctx) {
				if err != nil {
					yield(n, err)
					return
				}
				if chosen := n >= first && n < end && (n-first)%stride == 0; chosen && !yield(n, nil) || n+1 >= end {
					return
				}
			}
		}
	}
}
