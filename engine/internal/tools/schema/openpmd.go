package schema

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// openPMD-api keeps an attribute for each group, with this prefix. A group is
// in a step if that attribute has the step's number.
const groupTable = "__openPMD_groups/"

// NamesItsStep reports whether an attribute only says that something is in the step that set it.
func NamesItsStep(a variable.Attribute) bool {
	return strings.HasPrefix(a.Name, groupTable) && a.Type == variable.Uint64 && a.Len() == 1
}

// renumber returns an attribute as a step of the copy is to have it. The entry of a group
// that is not in the step does not apply: its number may be that of another step in the copy.
func renumber(a variable.Attribute, step Step) (_ variable.Attribute, applies bool) {
	if step.Old == step.New || !NamesItsStep(a) {
		return a, true
	}
	applies = binary.LittleEndian.Uint64(a.Data) == uint64(step.Old)
	a.Data = binary.LittleEndian.AppendUint64(nil, uint64(step.New))
	return a, applies
}

// adjustOpenPMD moves and widens the grid of the mesh that an array belongs to. On
// each axis, its cell i lies at gridGlobalOffset + (i + position) * gridSpacing.
func (s *Attributes) adjustOpenPMD(name string, step Step, adjusted adjustments) error {
	_, isSeries := s.current["/openPMD"]
	_, isComponent := s.current[name+"/unitSI"]
	if !isSeries || !isComponent {
		return nil
	}
	mesh := name // if it is a scalar
	if _, ok := s.current[mesh+"/gridSpacing"]; !ok {
		mesh = parentOf(name)
	}
	cut := step.Cuts[name]
	spacing, offset := s.current[mesh+"/gridSpacing"], s.current[mesh+"/gridGlobalOffset"]
	order, _ := s.text(mesh + "/dataOrder")
	if order == "F" || !isPerAxis(spacing, cut) || !isPerAxis(offset, cut) {
		return errs.Invalid("variable %q cannot be cut, since openPMD's attributes can be adjusted only for "+
			"a mesh in C order with a spacing for each axis; leave the variable out", name)
	}
	newOffset := mapAxes(offset, func(axis int, x float64) float64 {
		return x + float64(cut.Start[axis])*spacing.At(axis).Float64()
	})
	newSpacing := mapAxes(spacing, func(axis int, x float64) float64 { return x * float64(cut.Stride[axis]) })
	for _, a := range []variable.Attribute{newOffset, newSpacing} {
		if other, ok := adjusted[a.Name]; ok && !slices.Equal(other.Data, a.Data) {
			return errs.Invalid("the components of openPMD's mesh %q share one grid, and would be cut differently", mesh)
		}
		adjusted[a.Name] = a
	}
	s.adjustComponent(name, cut, adjusted)
	for _, component := range s.constants[mesh] {
		s.adjustComponent(component, cut, adjusted)
	}
	return nil
}

// adjustComponent adjusts where a component lies in a cell, and its shape if it is a constant, which has no array.
func (s *Attributes) adjustComponent(name string, cut Cut, adjusted adjustments) {
	if position := s.current[name+"/position"]; isPerAxis(position, cut) {
		adjusted[position.Name] = mapAxes(position, func(axis int, x float64) float64 { return x / float64(cut.Stride[axis]) })
	}
	shape := s.current[name+"/shape"]
	if shape.Type != variable.Uint64 || shape.Len() != len(cut.Count) {
		return
	}
	var counts []byte
	for axis, stride := range cut.Stride {
		// On a staggered grid, a component can be a cell shorter than the others.
		left := max(int(shape.At(axis).Float64())-cut.Start[axis], 0)
		counts = binary.LittleEndian.AppendUint64(counts, uint64(min(cut.Count[axis], (left+stride-1)/stride)))
	}
	shape.Data = counts
	adjusted[shape.Name] = shape
}

func isPerAxis(a variable.Attribute, cut Cut) bool {
	isFloat := a.Type == variable.Float32 || a.Type == variable.Float64 || a.Type == variable.LongDouble
	return isFloat && a.Len() == len(cut.Shape)
}

// mapAxes returns a list of floats with each put through change. One that stays the same keeps all its bits.
func mapAxes(a variable.Attribute, change func(axis int, x float64) float64) variable.Attribute {
	a.Data = slices.Clone(a.Data)
	for axis := range a.Len() {
		old := a.At(axis).Float64()
		x := change(axis, old)
		element := a.Data[axis*a.Type.Size():]
		switch {
		case x == old:
		case a.Type == variable.Float32:
			binary.LittleEndian.PutUint32(element, math.Float32bits(float32(x)))
		case a.Type == variable.Float64:
			binary.LittleEndian.PutUint64(element, math.Float64bits(x))
		default:
			putFloat80(element, x)
		}
	}
	return a
}

// putFloat80 stores a finite number as a long double: 64 bits of significand, then the exponent and the sign.
func putFloat80(element []byte, x float64) {
	const bias, signBit = 16383, 1 << 15
	fraction, exponent := math.Frexp(math.Abs(x))
	top := uint16(exponent - 1 + bias)
	if x == 0 {
		top = 0
	}
	if x < 0 {
		top |= signBit
	}
	binary.LittleEndian.PutUint64(element, uint64(math.Ldexp(fraction, 64)))
	binary.LittleEndian.PutUint16(element[8:], top)
}
