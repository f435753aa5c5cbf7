package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A differ is one run of diff.
type differ struct {
	choice                        choice
	tolerance                     tolerance
	quiet, json, ignoreAttributes bool
	// bMayLack is set if what only A has does not settle a quiet comparison.
	bMayLack bool

	a, b       side
	report     diffReport
	attributes attributeDiff
	names      map[string]bool // of the variables and attributes seen
	progress   engine.Progress
	draw       func(engine.Progress)
	wipe       func()
}

func newDiff() *cobra.Command {
	var d differ
	var both endpoint
	cmd := &cobra.Command{
		Use:   "diff A B [VAR...]",
		Short: "Compare the values of two datasets",
		Long: `Diff compares two datasets step by step. For each variable it gives how many cells
differ, and the first and the largest difference. It lists the steps, variables,
attributes and cells that only one has, and the types and shapes that differ.

Numbers a and b are the same if |a - b| <= atol + rtol * max(|a|, |b|), or if both
are NaN. How a global array is cut into blocks does not count, nor do format and
compression. Local arrays are compared block by block.

Exit status: 0 same, 1 different, 2 damage or any other failure.`,
		Example: `  paso diff serial.bp parallel.bp
  paso diff --rtol 1e-12 old.bp new.bp T 'fields/*'
  paso diff --steps -1 whole.bp restarted.bp
  paso diff --ignore-attributes --quiet cfg.ildg cfg.nersc && echo same
  paso diff --json old.bp new.bp | jq '.differences[].largest'`,
		Args: operandsThenVariables(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !isTolerance(d.tolerance.absolute) || !isTolerance(d.tolerance.relative) {
				return usageError(cmd, errors.New("--atol and --rtol must be finite, and 0 or more"))
			}
			d.a.endpoint, d.b.endpoint = both, both
			d.a.path, d.b.path = args[0], args[1]
			d.choice.addOperands(args[2:])
			return d.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&d.tolerance.absolute, "atol", 0, "the absolute `tolerance`")
	flags.Float64Var(&d.tolerance.relative, "rtol", 0, "the relative `tolerance`")
	flags.BoolVarP(&d.quiet, "quiet", "q", false, "print nothing, and stop at the first difference")
	flags.BoolVar(&d.json, "json", false, "print the result as one JSON object")
	flags.BoolVar(&d.ignoreAttributes, "ignore-attributes", false, "compare variables only")
	cmd.MarkFlagsMutuallyExclusive("quiet", "json")
	d.choice.addVariableFlag(cmd)
	d.choice.addPartFlags(cmd)
	both.addFlags(cmd, "A and B")
	return cmd
}

func isTolerance(x float64) bool { return x >= 0 && x <= math.MaxFloat64 }

func (d *differ) run(cmd *cobra.Command) error {
	err := d.compare(cmd)
	d.attributes.finish()
	if errors.Is(err, engine.ErrRewound) {
		d.report = newDiffReport(d.a.path, d.b.path) // what was found is of a run that is gone
	}
	d.report.Same = err == nil && len(d.report.Differences) == 0
	if err != nil {
		d.report.Error = err.Error()
	}
	switch {
	case d.json:
		err = errors.Join(err, printJSON(cmd.OutOrStdout(), d.report))
	case !d.quiet:
		err = errors.Join(err, d.report.printText(cmd.OutOrStdout()))
	}
	return answer(d.report.Same, err)
}

func (d *differ) compare(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	d.draw, d.wipe = showProgress(cmd)
	d.names = map[string]bool{}
	d.report = newDiffReport(d.a.path, d.b.path)
	d.attributes.ongoing = map[string]ongoingDifference{}
	defer d.wipe()
	for _, s := range []*side{&d.a, &d.b} {
		if s.r, err = s.openReader(ctx); err != nil {
			return err
		}
		d.choice.learnNames(s.r, &d.choice.variables)
		s.arrays = map[string]*engine.Array{}
		s.attributes = map[string]*variable.Attribute{}
		var stop func()
		s.next, stop = iter.Pull2(d.choice.eachStep(ctx, s.r))
		defer func() {
			stop()
			d.wipe()
			if !d.quiet || s.r.Dataset().WriterDied && !d.bMayLack {
				s.noteGaps(cmd, s.r)
			}
			err = errors.Join(err, s.r.Abandon(ctx))
		}()
	}
	a, b := &d.a, &d.b
	err = cmp.Or(a.advance(), b.advance())
	for err == nil && !d.settled() && min(a.step, b.step) != noStep {
		// Steps that are counted from the end are paired in order, and others by number.
		switch {
		case a.step == b.step || d.choice.steps.fromEnd() && max(a.step, b.step) != noStep:
			if err = d.compareStep(ctx); err == nil && !d.settled() {
				err = cmp.Or(a.advance(), b.advance())
			}
		case a.step < b.step:
			d.report.note(topic{What: "steps", Only: "A"}, a.step)
			err = a.advance()
		default:
			d.report.note(topic{What: "steps", Only: "B"}, b.step)
			err = b.advance()
		}
	}
	if err != nil || d.settled() {
		return err
	}
	if d.report.Steps+len(d.report.Differences) == 0 && d.choice.steps.text != "" {
		return fmt.Errorf("--steps %s chooses no step, so nothing was compared", d.choice.steps.text)
	}
	return d.choice.checkVariables(a.name()+", like "+b.name()+",", slices.Collect(maps.Keys(d.names)))
}

// settled reports whether nothing more needs to be read.
func (d *differ) settled() bool {
	if d.bMayLack {
		return len(d.report.Differences) > d.report.onlyInA
	}
	return d.quiet && len(d.report.Differences) > 0
}

func (d *differ) compareStep(ctx context.Context) error {
	d.progress.Steps = d.a.step
	d.progress.TotalSteps = d.a.r.NumSteps()
	inA, errA := d.a.r.Variables(engine.AtStep(d.a.step))
	inB, errB := d.b.r.Variables(engine.AtStep(d.b.step))
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	d.choice.variables.learnVariables(slices.Concat(inA, inB))
	for name, p := range pairs(inA, inB, func(info *variable.Info) string { return info.Name }) {
		d.names[name] = true
		if !d.choice.hasVariable(name) || d.settled() {
			continue
		}
		if only := p.only(); only != "" {
			d.report.note(topic{What: "variable", Name: name, Only: only}, d.a.step)
		} else if err := d.compareVariable(ctx, p.a, p.b); err != nil {
			return err
		}
	}
	d.report.Steps++
	d.progress.Steps++
	d.draw(d.progress)
	if d.ignoreAttributes {
		return nil
	}
	return d.compareAttributes()
}

// A pair is what A and B have under one name. One of them may be nil.
type pair[T any] struct{ a, b *T }

func (p pair[T]) only() string {
	switch {
	case p.b == nil:
		return "A"
	case p.a == nil:
		return "B"
	}
	return ""
}

// pairs merges two lists that are sorted by name.
func pairs[T any](a, b []T, name func(*T) string) iter.Seq2[string, pair[T]] {
	return func(yield func(string, pair[T]) bool) {
		for len(a)+len(b) > 0 {
			var p pair[T]
			takeA := len(b) == 0 || len(a) > 0 && name(&a[0]) <= name(&b[0])
			takeB := len(a) == 0 || len(b) > 0 && name(&b[0]) <= name(&a[0])
			if takeA {
				p.a = &a[0]
				a = a[1:]
			}
			if takeB {
				p.b = &b[0]
				b = b[1:]
			}
			if !yield(name(cmp.Or(p.a, p.b)), p) {
				return
			}
		}
	}
}
