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
		err := e.inquire()
		for name, nth := "", 0; err == nil && name == "" && nth < len(e.Steps); nth++ {
			if name, err = e.cells.OperatorName(ctx, engine.AtStep(e.Steps[nth])); name != "" {
				found[name] = true
			}
		}
		c.complain(err)
	}
	c.stdout.printf("Operators used in this file:\n")
	for _, name := range slices.Sorted(maps.Keys(found)) {
		c.stdout.printf(" * %s\n", name)
	}
}
