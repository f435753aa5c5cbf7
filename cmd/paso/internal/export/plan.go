package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// maxRefusals keeps the message short.
const maxRefusals = 8

// plan finds the variables of some steps, makes the columns and starts the output.
func (e *exporter) plan(ctx context.Context, steps iter.Seq2[int, error]) error {
	for n, err := range steps {
		if err == nil {
			err = e.walk(ctx, n, func(piece) error { return nil })
		}
		if err == nil && e.Format != NPY {
			_, err = e.attributeColumns.survey(n)
		}
		if err != nil {
			return err
		}
		e.planSteps++
		e.lastStep = n
	}
	e.planned = true
	var order []string
	if e.Table != nil {
		order = e.Table(e.withExportedNames(maps.Keys(e.named)))
	}
	for i, name := range order {
		order[i] = e.columnName(name)
	}
	slices.SortFunc(e.sources, func(a, b *source) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Name), slices.Index(order, b.Name)), cmp.Compare(a.Name, b.Name))
	})
	err := e.checkSources()
	if err == nil && e.Format == Arrow && e.planSteps > 0 {
		e.attributes, err = e.Reader.Attributes(engine.AtStep(e.lastStep))
		e.attributes = e.withColumnNames(e.attributes)
	}
	if err == nil {
		err = e.makeColumns()
	}
	if err != nil {
		return err
	}
	return e.open()
}

func (e *exporter) checkSources() error {
	if err := e.CheckNames(e.withExportedNames(maps.Keys(e.seen))); err != nil {
		switch {
		case e.live():
			return fmt.Errorf("%w (a live stream's columns are those of the first step that is exported)", err)
		case e.planSteps < e.Reader.NumSteps():
			return fmt.Errorf("%w (only the chosen steps count)", err)
		}
		return err
	}
	if e.bare() && len(e.sources) != 1 {
		return fmt.Errorf("a .npy file holds one variable, and %d of %s are chosen: name one with --var", len(e.sources), e.Reader.Name())
	}
	if e.Block >= 0 && !slices.ContainsFunc(e.sources, func(s *source) bool { return s.Kind == variable.LocalArray }) {
		return errors.New("--block is for local arrays, and none is chosen: --box picks cells of the others")
	}
	var refusals []string
	for _, s := range e.sources {
		if s.refusal != nil {
			refusals = append(refusals, s.refusal.Error())
		}
	}
	if more := len(refusals) - maxRefusals; more > 0 {
		refusals = append(refusals[:maxRefusals], fmt.Sprintf("and %d more", more))
	}
	if len(refusals) == 0 {
		return nil
	}
	if len(e.sources) > 1 && e.layout != perParticle {
		refusals = append(refusals, "--var or --omit leaves variables out")
	}
	return errors.New(e.Reader.Name() + ": " + strings.Join(refusals, "; "))
}

func (e *exporter) makeColumns() error {
	var variables []table.Column
	taken := map[string]bool{}
	for _, s := range e.sources {
		for _, c := range s.columns(e.rowShape(s)) {
			if taken[c.Name] {
				return fmt.Errorf("two columns would be named %q: export them apart", c.Name)
			}
			taken[c.Name] = true
			variables = append(variables, c)
		}
		e.hasBlock = e.hasBlock || s.Kind == variable.LocalArray && e.byBlock()
	}
	number := func(name string) {
		for taken[name] { // many simulations have a variable "step"
			name = "_" + name
		}
		taken[name] = true
		e.columns = append(e.columns, table.Column{Name: name, Type: variable.Int64})
		e.numbers = append(e.numbers, nil)
	}
	if !e.bare() {
		number("step")
	}
	if e.hasBlock {
		number("block")
	}
	for _, axis := range e.indexed {
		number(fmt.Sprint("i", axis))
	}
	e.columns = append(e.columns, variables...)
	if len(e.columns) == 0 {
		return fmt.Errorf("variable %q is a struct without fields", e.sources[0].Name)
	}
	if e.Format == NPY {
		return nil
	}
	return e.addAttributeColumns(taken)
}

// rowShape returns the shape of what one row has of a variable.
func (e *exporter) rowShape(s *source) []int {
	if e.layout == perCell {
		return nil
	}
	return s.fixed
}

// byBlock reports whether the blocks of local arrays follow each other as rows.
func (e *exporter) byBlock() bool { return e.Block < 0 && e.layout != perStep && !e.bare() }
