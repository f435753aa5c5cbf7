package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// A conversion is what convert leaves out or changes on the way.
type conversion struct {
	choice
	compress          *operator.Operator
	omittedAttributes naming
}

func (c *conversion) addFlags(cmd *cobra.Command) {
	c.addVariableFlag(cmd)
	c.addPartFlags(cmd)
	cmd.Flags().StringArrayVar(&c.omittedAttributes.typed, "omit-attribute", nil, "not these `attributes`, named as for --var")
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
	if !c.omittedAttributes.isEmpty() {
		if err := c.checkOmittedAttributes(r); err != nil {
			return nil, err
		}
		options = append(options, engine.OnlyAttributes(func(name string) bool { return !c.omitsAttribute(r, name) }))
	}
	steps, err := c.stepsOf(r)
	return append(options, engine.OnlySteps(steps.start, steps.len(), steps.stride)), err
}

// changesValues reports whether the copy may have other values than the input, or have them in other places.
func (c *conversion) changesValues() bool {
	isLossy := c.compress != nil && strings.EqualFold(c.compress.Name, "zfp")
	return isLossy || c.steps.text != "" || len(c.box) > 0 || !c.variables.isEmpty() // which changes vtk.xml
}

// checkOmittedAttributes refuses a name that a stored dataset lacks, since the attribute that was meant would be copied.
func (c *conversion) checkOmittedAttributes(r *engine.Engine) error {
	if r.Mode() != engine.ReadRandomAccess {
		return nil
	}
	all, damage := r.Attributes()
	_, err := c.omittedAttributes.pick(r.Name(), attributeNames(all))
	if missing, ok := errors.AsType[noSuchVariable](err); ok && damage == nil { // else the copy reports the damage
		return fmt.Errorf("--omit-attribute: %s has no attribute %q; bpls -a lists those it has", r.Name(), missing.name)
	}
	return nil
}

func (c *conversion) omitsAttribute(r *engine.Engine, name string) bool {
	if !c.omittedAttributes.known[name] && r.Mode() != engine.ReadRandomAccess {
		ofStep, _ := r.AttributesSince(r.CurrentStep()) // the copy meets the same damage
		c.omittedAttributes.learn(attributeNames(ofStep)...)
	}
	c.omittedAttributes.learn(name)
	return c.omittedAttributes.has(name)
}

func attributeNames(attributes []variable.Attribute) []string {
	names := make([]string, len(attributes))
	for i, a := range attributes {
		names[i] = a.Name
	}
	return names
}

func (c *conversion) cellsOf(info variable.Info) (selection.Box, []int, error) {
	chosen, err := c.regionOf(info.Name, info.Shape)
	if err != nil {
		err = fmt.Errorf("%w; --var leaves out the arrays that the box is not for", err)
	}
	return chosen.Box, chosen.Stride, err
}
