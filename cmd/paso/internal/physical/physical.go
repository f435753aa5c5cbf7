// Package physical finds where an array's cells lie, when, and in which units, from
// the attributes that ParaView's vtk.xml and the openPMD standard define.
//
// Attributes that are missing or do not fit the array give nothing: indices are better than a wrong ruler.
package physical

import (
	"math"
	"strings"

	"github.com/paso/paso/variable"
)

// Attributes has those of one step, by name.
type Attributes map[string]variable.Attribute

// An Axis puts the value with index i at Origin + i*Spacing. One with no Spacing has only indices.
type Axis struct {
	Name            string
	Origin, Spacing float64
	// Unit is an SI unit without a prefix, or empty if it is not known.
	Unit string
	// IsMode is set for the axis of azimuthal modes, whose first index is the part with rotational symmetry.
	IsMode bool
}

// At returns the coordinate of an index.
func (a Axis) At(index float64) float64 { return a.Origin + index*a.Spacing }

// Grid returns an axis for each of an array's, or nil. The shape is the one that a reader sees.
func (a Attributes) Grid(name string, shape []int) []Axis {
	axes := a.openPMDGrid(name, len(shape))
	if axes == nil {
		axes = a.vtkGrid(name, shape)
	}
	for i, axis := range axes {
		first, last := axis.At(-0.5), axis.At(float64(shape[i])-0.5)
		if !axis.IsMode && (first == last || !isFinite(last-first)) {
			return nil
		}
	}
	return axes
}

// Unit returns that of a variable's stored numbers, such as "K" or "2.73e-22 kg m/s", or nothing.
func (a Attributes) Unit(name string) string {
	for _, key := range []string{"/unit", "/units"} {
		if unit, ok := a.text(name + key); ok {
			return unit
		}
	}
	return a.openPMDUnit(name)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (a Attributes) text(name string) (string, bool) {
	if texts := a[name].Strings; len(texts) == 1 {
		return texts[0], true
	}
	return "", false
}

// numbers returns nil for an attribute that is missing or not of real numbers.
func (a Attributes) numbers(name string) (values []float64) {
	attribute := a[name]
	if !attribute.Type.IsOrdered() {
		return nil
	}
	for i := range attribute.Len() {
		values = append(values, attribute.At(i).Float64())
	}
	return values
}

// Number returns an attribute that is one real number.
func (a Attributes) Number(name string) (float64, bool) {
	if values := a.numbers(name); len(values) == 1 {
		return values[0], true
	}
	return 0, false
}

func (a Attributes) numberOr(name string, byDefault float64) float64 {
	if value, ok := a.Number(name); ok {
		return value
	}
	return byDefault
}

func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }
