package bpformat

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/paso/paso/variable"
)

// StandIns makes steps safe for ADIOS2's step reader when a writer leaves to
// others a variable that it wrote before.
//
// That reader remembers where in each writer's record each variable last was,
// and never forgets. Whenever any writer has the variable, it looks in all those
// places, and believes what it finds: zeros, a nil string or, after an append,
// another variable. So the writer that lacks the variable gets a stand-in: an
// array of no cells, the step's global value, or a local value of zero.
//
// Use it from one goroutine at a time.
type StandIns struct {
	formats   *Formats
	variables map[string]*whereabouts

	// steps counts the steps that were surveyed, and present has the variables of the latest.
	steps   int
	present []*whereabouts
	// pattern says what each writer of the latest step wrote where.
	pattern, nextPattern []byte

	writers []writerRecord
	wanted  [][]standIn // by writer
	records [][]byte    // the memory of the rewritten records, by writer
}

// whereabouts is what ADIOS2's step reader remembers of a variable.
type whereabouts struct {
	places    []place // in order of writer
	newcomers []place // of the step that is being surveyed
	firstStep int

	// The latest step that has the variable, how many writers have it there, and the first of them.
	step, writers int
	model         writerField
}

// place is the offset at which a writer last had a variable, and in which step.
type place struct{ writer, offset, step int }

// NewStandIns returns the stand-ins for the steps that follow those already
// stored. formats must hold all of the dataset's mmd.0, and is added to.
func NewStandIns(formats *Formats, stored iter.Seq[*Records]) *StandIns {
	s := &StandIns{formats: formats, variables: map[string]*whereabouts{}}
	for step := range stored {
		if !s.repeats(step.writers) {
			s.survey(step.writers)
		}
	}
	s.forgetPattern() // those steps may lack stand-ins that they needed
	return s
}

// Add gives the records of a new step the stand-ins that they need. It takes the
// step's new entries of mmd.0, and returns them with any that the stand-ins need.
// A record that it replaces lasts until the next call.
func (s *StandIns) Add(writers []Contribution, formats []byte) ([]byte, error) {
	if _, err := s.formats.Load(formats); err != nil {
		return nil, err
	}
	s.writers = slices.Grow(s.writers[:0], len(writers))[:len(writers)]
	for i := range writers {
		if err := s.writers[i].open(s.formats, writers[i].Variables); err != nil {
			return nil, fmt.Errorf("variables of writer %d: %w", i, err)
		}
	}
	if s.repeats(s.writers) {
		return formats, nil
	}
	s.survey(s.writers)
	s.listWanted()
	for i := range writers {
		if len(s.wanted[i]) == 0 {
			continue
		}
		s.forgetPattern()
		var err error
		if s.records[i], formats, err = s.writers[i].withStandIns(s.records[i][:0], formats, s.wanted[i]); err != nil {
			return nil, fmt.Errorf("variables of writer %d: %w", i, err)
		}
		writers[i].Variables = s.records[i]
		for _, added := range s.wanted[i] {
			added.of.placeOf(i).offset = added.offset
		}
	}
	return formats, nil
}

// repeats reports whether each writer has the same variables in the same places as in the step before.
func (s *StandIns) repeats(writers []writerRecord) bool {
	next := s.nextPattern[:0]
	for i := range writers {
		w := &writers[i]
		next = appendNumbers(append(next, w.layout.id[:]...), len(w.listed))
		next = append(next, w.listed...)
	}
	s.pattern, s.nextPattern = next, s.pattern
	return bytes.Equal(s.pattern, s.nextPattern)
}

// forgetPattern has the next step surveyed, even if it repeats this one.
func (s *StandIns) forgetPattern() { s.pattern = s.pattern[:0] }

// survey notes where each writer has its variables.
func (s *StandIns) survey(writers []writerRecord) {
	s.steps++
	s.present = s.present[:0]
	for writer := range writers {
		record := &writers[writer]
		for i := range record.layout.fields {
			if !hasBit(record.listed, i) {
				continue
			}
			field := &record.layout.fields[i]
			v := s.variables[field.name]
			if v == nil {
				v = &whereabouts{firstStep: s.steps}
				s.variables[field.name] = v
			}
			if v.step != s.steps {
				v.step = s.steps
				v.writers = 0
				v.model = writerField{writer: writer, index: i}
				s.present = append(s.present, v)
			}
			v.writers++
			v.note(place{writer: writer, offset: field.offset, step: s.steps})
		}
	}
	for _, v := range s.present {
		v.admitNewcomers()
	}
}

// note sets a writer's place. Inserting each new one by itself would take time in the square of the writers.
func (v *whereabouts) note(p place) {
	last := len(v.newcomers) - 1
	switch i, found := v.search(p.writer); {
	case found:
		v.places[i] = p
	case last >= 0 && v.newcomers[last].writer == p.writer: // ADIOS2 can repeat a name
		v.newcomers[last] = p
	default:
		v.newcomers = append(v.newcomers, p)
	}
}

func (v *whereabouts) admitNewcomers() {
	if v.newcomers == nil {
		return
	}
	v.places = append(v.places, v.newcomers...)
	v.newcomers = nil
	slices.SortFunc(v.places, func(a, b place) int { return cmp.Compare(a.writer, b.writer) })
}

// search returns where among the places a writer's is, or would be.
func (v *whereabouts) search(writer int) (i int, found bool) {
	if writer < len(v.places) && v.places[writer].writer == writer {
		return writer, true
	}
	return slices.BinarySearchFunc(v.places, writer, func(p place, writer int) int { return cmp.Compare(p.writer, writer) })
}

// placeOf returns a writer's place, which it adds if there is none.
func (v *whereabouts) placeOf(writer int) *place {
	i, found := v.search(writer)
	if !found {
		v.places = slices.Insert(v.places, i, place{writer: writer})
	}
	return &v.places[i]
}

// listWanted works out the stand-ins of each writer in the step that was just surveyed.
func (s *StandIns) listWanted() {
	for len(s.wanted) < len(s.writers) {
		s.wanted = append(s.wanted, nil)
		s.records = append(s.records, nil)
	}
	for i := range s.wanted {
		s.wanted[i] = s.wanted[i][:0]
	}
	for _, v := range s.present {
		model := &s.writers[v.model.writer]
		field := &model.layout.fields[v.model.index]
		// ADIOS2 adds up a joined array's shape in the record of writer 0. If that does
		// not list the array, it uses an earlier step's record, which it may have freed.
		needsFirstWriter := field.kind == variable.JoinedArray && v.model.writer > 0
		switch {
		case needsFirstWriter && v.firstStep == s.steps:
			s.forgetPattern() // there is no earlier step yet, but the next has one
		case needsFirstWriter:
			v.placeOf(0)
		}
		if v.writers == len(v.places) {
			continue
		}
		for _, p := range v.places {
			if p.step == s.steps || p.writer >= len(s.writers) {
				continue
			}
			wanted := standIn{of: v, model: model, field: field}
			wanted.locate(s.writers[p.writer].layout)
			wanted.listed = wanted.index < 0 || wanted.offset != p.offset || needsFirstWriter && p.writer == 0
			if wanted.listed || !zerosWillDo(field) {
				s.wanted[p.writer] = append(s.wanted[p.writer], wanted)
			}
		}
	}
}

// writerField is a field of one writer's record.
type writerField struct{ writer, index int }

// zerosWillDo reports whether a field that was left alone is a good stand-in.
func zerosWillDo(field *variableField) bool {
	return field.kind != variable.GlobalValue && field.typ != variable.String
}
