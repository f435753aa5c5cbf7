package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/variable"
)

// An axisUnit is a multiple of an SI unit, such as µm.
type axisUnit struct {
	name     string
	multiple float64
}

// gridOf returns where a cut's cells lie in space, or nil. It needs the attributes of the cut's step.
func (s *subject) gridOf(c cut) []physical.Axis {
	if s.job.raw || c.info.Kind != variable.GlobalArray && c.info.Kind != variable.JoinedArray {
		return nil
	}
	return ownAxes(c.quantity, s.attributes.Grid(c.variable, c.info.Shape))
}

// ruled returns an axis of a grid in the unit that suits the cut, if it has coordinates.
func (s *subject) ruled(c cut, grid []physical.Axis, axis int) (_ physical.Axis, ok bool) {
	if grid == nil || grid[axis].IsMode {
		return physical.Axis{}, false
	}
	a := grid[axis]
	key := withUnit(a.Name, a.Unit)
	unit, ok := s.units[key]
	if !ok {
		first := float64(c.Box.Start[axis])
		farthest := max(math.Abs(a.At(first)), math.Abs(a.At(first+float64(c.Box.Count[axis]))))
		unit.name, unit.multiple = physical.Prefixed(farthest, a.Unit)
		s.units[key] = unit
	}
	a.Unit = unit.name
	a.Origin /= unit.multiple
	a.Spacing /= unit.multiple
	return a, true
}

// placeNotes says where a cut lies along the axes that are not drawn.
func (c cut) placeNotes(grid []physical.Axis) []string {
	var places []string
	for axis, a := range grid {
		at := c.Box.Start[axis]
		switch {
		case slices.Contains(c.free, axis) || c.shape[axis] == 1:
		case a.IsMode:
			places = append(places, fmt.Sprintf("%s %d", a.Name, at))
		default:
			place := a.At(float64(at))
			if math.Abs(place) < 1e-9*math.Abs(a.Spacing) { // what rounding has left of 0
				place = 0
			}
			places = append(places, a.Name+" = "+physical.Measure(place, a.Unit))
		}
	}
	if len(places) == 0 {
		return nil
	}
	return []string{strings.Join(places, ", ")}
}

// indexAxis returns an axis of a cut in the array's own indices.
func (s *subject) indexAxis(c cut, axis int) picture.Axis {
	label := fmt.Sprintf("index on axis %d", axis)
	if axes := len(c.shape); axes == 1 {
		label = "index"
	} else if s.r.Dataset().ColumnMajor {
		label += fmt.Sprintf(" (the writer's axis %d)", axes-1-axis)
	}
	start := c.Box.Start[axis]
	return picture.Axis{Label: label, Start: start, End: start + c.Box.Count[axis], Stride: c.Stride[axis], Whole: true}
}

// mapAxis returns an axis of a heat map. On a grid, each cell is centred on the place of its value, whatever the stride.
func (s *subject) mapAxis(c cut, grid []physical.Axis, axis int) picture.Axis {
	a, ok := s.ruled(c, grid, axis)
	if !ok {
		return s.indexAxis(c, axis)
	}
	n := c.taken().Count[axis]
	half := float64(c.Stride[axis]) / 2
	ruler := picture.Ruler{First: a.At(float64(c.Box.Start[axis]) - half), Last: a.At(float64(c.Position(axis, n-1)) + half)}
	return picture.Axis{Label: withUnit(a.Name, a.Unit), End: n, Stride: 1, Ruler: ruler}
}
