package main

import (
	"fmt"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A quantity is something that has a name and can be drawn: a variable, a member of a struct, or a column of a narrow array.
type quantity struct {
	name, variable string
	// member is a struct's field, and element counts within that.
	member  string
	element int
	// hasColumn is set if only the cells at index column along axis belong to it. It then lacks that axis.
	hasColumn    bool
	axis, column int
	// forms has one summary, unless the type or the number of axes changes.
	forms []engine.Summary
	// iterations has the quantities that this one stands for in an openPMD series, and ofStep the same by step.
	iterations []*quantity
	ofStep     map[int]*quantity
}

// maxColumns is the most that an array can have for them to be named.
const maxColumns = 64

// quantitiesOf returns all that can be drawn, by name. A variable's own name comes before that of another's part.
func quantitiesOf(all []engine.Summary, withColumns bool) map[string]*quantity {
	found := map[string]*quantity{}
	isVariable := map[string]bool{}
	for _, form := range all {
		isVariable[form.Name] = true
	}
	for _, form := range all {
		for _, q := range partsOf(form, withColumns) {
			if q.name != q.variable && isVariable[q.name] {
				continue
			}
			if found[q.name] == nil {
				found[q.name] = &q
			}
			found[q.name].forms = append(found[q.name].forms, form)
		}
	}
	addAcrossIterations(found)
	return found
}

func partsOf(form engine.Summary, withColumns bool) (parts []quantity) {
	switch form.Type {
	case variable.String:
		return nil
	case variable.Struct:
		return membersOf(form)
	}
	parts = []quantity{{name: form.Name, variable: form.Name}}
	if axis, ok := columnAxis(form); ok && withColumns {
		for i := range form.Extents[axis] {
			name := fmt.Sprintf("%s[%d]", form.Name, i)
			parts = append(parts, quantity{name: name, variable: form.Name, hasColumn: true, axis: axis, column: i})
		}
	}
	return parts
}

// membersOf names them as export names its columns.
func membersOf(form engine.Summary) (members []quantity) {
	for _, field := range form.Layout.Fields {
		for i := range min(field.Count, maxColumns) {
			name := form.Name + "." + field.Name
			if field.Count > 1 {
				name += fmt.Sprintf("[%d]", i)
			}
			members = append(members, quantity{name: name, variable: form.Name, member: field.Name, element: i})
		}
	}
	return members
}

// columnAxis returns the axis that tells an array's components apart: the last, or else the first, if that is short.
func columnAxis(form engine.Summary) (axis int, ok bool) {
	isShort := func(axis int) bool {
		isJoined := form.Kind == variable.JoinedArray && axis == form.JoinedAxis
		return !isJoined && form.Extents[axis] != engine.Varies && form.Extents[axis] <= maxColumns
	}
	last := len(form.Extents) - 1
	switch {
	case last < 0:
		return 0, false
	case isShort(last):
		return last, true
	}
	return 0, isShort(0)
}

// ownAxes leaves the axis of the columns out of a list that has something for each axis of the variable.
func ownAxes[T any](q *quantity, perAxis []T) []T {
	if !q.hasColumn || q.axis >= len(perAxis) {
		return perAxis
	}
	return slices.Delete(slices.Clone(perAxis), q.axis, q.axis+1)
}

func (q *quantity) isIn(step int) bool {
	for i := range q.forms {
		if _, found := indexOfStep(q.forms[i].Steps, step); found {
			return true
		}
	}
	return false
}

// indexOfStep looks first where a step would be if there were no gaps, as there mostly are not.
func indexOfStep(steps []int, step int) (index int, found bool) {
	if i := step - steps[0]; i >= 0 && i < len(steps) && steps[i] == step {
		return i, true
	}
	return slices.BinarySearch(steps, step)
}

// onlyStep returns the step that has the quantity, if there is just one.
func (q *quantity) onlyStep() (step int, ok bool) {
	if len(q.forms) != 1 || len(q.forms[0].Steps) != 1 {
		return 0, false
	}
	return q.forms[0].Steps[0], true
}

// isOneCell reports whether a box leaves one cell, whatever the extents that vary are.
func (q *quantity) isOneCell(cells box) bool {
	for _, form := range q.forms {
		for axis, n := range ownAxes(q, form.Extents) {
			taken, err := cells.along(axis).in(n)
			takesOne := n != engine.Varies && err == nil && taken.len() > 0 && taken.len() <= taken.stride
			if !takesOne && !cells.drops(axis) {
				return false
			}
		}
	}
	return true
}

// varies reports whether an axis of an array with so many has different lengths in the chosen steps.
func (q *quantity) varies(axis, axes int) bool {
	return slices.ContainsFunc(q.forms, func(form engine.Summary) bool {
		extents := ownAxes(q, form.Extents)
		return len(extents) == axes && extents[axis] == engine.Varies
	})
}
