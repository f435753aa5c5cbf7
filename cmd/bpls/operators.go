package main

import (
	"context"
	"maps"
	"slices"

	"github.com/paso/paso/engine"
)

// listOperators names the operators of all variables, chosen by a mask or not.
func listOperators(ctx context.Context, d *dataset, l *listing, c *console) {
	found := map[string]bool{}
	for i := range l.variables {
		e := &entry{Summary: &l.variables[i], data: d}
		if e.Kind.IsValue() {
			continue
		}
		name, err := e.firstOperator(ctx)
		if name != "" {
			found[name] = true
		}
		c.complain(err)
		if c.isCutOff {
			return
		}
	}
	c.stdout.printf("Operators used in this file:\n")
	for _, name := range slices.Sorted(maps.Keys(found)) {
		c.stdout.printf(" * %s\n", name)
	}
}

// firstOperator returns the operator of the variable's first compressed block, or "" if there is none.
func (e *entry) firstOperator(ctx context.Context) (string, error) {
	if err := e.inquire(ctx); err != nil {
		return "", err
	}
	for _, step := range e.Steps {
		for frame, err := range e.array.Frames(ctx, engine.AtStep(step)) {
			if err != nil {
				return "", err
			}
			if frame.Compressed && frame.StoredSize > 0 {
				return frame.Operator(ctx)
			}
		}
	}
	return "", nil
}
