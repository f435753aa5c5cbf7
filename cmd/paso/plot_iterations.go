package main

import (
	"slices"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
)

// addAcrossIterations adds a quantity for each that openPMD's file- and group-based encodings name anew in every
// iteration: /data/meshes/rho for /data/0/meshes/rho, /data/10/meshes/rho and so on. It adds none where a step has two iterations.
func addAcrossIterations(all map[string]*quantity) {
	byName := map[string][]*quantity{}
	for _, q := range all {
		if iteration, name := physical.SplitIteration(q.name); iteration != "" && all[name] == nil {
			byName[name] = append(byName[name], q)
		}
	}
	for name, parts := range byName {
		if whole, ok := acrossIterations(name, parts); ok {
			all[name] = whole
		}
	}
}

func acrossIterations(name string, parts []*quantity) (_ *quantity, ok bool) {
	slices.SortFunc(parts, func(a, b *quantity) int { return a.forms[0].Steps[0] - b.forms[0].Steps[0] })
	whole := *parts[0]
	whole.name = name
	whole.forms = nil
	whole.iterations = parts
	whole.ofStep = map[int]*quantity{}
	for _, part := range parts {
		for _, form := range part.forms {
			for _, step := range form.Steps {
				if whole.ofStep[step] != nil {
					return nil, false
				}
				whole.ofStep[step] = part
			}
			whole.addForm(form)
		}
	}
	for _, form := range whole.forms {
		slices.Sort(form.Steps)
	}
	return &whole, true
}

// addForm merges a summary into the one of its type, kind and number of axes.
func (q *quantity) addForm(form engine.Summary) {
	i := slices.IndexFunc(q.forms, func(known engine.Summary) bool {
		return known.Type == form.Type && known.Kind == form.Kind && len(known.Extents) == len(form.Extents)
	})
	if i < 0 {
		i = len(q.forms)
		q.forms = append(q.forms, engine.Summary{Info: form.Info, Extents: slices.Clone(form.Extents)})
	}
	known := &q.forms[i]
	known.Steps = append(known.Steps, form.Steps...)
	for axis, n := range form.Extents {
		if n != known.Extents[axis] {
			known.Extents[axis] = engine.Varies
		}
	}
}

// inStep returns the quantity with the variable that a step has for it.
func (q *quantity) inStep(step int) *quantity {
	part := q.ofStep[step]
	if part == nil {
		return q
	}
	stored := *part
	stored.name = q.name
	stored.forms = q.forms
	return &stored
}

// mergeIterations leaves one name for a quantity of which some names have every iteration.
// That is the iteration's own if there can be no other.
func (s *subject) mergeIterations(names []string) (merged []string) {
	count := map[string]int{}
	for _, name := range names {
		if iteration, shared := physical.SplitIteration(name); iteration != "" {
			count[shared]++
		}
	}
	isTaken := map[string]bool{}
	for _, name := range names {
		_, shared := physical.SplitIteration(name)
		parts := s.quantityNamed(shared).iterations
		switch {
		case len(parts) == 0, count[shared] < len(parts), s.job.variables.namesPlainly(name):
		case len(parts) == 1 && !s.job.live:
			name = parts[0].name
		default:
			name = shared
		}
		if !isTaken[name] {
			isTaken[name] = true
			merged = append(merged, name)
		}
	}
	return merged
}

// attributeInStep returns the name that an attribute has in the iteration that is drawn in a step. It needs that step's attributes.
func (s *subject) attributeInStep(name string, step int) string {
	if _, ok := s.attributes[name]; ok {
		return name
	}
	for _, q := range s.drawn {
		if q.isIn(step) {
			iteration, _ := physical.SplitIteration(q.inStep(step).variable)
			return physical.InIteration(iteration, name)
		}
	}
	return name
}
