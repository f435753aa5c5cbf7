package bpformat

import (
	"math/bits"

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

	// seen has a bit for each field whose name is in Found.
	seen    map[*recordLayout][]byte
	scratch Variable
}

// Add takes in a step. It passes over a variable that cannot be decoded.
func (s *Survey) Add(r *Records) {
	if s.Found == nil {
		s.Found = map[string]Declaration{}
		s.seen = map[*recordLayout][]byte{}
	}
	for writer := range r.writers {
		w := &r.writers[writer]
		fields := w.layout.fields
		seen := s.seen[w.layout]
		if seen == nil {
			seen = make([]byte, (len(fields)+7)/8)
			s.seen[w.layout] = seen
		}
		for i, present := range w.present[:min(len(w.present), len(seen))] {
			for fresh := present &^ seen[i]; fresh != 0; fresh &= fresh - 1 {
				bit := bits.TrailingZeros8(fresh)
				if field := 8*i + bit; field >= len(fields) || s.declare(r, writer, &fields[field]) {
					seen[i] |= 1 << bit
				}
			}
		}
	}
}

// declare reports whether the field's name is in Found afterwards.
func (s *Survey) declare(r *Records, writer int, field *variableField) bool {
	if _, known := s.Found[field.name]; known {
		return true
	}
	s.scratch = Variable{Blocks: s.scratch.Blocks[:0], axes: s.scratch.axes[:0]}
	decoder := variableDecoder{Records: r, into: &s.scratch}
	if decoder.decode(writer, field) != nil {
		return false
	}
	d := Declaration{Info: s.scratch.Info, Axes: decoder.dims}
	d.Shape = nil
	if field.array != nil {
		d.Operator = field.array.operator
		d.Statistics = field.array.hasStatsField
	}
	s.Found[field.name] = d
	return true
}
