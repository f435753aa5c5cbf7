package core

import (
	"container/list"
	"slices"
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
}

type versioned struct {
	variable.Attribute
	version int
	// byProgram is set if the program asked for the attribute, and not paso itself.
	byProgram bool
}

// Define checks a program's attribute, and sets it. It takes over the attribute's memory.
func (s *AttributeSet) Define(a variable.Attribute) error {
	if err := checkAttribute(a); err != nil {
		return errs.OfAttribute(a.Name, err)
	}
	if old, found := s.Get(a.Name); found && old.Type != a.Type {
		return errs.OfAttribute(a.Name, errs.Invalid("it has type %v, which cannot change to %v", old.Type, a.Type))
	}
	s.change(versioned{Attribute: a, byProgram: !strings.HasSuffix(a.Name, model.TypeAttribute)})
	return nil
}

func checkAttribute(a variable.Attribute) error {
	if err := checkName(a.Name); err != nil {
		return err
	}
	for _, text := range a.Strings {
		if err := checkText(text); err != nil {
			return err
		}
	}
	isString := a.Type == variable.String
	switch {
	case !isString && a.Type.Size() == 0:
		return errs.Invalid("an attribute cannot have the type %v", a.Type)
	case len(a.Data) != a.Len()*a.Type.Size() || !isString && len(a.Strings) > 0:
		return errs.Invalid("its contents are not whole elements of type %v", a.Type)
	case a.Len() == 0:
		return errs.Invalid("an attribute needs at least one element")
	case a.Len() > 1 && !a.IsArray:
		return errs.Invalid("it has %d elements, but is not marked as an array", a.Len())
	}
	return nil
}

// Set is for an attribute that paso copies or makes. The writer that stores it checks its type.
func (s *AttributeSet) Set(a variable.Attribute) { s.change(versioned{Attribute: a}) }

func (s *AttributeSet) change(a versioned) {
	entry := s.byName[a.Name]
	if entry == nil {
		if s.byName == nil {
			s.byName = map[string]*list.Element{}
		}
		entry = s.changes.PushBack(new(versioned))
		s.byName[a.Name] = entry
	}
	kept := entry.Value.(*versioned)
	if model.SameAttribute(kept.Attribute, a.Attribute) {
		return
	}
	s.version++
	a.version = s.version
	*kept = a
	s.changes.MoveToBack(entry)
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
	changed := make([]variable.Attribute, 0, min(s.version-version, s.changes.Len()))
	for entry := s.changes.Back(); entry != nil && entry.Value.(*versioned).version > version; entry = entry.Prev() {
		changed = append(changed, entry.Value.(*versioned).Attribute)
	}
	slices.Reverse(changed)
	return changed
}

func (s *AttributeSet) isByProgram(name string) bool {
	return s.byName[name].Value.(*versioned).byProgram
}
