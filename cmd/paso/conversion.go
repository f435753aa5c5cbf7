package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// A conversion is what convert leaves out or changes on the way.
type conversion struct {
	choice
	compress *operator.Operator
}

func (c *conversion) addFlags(cmd *cobra.Command) {
	c.addVariableFlag(cmd)
	c.addPartFlags(cmd)
	cmd.Flags().Func("compress", "store arrays with this `operator`, as NAME or NAME:KEY=VALUE,...", func(text string) error {
		op, err := operator.Parse(text)
		c.compress = &op
		return err
	})
}

func (c *conversion) options(r *engine.Engine) ([]engine.TaskOption, error) {
	options := []engine.TaskOption{engine.OnlyVariables(c.variablesOf(r))}
	if c.compress != nil {
		options = append(options, engine.CompressWith(*c.compress))
	}
	if len(c.box) > 0 {
		options = append(options, engine.OnlyCells(c.cellsOf))
	}
	if r.Members() != nil { // which are not all opened for names that the chosen steps have
		c.learnNames(r, &c.variables)
	}
	if c.variables.mayChange() && r.Mode() == engine.ReadRandomAccess {
		all, err := r.Variables()
		if err != nil {
			return nil, err
		}
		names := make([]string, len(all))
		for i, info := range all {
			names[i] = info.Name
		}
		if err := c.checkVariables(r.Name(), names); err != nil {
			return nil, err
		}
	}
	steps, err := c.stepsOf(r)
	return append(options, engine.OnlySteps(steps.start, steps.len(), steps.stride)), err
}

func (c *conversion) cellsOf(info variable.Info) (selection.Box, []int, error) {
	chosen, err := c.regionOf(info.Name, info.Shape)
	if err != nil {
		err = fmt.Errorf("%w; --var leaves out the arrays that the box is not for", err)
	}
	return chosen.Box, chosen.Stride, err
}
