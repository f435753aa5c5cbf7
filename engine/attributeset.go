package engine

import (
	"bytes"
	"container/list"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// attributeSet is an IO's attributes in the order of their last change, so
// that a writer finds what is new without looking at the rest.
type attributeSet struct {
	changes list.List // of versioned
	byName  map[string]*list.Element
	version int // counts the changes
}

type versioned struct {
	variable.Attribute
	version int
	// defined is set if the program asked for the attribute, and not paso itself.
	defined bool
}

func (s *attributeSet) define(a variable.Attribute) error {
	for _, text := range a.Strings {
		if err := checkText(text); err != nil {
			return err
		}
	}
	if err := checkName(a.Name); err != nil {
		return err
	}
	if a.Len() == 0 {
		return errs.Invalid("an attribute needs at least one element")
	}
	if entry := s.byName[a.Name]; entry != nil {
		if old := entry.Value.(versioned); old.Type != a.Type {
			return errs.Invalid("it has type %v, which cannot change to %v", old.Type, a.Type)
		}
	}
	s.change(a, !strings.HasSuffix(a.Name, goTypeAttribute))
	return nil
}

// set is for an attribute that paso copies or makes. The writer that stores it checks its type.
func (s *attributeSet) set(a variable.Attribute) { s.change(a, false) }

func (s *attributeSet) change(a variable.Attribute, defined bool) {
	if entry := s.byName[a.Name]; entry != nil {
		if sameAttribute(entry.Value.(versioned).Attribute, a) {
			return
		}
		s.changes.Remove(entry)
	}
	if s.byName == nil {
		s.byName = map[string]*list.Element{}
	}
	s.version++
	s.byName[a.Name] = s.changes.PushBack(versioned{a, s.version, defined})
}

func sameAttribute(a, b variable.Attribute) bool {
	return a.Type == b.Type && a.IsArray == b.IsArray && bytes.Equal(a.Data, b.Data) && slices.Equal(a.Strings, b.Strings)
}

// since returns the attributes that changed after a version, and the present version.
func (s *attributeSet) since(version int) ([]variable.Attribute, int) {
	var changed []variable.Attribute
	for entry := s.changes.Back(); entry != nil && entry.Value.(versioned).version > version; entry = entry.Prev() {
		changed = append(changed, entry.Value.(versioned).Attribute)
	}
	slices.Reverse(changed)
	return changed, s.version
}

// definedSince returns the attributes that the program itself has changed after a version.
func (s *attributeSet) definedSince(version int) []variable.Attribute {
	changed, _ := s.since(version)
	return slices.DeleteFunc(changed, func(a variable.Attribute) bool { return !s.byName[a.Name].Value.(versioned).defined })
}
