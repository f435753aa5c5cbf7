package bpformat

import (
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Declaration is what the records say of a variable, apart from its shape and its blocks.
type Declaration struct {
	variable.Info
	Axes int
	// Operator and Statistics say whether an array's record has a place for these.
	Operator, Statistics bool
}

// Survey finds the variables of many steps. It decodes each name once, and
// otherwise looks only at the bits that say what a writer wrote. The zero value is ready.
type Survey struct {
	// Found has a declaration for each name, from the first sound record that had it.
	Found map[string]Declaration

	// seen has the fields whose names are in Found.
	seen seenFields
}

// Add takes in a step. It passes over a variable that cannot be decoded.
func (s *Survey) Add(r *Records) {
	if s.Found == nil {
		s.Found = map[string]Declaration{}
		s.seen = seenFields{}
	}
	for writer := range r.writers {
		s.seen.visitNew(&r.writers[writer], func(field *variableField) bool { return s.declare(r, writer, field) })
	}
}

// declare reports whether the field's name is in Found afterwards.
func (s *Survey) declare(r *Records, writer int, field *variableField) bool {
	if _, known := s.Found[field.name]; known {
		return true
	}
	var d Declaration
	decoder := variableDecoder{records: r, into: Destination{Info: &d.Info, Boxes: new(selection.Boxes), Collector: discard{}}}
	if decoder.decode(writer, field) != nil {
		return false
	}
	d.Axes = decoder.axes
	d.Shape = nil
	if field.array != nil {
		d.Operator = field.array.operator
		d.Statistics = field.array.hasStatsField
	}
	s.Found[field.name] = d
	return true
}

// discard is a Collector that keeps nothing.
type discard struct{}

func (discard) NewShape(axes int) []int        { return make([]int, axes) }
func (discard) Grow(_, _, _ int)               {}
func (discard) ShareStats([]byte)              {}
func (discard) AddPlace(Place, []byte)         {}
func (discard) AddRun(Place, int, int, []byte) {}
