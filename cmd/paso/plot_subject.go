package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// A subject is the variable that a plot shows.
type subject struct {
	job        *plotJob
	r          *engine.Engine
	name, unit string
	// forms has one summary, unless the type or the number of axes changes.
	forms []engine.Summary
	// steps are the chosen ones that have it.
	steps []int
	// series is set if one cell is chosen, which is then drawn over the steps.
	series bool
}

// findSubject looks in the chosen steps of a dataset, or in the open step of a stream.
func (j *plotJob) findSubject(r *engine.Engine) (*subject, error) {
	chosen, err := j.stepsOf(r)
	if err != nil {
		return nil, err
	}
	var steps engine.Selector
	if !j.from.isLive() {
		steps = engine.StepRange(chosen.start, chosen.len())
	}
	all, err := r.Summaries(steps)
	if err != nil {
		return nil, err
	}
	s := &subject{job: j, r: r, series: true}
	if s.name, err = j.chooseVariable(r.Name(), all); err != nil {
		return nil, err
	}
	for _, form := range all {
		if form.Name != s.name || !drawable(form) {
			continue
		}
		s.forms = append(s.forms, form)
		s.series = s.series && j.isOneCell(form.Extents)
		s.steps = append(s.steps, form.Steps...)
	}
	s.steps = slices.DeleteFunc(s.steps, func(n int) bool { return (n-chosen.start)%chosen.stride != 0 })
	slices.Sort(s.steps)
	if len(s.steps) > 0 {
		s.unit, err = unitOf(r, s.name, s.steps[len(s.steps)-1])
	}
	return s, err
}

func drawable(s engine.Summary) bool { return s.Type != variable.String && s.Type != variable.Struct }

// chooseVariable returns the one that was named, or else the only array, or else the only number.
func (j *plotJob) chooseVariable(dataset string, all []engine.Summary) (string, error) {
	var numbers, arrays []string
	for _, s := range all {
		if drawable(s) {
			numbers = append(numbers, s.Name)
		}
		if drawable(s) && !s.Kind.IsValue() {
			arrays = append(arrays, s.Name)
		}
	}
	numbers, arrays = slices.Compact(numbers), slices.Compact(arrays)
	if j.steps.text != "" {
		dataset += " (--steps " + j.steps.text + ")"
	}
	named := slices.IndexFunc(all, func(s engine.Summary) bool { return s.Name == j.name })
	switch {
	case slices.Contains(numbers, j.name):
		return j.name, nil
	case named >= 0:
		return "", fmt.Errorf("%s: variable %q is a %v, and only numbers can be drawn", dataset, j.name, all[named].Type)
	case len(numbers) == 0:
		return "", noSuchVariable{fmt.Errorf("%s has no variable of numbers", dataset)}
	case j.name != "":
		return "", noSuchVariable{fmt.Errorf("%s has no variable %q; it has %s", dataset, j.name, someNames(numbers))}
	case len(arrays) == 1:
		return arrays[0], nil
	case len(numbers) == 1:
		return numbers[0], nil
	}
	return "", fmt.Errorf("%s has several variables; name one of %s", dataset, someNames(numbers))
}

func someNames(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more that bpls lists", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// isOneCell reports whether --box leaves one cell, whatever the extents that vary are.
func (j *plotJob) isOneCell(extents []int) bool {
	for axis, n := range extents {
		cells, err := j.box.along(axis).in(n)
		takesOne := n != engine.Varies && err == nil && cells.len() > 0 && cells.len() <= cells.stride
		if !takesOne && !j.box.drops(axis) {
			return false
		}
	}
	return true
}

func unitOf(r *engine.Engine, name string, step int) (string, error) {
	attributes, err := r.Attributes(engine.AtStep(step))
	for _, a := range attributes {
		if (a.Name == name+"/unit" || a.Name == name+"/units") && len(a.Strings) == 1 {
			return a.Strings[0], err
		}
	}
	return "", err
}

func (s *subject) has(step int) bool {
	_, found := slices.BinarySearch(s.steps, step)
	return found
}

func (s *subject) animated() bool {
	return !s.series && (s.job.format == ".gif" || s.job.format == "" && s.job.steps.text != "")
}

// varies reports whether an axis of an array with so many has different lengths in the chosen steps.
func (s *subject) varies(axis, axes int) bool {
	return slices.ContainsFunc(s.forms, func(f engine.Summary) bool { return len(f.Extents) == axes && f.Extents[axis] == engine.Varies })
}

// quantity labels the scale.
func (s *subject) quantity(c cut) string {
	label := s.name
	if c.isComplex() {
		label = "|" + label + "|"
	}
	if s.unit != "" {
		label += " (" + s.unit + ")"
	}
	return label
}
