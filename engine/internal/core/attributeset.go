package core

import (
	"container/list"
	"strings"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// AttributeSet is attributes in the order of their last change, so that a writer
// finds what is new without looking at the rest. The zero AttributeSet is empty.
type AttributeSet struct {
	changes list.List // of *versioned
	byName  map[string]*list.Element
	version int // counts the changes
	// expected followed the latest change until then. Programs repeat themselves, so it saves most a look-up by name.
	expected *list.Element
}

type versioned struct {
	variable.Attribute
	version int
	// byProgram is set if the program asked for the attribute, and not paso itself.
	byProgram bool
}

// Define checks a program's attribute, and sets it. It takes over the attribute's memory.
func (s *AttributeSet) Define(a variable.Attribute) error {
	if err := checkAttribute(&a); err != nil {
		return errs.OfAttribute(a.Name, err)
	}
	entry := s.entryOf(a.Name)
	if old := entry.Value.(*versioned); old.version > 0 && old.Type != a.Type {
		return errs.OfAttribute(a.Name, errs.Invalid("it has type %v, which cannot change to %v", old.Type, a.Type))
	}
	s.change(entry, &a, !strings.HasSuffix(a.Name, model.TypeAttribute))
	return nil
}

func checkAttribute(a *variable.Attribute) error {
	if err := checkName(a.Name); err != nil {
		return err
	}
	for _, text := range a.Strings {
		if err := checkText(text); err != nil {
			return err
		}
	}
	isString := a.Type == variable.String
	length := a.Len()
	switch {
	case !isString && a.Type.Size() == 0:
		return errs.Invalid("an attribute cannot have the type %v", a.Type)
	case len(a.Data) != length*a.Type.Size() || !isString && len(a.Strings) > 0:
		return errs.Invalid("its contents are not whole elements of type %v", a.Type)
	case length == 0 && !a.IsArray:
		return errs.Invalid("an attribute needs at least one element")
	case length > 1 && !a.IsArray:
		return errs.Invalid("it has %d elements, but is not marked as an array", length)
	}
	return nil
}

// Set is for an attribute that paso copies or makes. The writer that stores it checks its type.
func (s *AttributeSet) Set(a variable.Attribute) {
	s.change(s.entryOf(a.Name), &a, false)
}

// entryOf adds an entry of version 0 if there is none, which the caller must then change.
func (s *AttributeSet) entryOf(name string) *list.Element {
	if s.expected != nil && s.expected.Value.(*versioned).Name == name {
		return s.expected
	}
	entry := s.byName[name]
	if entry == nil {
		if s.byName == nil {
			s.byName = map[string]*list.Element{}
		}
		entry = s.changes.PushBack(new(versioned))
		s.byName[name] = entry
	}
	return entry
}

func (s *AttributeSet) change(entry *list.Element, a *variable.Attribute, byProgram bool) {
	kept := entry.Value.(*versioned)
	s.expected = entry.Next()
	if model.SameAttribute(kept.Attribute, *a) {
		return
	}
	s.version++
	kept.Attribute = *a
	kept.version = s.version
	kept.byProgram = byProgram
	s.changes.MoveToBack(entry)
}

// saved returns what restore needs to take back a coming change. Its version is 0 if there is no such attribute yet.
func (s *AttributeSet) saved(name string) versioned {
	if entry := s.byName[name]; entry != nil {
		return *entry.Value.(*versioned)
	}
	return versioned{Attribute: variable.Attribute{Name: name}}
}

func (s *AttributeSet) restore(old *versioned) {
	entry := s.entryOf(old.Name)
	if old.version > 0 {
		s.change(entry, &old.Attribute, old.byProgram)
		return
	}
	s.changes.Remove(entry)
	delete(s.byName, old.Name)
	s.expected = nil
}

// Get returns an attribute, which must not be changed.
func (s *AttributeSet) Get(name string) (a variable.Attribute, found bool) {
	if entry := s.byName[name]; entry != nil {
		return entry.Value.(*versioned).Attribute, true
	}
	return a, false
}

// All returns the attributes, the latest changed last.
func (s *AttributeSet) All() []variable.Attribute { return s.since(0) }

// since returns the attributes that changed after a version.
func (s *AttributeSet) since(version int) []variable.Attribute {
	var first *list.Element
	count := 0
	for entry := s.changes.Back(); entry != nil && entry.Value.(*versioned).version > version; entry = entry.Prev() {
		first = entry
		count++
	}
	changed := make([]variable.Attribute, count)
	for i, entry := 0, first; i < count; i, entry = i+1, entry.Next() {
		changed[i] = entry.Value.(*versioned).Attribute
	}
	return changed
}

func (s *AttributeSet) isByProgram(name string) bool {
	return s.byName[name].Value.(*versioned).byProgram
}
