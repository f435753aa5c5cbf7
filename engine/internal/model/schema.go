package model

import (
	"hash/crc64"
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// Schema is what a dataset's names are defined as, and applies the rule:
//
//   - A variable has one [Definition] in all steps, on all ranks and in all appends.
//     Its shape, its blocks and the choice of operator are free.
//   - An attribute has one type. Its value and its length are free.
//   - A step that is discarded defines nothing.
//
// The zero Schema is that of a new dataset. It holds about 100 bytes for each name.
type Schema struct {
	variables  map[string]*entry
	attributes map[string]*attributeEntry
	// latest is the variable of the last block, and latestAttribute the attribute that was found last.
	latest          *entry
	latestAttribute *attributeEntry
	// hasKept is set if any variable comes from before an append.
	hasKept bool
	// keepsAllForms is set if every array counts as from before an append, once it has a block.
	keepsAllForms bool

	// The names that the open step is the first to have:
	newVariables  []*entry
	newAttributes []string
}

// earlierRun takes the place of a rank, for a name that comes from before an append.
const earlierRun = -1

type entry struct {
	name string
	Definition
	rank int // that defined it
	// next is the variable that came after this one last time. Programs repeat
	// themselves, so it saves most Puts a look-up by name.
	next *entry
}

type attributeEntry struct {
	name        string
	isDiscarded bool
	next        *attributeEntry // as in entry
	typ         variable.Type
	rank        int    // that defined it
	digest      uint64 // of the value that was stored last, if this rank knows it
}

func (s *Schema) find(name string) *entry {
	if s.latest != nil && s.latest.next != nil && s.latest.next.name == name {
		return s.latest.next
	}
	return s.variables[name]
}

func (s *Schema) findAttribute(name string) *attributeEntry {
	previous := s.latestAttribute
	if previous != nil && previous.next != nil && previous.next.name == name && !previous.next.isDiscarded {
		s.latestAttribute = previous.next
		return previous.next
	}
	s.latestAttribute = s.attributes[name]
	if previous != nil {
		previous.next = s.latestAttribute
	}
	return s.latestAttribute
}

func (s *Schema) add(name string) *entry {
	if s.variables == nil {
		s.variables = map[string]*entry{}
	}
	e := &entry{name: name}
	s.variables[name] = e
	return e
}

// AdmitVariable returns nil if a rank may add a block of this definition to the open step.
func (s *Schema) AdmitVariable(name string, d Definition, rank int) error {
	e := s.find(name)
	if e == nil {
		e = s.add(name)
	}
	if s.latest != nil && s.latest.next != e {
		s.latest.next = e
	}
	s.latest = e
	switch e.Definition {
	case d:
		return nil
	case Definition{}:
		e.Definition = d
		e.rank = rank
		s.newVariables = append(s.newVariables, e)
		return nil
	}
	return refusal(e.Definition, e.rank, d, rank)
}

func refusal[T Definition | variable.Type](was T, firstRank int, now T, rank int) error {
	if firstRank == rank || firstRank == earlierRun {
		return errs.Invalid("the dataset has it as %v, so it cannot become %v, which ADIOS2 would misread", was, now)
	}
	return errs.Invalid("rank %d has it as %v, but rank %d as %v", rank, now, firstRank, was)
}

// KeptForm returns the form of an array from before an append. A restart with other
// settings is no mistake, so a writer stores its blocks in that form instead of having them refused.
func (s *Schema) KeptForm(name string) (form Form, ok bool) {
	if !s.hasKept && !s.keepsAllForms {
		return Form{}, false
	}
	e := s.find(name)
	if e == nil || e.Definition == (Definition{}) || e.Kind.IsValue() {
		return Form{}, false
	}
	return e.Form, e.rank == earlierRun || s.keepsAllForms
}

// KeepAllForms makes KeptForm answer for every array that has a block.
func (s *Schema) KeepAllForms() { s.keepsAllForms = true }

// CheckAttribute returns nil if a rank may store an attribute of this type.
func (s *Schema) CheckAttribute(name string, t variable.Type, rank int) error {
	return s.attributes[name].check(t, rank)
}

func (e *attributeEntry) check(t variable.Type, rank int) error {
	if e != nil && e.typ != t {
		return refusal(e.typ, e.rank, t, rank)
	}
	return nil
}

// AdmitAttribute is CheckAttribute for one that the open step is going to store.
func (s *Schema) AdmitAttribute(name string, t variable.Type, rank int) error {
	if e := s.findAttribute(name); e != nil {
		return e.check(t, rank)
	}
	s.setAttribute(name, &attributeEntry{typ: t, rank: rank})
	s.newAttributes = append(s.newAttributes, name)
	return nil
}

func (s *Schema) setAttribute(name string, e *attributeEntry) {
	if s.attributes == nil {
		s.attributes = map[string]*attributeEntry{}
	}
	e.name = name
	s.attributes[name] = e
}

// HasAttribute reports whether the dataset has an attribute with this value.
func (s *Schema) HasAttribute(a variable.Attribute) bool {
	e := s.attributes[a.Name]
	return e != nil && e.typ == a.Type && e.digest == digest(&a)
}

var digestTable = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(crc64.ECMA) })

// digest sums the value of an attribute whose type is known.
func digest(a *variable.Attribute) uint64 {
	if a.Type != variable.String {
		return crc64.Checksum(a.Data, digestTable())
	}
	var texts wire.Writer
	for _, text := range a.Strings {
		texts.String(text)
	}
	return crc64.Checksum(texts, digestTable())
}

// EndStep makes the open step's definitions binding. It stores the given attributes, which have been admitted.
func (s *Schema) EndStep(changes []variable.Attribute) {
	for i := range changes {
		s.findAttribute(changes[i].Name).digest = digest(&changes[i])
	}
	s.newVariables = s.newVariables[:0]
	s.newAttributes = s.newAttributes[:0]
}

// DiscardStep frees the names that only the open step had.
func (s *Schema) DiscardStep() {
	for _, e := range s.newVariables {
		e.Definition = Definition{}
	}
	for _, name := range s.newAttributes {
		s.attributes[name].isDiscarded = true
		delete(s.attributes, name)
	}
	s.EndStep(nil)
}

// KeepVariable takes in a variable of the steps that an append keeps.
func (s *Schema) KeepVariable(name string, d Definition) {
	e := s.add(name)
	e.Definition = d
	e.rank = earlierRun
	s.hasKept = true
}

// KeepAttribute takes in an attribute of the steps that an append keeps. The latest value must come last.
func (s *Schema) KeepAttribute(a variable.Attribute) {
	s.setAttribute(a.Name, &attributeEntry{typ: a.Type, rank: earlierRun, digest: digest(&a)})
}

// EncodeKept writes, for the other ranks, a schema that has only what an append keeps.
func (s *Schema) EncodeKept() []byte {
	var w wire.Writer
	w.Int(len(s.variables))
	for name, e := range s.variables {
		w.String(name)
		e.Encode(&w)
	}
	for name, e := range s.attributes {
		w.String(name)
		w.Int(int(e.typ))
		w.Int(int(e.digest))
	}
	return w
}

// DecodeKept undoes EncodeKept.
func DecodeKept(message []byte) *Schema {
	s := new(Schema)
	r := wire.NewReader(message)
	for range r.Count() {
		s.KeepVariable(r.Text(), DecodeDefinition(r))
	}
	for r.More() {
		s.setAttribute(r.Text(), &attributeEntry{typ: variable.Type(r.Int()), rank: earlierRun, digest: uint64(r.Int())})
	}
	return s
}
