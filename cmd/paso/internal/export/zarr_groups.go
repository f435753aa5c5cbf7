package export

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/zarr"
)

// layOut makes the nodes below the root, and returns the root's attributes.
func (p *zarrPlan) layOut(ctx context.Context) (_ zarr.Attributes, err error) {
	p.coordinate = p.findStepCoordinate()
	if p.stepAxis, err = axisAlong(ctx, stepName, p.coordinate.array(), p.coordinate.attributes); err != nil {
		return nil, err
	}
	root := p.tree()
	attributes := p.groupAttributes(root)
	named := &namedAxes{names: []string{stepName}, axes: map[string]*axis{stepName: p.stepAxis}}
	return attributes, p.layOutGroup(ctx, root, "", named)
}

func (p *zarrPlan) groupAttributes(g *group) zarr.Attributes {
	stored := p.attributes.of(g.path)
	attributes := p.portableAttributes(stored, "")
	if p.OneStep { // xarray then knows the step for a coordinate only by this
		names := append(strings.Fields(portableText(textOf(stored[coordinatesAttribute]))), stepName)
		attributes[coordinatesAttribute] = json.RawMessage(jsonString(strings.Join(names, " ")))
	}
	return attributes
}

// layOutGroup adds the nodes within a group, which has a place in the store. It takes the named axes of the groups above.
func (p *zarrPlan) layOutGroup(ctx context.Context, g *group, place string, named *namedAxes) error {
	arrays, err := p.arraysOf(ctx, g, place, named)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		node := arrays[name]
		node.Path = path.Join(place, name)
		p.nodes = append(p.nodes, node)
		taken[name] = true
	}
	for name := range named.axes {
		taken[name] = true
	}
	keys := slices.Sorted(maps.Keys(g.groups))
	for i, name := range portableNames(keys, taken) {
		child := g.groups[keys[i]]
		childPlace := path.Join(place, name)
		if err := p.checkPlace(fmt.Sprintf("group %q", child.path), childPlace, name != keys[i]); err != nil {
			return err
		}
		p.nodes = append(p.nodes, zarr.Node{Path: childPlace, Attributes: p.groupAttributes(child)})
		if err := p.layOutGroup(ctx, child, childPlace, named.clone()); err != nil {
			return err
		}
	}
	return nil
}

// checkPlace refuses a variable or group that the store has no path for, and tells of one that has another name there.
func (p *zarrPlan) checkPlace(what, place string, isRenamed bool) error {
	if err := zarr.CheckPath(place); err != nil {
		return fmt.Errorf("%s: %s cannot be in a Zarr store: %w; --var or --omit leaves variables out", p.Reader.Name(), what, err)
	}
	if isRenamed {
		p.note("%s is named %q in the store", what, place)
	}
	return nil
}

// arraysOf returns a group's variables and coordinates by their names, and adds its axes to those that are named.
func (p *zarrPlan) arraysOf(ctx context.Context, g *group, place string, named *namedAxes) (map[string]zarr.Node, error) {
	entries, err := p.entriesIn(ctx, g)
	if err != nil {
		return nil, err
	}
	entries, coordinates, err := takeCoordinates(ctx, entries, named)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		for _, a := range e.axes {
			if a.places != "" {
				coordinates = append(coordinates, a)
			}
		}
	}
	if err := p.renameEntries(entries, g, place, named, coordinates); err != nil {
		return nil, err
	}
	reserved := map[string]bool{}
	for _, e := range entries {
		reserved[e.name] = !slices.ContainsFunc(e.axes, func(a *axis) bool { return a.label == e.name })
	}

	// Coordinates choose their names first.
	if g.path == "" && !p.OneStep {
		coordinates = slices.Insert(coordinates, 0, p.stepAxis)
	}
	arrays := map[string]zarr.Node{}
	for _, a := range coordinates {
		if name := named.claim(a, reserved, nil); a.coordinate != nil {
			arrays[name] = arrayNode(*a.coordinate, []string{name}, a.attributes)
		}
	}
	if p.OneStep {
		step := *p.stepAxis.coordinate
		step.Shape = nil
		arrays[stepName] = arrayNode(step, nil, p.stepAxis.attributes)
		reserved[stepName] = true
	}
	for _, e := range entries {
		var names []string
		for _, a := range e.axes {
			names = append(names, named.claim(a, reserved, names))
		}
		arrays[e.name] = arrayNode(*e.array(), names, e.attributes)
	}
	return arrays, nil
}

func arrayNode(a zarr.Array, dimensions []string, attributes zarr.Attributes) zarr.Node {
	a.Dimensions = dimensions
	return zarr.Node{Array: &a, Attributes: attributes}
}

func (p *zarrPlan) entriesIn(ctx context.Context, g *group) (entries []*entry, _ error) {
	someSteps := map[string]*axis{}
	for _, key := range slices.Sorted(maps.Keys(g.variables)) {
		t := g.variables[key]
		if t.Name == p.coordinate.variable {
			continue
		}
		more, err := p.entriesOf(ctx, key, t, someSteps)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

// renameEntries keeps them from the names of coordinates, and of the axes above. The components of an openPMD mesh all change, or none does.
func (p *zarrPlan) renameEntries(entries []*entry, g *group, place string, named *namedAxes, coordinates []*axis) error {
	taken := map[string]bool{}
	for name := range named.axes {
		taken[name] = true
	}
	for _, a := range coordinates {
		taken[a.label] = taken[a.label] || !a.movesWithVariable
	}
	_, isMesh := p.attributes.of(g.path)[meshLabels]
	prefix := ""
	if isMesh && slices.ContainsFunc(entries, func(e *entry) bool { return taken[e.name] }) {
		_, meshName := splitLast(g.path)
		prefix = meshName + "_"
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = prefix + e.name
	}
	for i, name := range portableNames(names, taken) {
		e := entries[i]
		e.name = name
		if err := p.checkPlace(fmt.Sprintf("variable %q", e.cells.Name), path.Join(place, name), name != names[i]); err != nil {
			return err
		}
	}
	return nil
}
