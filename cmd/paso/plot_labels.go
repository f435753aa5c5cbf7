package main

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
)

// A caption is what a picture says of the quantities that it shows.
type caption struct {
	title, scale string
	// curves has the names in the legend.
	curves []string
}

// captionOf needs a cut of each quantity, and the attributes of its step.
func (s *subject) captionOf(cuts []cut) caption {
	if len(cuts) == 1 {
		c := cuts[0]
		return caption{title: c.name + c.subscript() + c.block, scale: s.labelOf(c), curves: []string{c.name}}
	}
	group := commonGroup(cuts)
	unit := s.attributes.Unit(cuts[0].variable)
	sameUnit := !slices.ContainsFunc(cuts, func(c cut) bool { return s.attributes.Unit(c.variable) != unit })
	var all caption
	var names []string
	for _, c := range cuts {
		name := strings.TrimPrefix(c.name, group)
		names = append(names, name+c.subscript())
		if len(name) == 1 && group != "" { // "x" alone would pass for an axis
			name = path.Base(group) + "/" + name
		}
		if sameUnit {
			all.curves = append(all.curves, c.magnitude(name))
		} else {
			all.curves = append(all.curves, withUnit(c.magnitude(name), s.attributes.Unit(c.variable)))
		}
	}
	all.title = strings.Join(names, ", ")
	if group != "" {
		all.title = group + "{" + all.title + "}"
	}
	all.title += cuts[0].block
	all.scale = strings.TrimRight(group, "/")
	if sameUnit {
		all.scale = withUnit(cmp.Or(all.scale, "value"), unit)
	}
	return all
}

// commonGroup returns what all names begin with, up to a slash.
func commonGroup(cuts []cut) string {
	group := cuts[0].name
	for {
		group = group[:strings.LastIndexByte(strings.TrimSuffix(group, "/"), '/')+1]
		if !slices.ContainsFunc(cuts, func(c cut) bool { return !strings.HasPrefix(c.name, group) }) {
			return group
		}
	}
}

func (c cut) magnitude(name string) string {
	if c.isComplex() {
		return "|" + name + "|"
	}
	return name
}

func withUnit(label, unit string) string {
	if unit == "" {
		return label
	}
	return label + " (" + unit + ")"
}

// labelOf labels the scale of one quantity.
func (s *subject) labelOf(c cut) string {
	label := c.magnitude(c.name)
	if c.offset != (physical.Offset{}) {
		label += " + offset"
	}
	unit := s.attributes.Unit(c.variable)
	if c.member != "" {
		unit = s.attributes.Unit(c.variable + "." + c.member)
	}
	return withUnit(label, unit)
}

// when returns the end of a frame's title: its step and, if the attributes tell it, its time.
func (s *subject) when(ctx context.Context, step int) string {
	text := fmt.Sprintf(", step %d", step)
	if s.job.raw {
		return text
	}
	if seconds, ok := s.attributes.Time(s.drawn[0].inStep(step).variable); ok {
		return text + ", t = " + physical.Measure(seconds, "s")
	}
	if clock := s.quantityNamed(s.attributes.Clock()); clock.isIn(step) && clock.isOneCell(nil) {
		// The picture is right without it, so its damage is no obstacle.
		if now, _, err := s.readOne(ctx, clock, step); err == nil {
			return fmt.Sprintf("%s, t = %.6g", text, now)
		}
	}
	return text
}
