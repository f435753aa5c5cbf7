package export

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

const (
	// axesAttribute lists the names of a variable's axes, in the order of the writer's language.
	axesAttribute = "paso.axes"
	// onlyStepAttribute tells the step of a variable that is in no other.
	onlyStepAttribute = "paso.step"
)

// An entry is a variable, or one field of a struct, before it and its axes have their final names.
type entry struct {
	name       string
	cells      fieldReader
	axes       []*axis
	hasSteps   bool
	attributes zarr.Attributes
}

func (e *entry) array() *zarr.Array { return e.cells.arrayOf(e.hasSteps, e.cells.blockCount >= 0) }

// entriesOf describes a variable that has a key in its group. Variables of
// one group that are in the same few steps share an axis through someSteps.
func (p *zarrPlan) entriesOf(ctx context.Context, key string, t *timeline, someSteps map[string]*axis) ([]*entry, error) {
	attributes := p.attributes.of(t.Name)
	own, err := p.ownAxes(ctx, t, attributes)
	if err != nil {
		return nil, err
	}
	var outer []*axis
	hidesStep := t.stepCount == 1 && len(p.steps) > 1
	hasSteps := !p.OneStep && !hidesStep
	if hasSteps {
		steps, err := p.axisOfSteps(ctx, key, t, someSteps)
		if err != nil {
			return nil, err
		}
		outer = append(outer, steps)
	}
	if t.blockCount >= 0 {
		outer = append(outer, &axis{label: fmt.Sprint("block_", t.blockCount), extent: t.blockCount})
	}

	var entries []*entry
	for _, f := range fieldsOf(t.Info, p.attributes.text(t.Name, typeAttribute)) {
		if f.typ == zarr.Bool || t.Layout != nil {
			delete(attributes, typeAttribute) // the store's own types say it
		}
		e := &entry{
			name:       key + f.suffix,
			cells:      fieldReader{t, f},
			axes:       slices.Concat(outer, own),
			hasSteps:   hasSteps,
			attributes: p.portableAttributes(attributes, f.typ),
		}
		for i, extent := range f.shape {
			e.axes = append(e.axes, unnamedAxis(len(t.cut.shape)+i, extent, extent))
		}
		if hidesStep {
			step, _ := jsonElement(variable.NewValue(p.coordinate.typ, p.coordinate.of(t).data))
			e.attributes[onlyStepAttribute] = json.RawMessage(step)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (p *zarrPlan) axisOfSteps(ctx context.Context, key string, t *timeline, someSteps map[string]*axis) (_ *axis, err error) {
	if t.stepCount == len(p.steps) {
		return p.stepAxis, nil
	}
	has := make([]byte, len(p.steps))
	for _, s := range t.stretches {
		for i := range s.count {
			has[s.position+i] = 1
		}
	}
	if someSteps[string(has)] == nil {
		someSteps[string(has)], err = axisAlong(ctx, portableName(stepName+"_"+key), p.coordinate.of(t).array(), p.coordinate.attributes)
	}
	return someSteps[string(has)], err
}

// ownAxes takes the attribute that names them out of the others, since a transpose would leave it wrong.
func (p *zarrPlan) ownAxes(ctx context.Context, t *timeline, attributes map[string]variable.Attribute) ([]*axis, error) {
	shape := t.cut.shape
	stated, isStated := attributes[axesAttribute]
	labels := slices.Clone(stated.Strings)
	if isStated && (stated.Type != variable.String || len(labels) != len(shape)) {
		p.note("attribute %q is left out, since it does not have one string for each of %d axes", stated.Name, len(shape))
		isStated = false
	}
	delete(attributes, axesAttribute)
	if p.Reader.Dataset().ColumnMajor {
		slices.Reverse(labels)
	}
	m := p.meshOf(attributes, shape)
	if m == nil {
		group, _ := splitLast(pathOf(t.Name))
		m = p.meshOf(p.attributes.of(group), shape)
	}

	axes := make([]*axis, len(t.cut.axes))
	for i, position := range t.cut.axes {
		extent := t.cut.extents[i]
		switch {
		case isStated:
			axes[i] = &axis{label: portableName(labels[position]), extent: extent}
		case m != nil:
			var err error
			if axes[i], err = m.axisOf(ctx, t, position, extent); err != nil {
				return nil, err
			}
		case t.hasOneShape:
			axes[i] = unnamedAxis(position, shape[position], extent)
		default:
			axes[i] = unnamedAxis(position, extent, extent)
		}
	}
	return axes, nil
}

// takeCoordinates takes out the entries of one axis that are named like an axis, and are the same in all their steps.
func takeCoordinates(ctx context.Context, entries []*entry, inherited *namedAxes) (rest []*entry, coordinates []*axis, _ error) {
	type labelled struct {
		label  string
		extent int
	}
	known := map[labelled]bool{}
	for _, a := range inherited.axes {
		known[labelled{a.label, a.extent}] = true
	}
	for _, e := range entries {
		for _, a := range e.axes {
			known[labelled{a.label, a.extent}] = true
		}
	}
	for _, e := range entries {
		label := portableName(e.name)
		own := e.onlyAxis()
		isFree := own != nil && own.places == "" && (own.label == label || own.isFirstUnnamed)
		if !isFree || label == stepName || !known[labelled{label, own.extent}] {
			rest = append(rest, e)
			continue
		}
		isConstant, err := e.isConstant(ctx)
		if err != nil {
			return nil, nil, err
		}
		if !isConstant {
			e.axes[len(e.axes)-1] = &axis{label: label, extent: own.extent, places: e.cells.Name, movesWithVariable: true}
			rest = append(rest, e)
			continue
		}
		coordinate, err := axisAlong(ctx, label, e.cells.arrayOf(false, e.cells.blockCount >= 0), e.attributes)
		if err != nil {
			return nil, nil, err
		}
		coordinates = append(coordinates, coordinate)
	}
	return rest, coordinates, nil
}

// onlyAxis returns nil unless there is just one beside that of the steps.
func (e *entry) onlyAxis() *axis {
	axes := e.axes
	if e.hasSteps {
		axes = axes[1:]
	}
	if len(axes) != 1 {
		return nil
	}
	return axes[0]
}

// isConstant compares the steps of an entry of one axis, a slab at a time.
func (e *entry) isConstant(ctx context.Context) (bool, error) {
	if !e.hasSteps {
		return true, nil
	}
	a := e.array()
	room := slabSize / a.CellBytes()
	for row := range selection.All(a.Shape[1]).Slabs(room) {
		var first zarr.Cells
		columns := selection.Box{Start: []int{0, row.Start[0]}, Count: []int{a.Shape[0], row.Count[0]}}
		for slab := range columns.Slabs(max(room, row.Count[0])) {
			cells := a.Type.NewCells(slab.Size())
			if err := a.Read(ctx, slab, cells); err != nil {
				return false, err
			}
			steps := slab.Count[0]
			if slab.Start[0] == 0 {
				first = zarr.Cells{Data: cells.Data[:len(cells.Data)/steps], Strings: cells.Strings[:len(cells.Strings)/steps]}
			}
			if !slices.Equal(cells.Data, slices.Repeat(first.Data, steps)) || !slices.Equal(cells.Strings, slices.Repeat(first.Strings, steps)) {
				return false, nil
			}
		}
	}
	return true, nil
}
