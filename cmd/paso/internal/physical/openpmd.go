package physical

import (
	"slices"
	"strings"
)

// recordOf returns the record that an array is a component of. A scalar is its own record.
func (a Attributes) recordOf(component string) string {
	if _, ok := a[component+"/unitDimension"]; ok {
		return component
	}
	if _, ok := a[component+"/gridSpacing"]; ok {
		return component
	}
	return parentOf(component)
}

// openPMDGrid puts index i at (gridGlobalOffset + (i + position) * gridSpacing) * gridUnitSI.
func (a Attributes) openPMDGrid(component string, rank int) []Axis {
	mesh := a.recordOf(component)
	labels := a[mesh+"/axisLabels"].Strings
	spacing := a.numbers(mesh + "/gridSpacing")
	offset := a.numbers(mesh + "/gridGlobalOffset")
	n := len(labels)
	geometry, _ := a.text(mesh + "/geometry")
	hasModes := geometry == "thetaMode" && rank == n+1
	if n == 0 || len(spacing) != n || len(offset) != n || rank != n && !hasModes {
		return nil
	}
	position := a.numbers(component + "/position")
	if len(position) != n {
		position = make([]float64, n)
	}
	// Version 2 of the standard has a factor and a dimension for each axis.
	toSI := a.numbers(mesh + "/gridUnitSI")
	if len(toSI) == 1 {
		toSI = slices.Repeat(toSI, n)
	}
	dimensions := a.numbers(mesh + "/gridUnitDimension")
	axes := make([]Axis, n)
	for i := range axes {
		axis := Axis{Name: labels[i], Origin: offset[i] + position[i]*spacing[i], Spacing: spacing[i]}
		if len(toSI) == n {
			axis.Origin *= toSI[i]
			axis.Spacing *= toSI[i]
			axis.Unit = "m"
			if len(dimensions) == n*len(baseUnits) {
				axis.Unit = unitOfDimension(dimensions[i*len(baseUnits):][:len(baseUnits)])
			}
		}
		axes[i] = axis
	}
	if order, _ := a.text(mesh + "/dataOrder"); order == "F" { // the lists then have the fastest axis first
		slices.Reverse(axes)
	}
	if hasModes {
		axes = slices.Insert(axes, 0, Axis{Name: "mode component", IsMode: true})
	}
	return axes
}

func (a Attributes) openPMDUnit(component string) string {
	dimension := a.numbers(a.recordOf(component) + "/unitDimension")
	factor, ok := a.Number(component + "/unitSI")
	if !ok || len(dimension) != len(baseUnits) {
		return ""
	}
	return multipleOf(factor, unitOfDimension(dimension))
}

// Time returns the time of an openPMD component, in seconds.
func (a Attributes) Time(component string) (float64, bool) {
	for group := parentOf(component); group != ""; group = parentOf(group) {
		time, hasTime := a.Number(group + "/time")
		if toSI, ok := a.SecondsPer(group + "/time"); ok && hasTime {
			return (time + a.numberOr(a.recordOf(component)+"/timeOffset", 0)) * toSI, true
		}
	}
	return 0, false
}

// SecondsPer returns the unit of an attribute, if that is an iteration's time.
func (a Attributes) SecondsPer(attribute string) (float64, bool) {
	if !strings.HasSuffix(attribute, "/time") {
		return 0, false
	}
	return a.Number(attribute + "UnitSI")
}

// An Offset is what must be added to a particle's position, in the position's own unit:
// Constant, or else Factor times the variable Name, if there is one.
type Offset struct {
	Name             string
	Factor, Constant float64
}

// IsPosition reports whether a variable's name is that of a component of openPMD's particle positions.
func IsPosition(name string) bool { return strings.HasSuffix(parentOf(name), "/position") }

// OffsetOf returns the offset of a position. Some codes keep only the place within a cell in the position itself.
func (a Attributes) OffsetOf(position string) (Offset, bool) {
	record := parentOf(position)
	name := record + "Offset" + position[len(record):]
	toSI, ok := a.Number(name + "/unitSI")
	factor := toSI / a.numberOr(position+"/unitSI", 1)
	if !ok || !isFinite(factor) {
		return Offset{}, false
	}
	if value, isConstant := a.Number(name + "/value"); isConstant {
		return Offset{Constant: value * factor}, value != 0
	}
	return Offset{Name: name, Factor: factor}, true
}
