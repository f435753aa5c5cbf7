package engine

import (
	"bytes"
	"container/list"
	"slices"

	"github.com/paso/paso/internal/errs"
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
	s.set(a)
	return nil
}

func (s *attributeSet) set(a variable.Attribute) {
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
	s.byName[a.Name] = s.changes.PushBack(versioned{a, s.version})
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
