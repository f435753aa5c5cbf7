// Package schema carries a dataset's attributes into a copy of a part of it.
//
// Some attributes describe the steps, variables or cells to other programs: ParaView's
// vtk.xml, Fides' data model, and openPMD's tables and grids. Copied as they are, they
// would describe the whole. So each is adjusted, or the copy is refused.
package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Cut is which cells of an array are copied. Axes are row-major.
type Cut struct {
	// Shape is that of the original, and Count that of the copy.
	Shape, Start, Count, Stride []int
}

func (c Cut) whole() bool { return slices.Equal(c.Shape, c.Count) }

// Step is what a copy has made of one step.
type Step struct {
	// Old and New are its numbers in the original and in the copy.
	Old, New int
	// Cuts has the step's global and joined arrays, by name. It is nil if no cells are chosen.
	Cuts map[string]Cut
	// HasVariable is nil if all variables are copied.
	HasVariable func(name string) bool
}

func (s Step) leavesOut(name string) bool { return s.HasVariable != nil && !s.HasVariable(name) }

// Attributes are those of the original. The zero value has none.
type Attributes struct {
	current map[string]variable.Attribute
	// changed has the names of those that no step of the copy has taken yet, oldest first.
	changed   []string
	isChanged map[string]bool
	// constants has openPMD's components that have a shape and no array, by mesh.
	constants map[string][]string
}

// Set records a change in the original, whether or not its step is copied.
func (s *Attributes) Set(a variable.Attribute) {
	if s.current == nil {
		s.current = map[string]variable.Attribute{}
		s.isChanged = map[string]bool{}
		s.constants = map[string][]string{}
	}
	_, known := s.current[a.Name]
	if component, ok := strings.CutSuffix(a.Name, "/shape"); ok && !known {
		mesh := parentOf(component)
		s.constants[mesh] = append(s.constants[mesh], component)
	}
	s.current[a.Name] = a
	if !s.isChanged[a.Name] {
		s.isChanged[a.Name] = true
		s.changed = append(s.changed, a.Name)
	}
}

// Take returns the attributes to set in a step of the copy. Some may have that value already.
func (s *Attributes) Take(step Step) ([]variable.Attribute, error) {
	adjusted := adjustments{}
	if err := s.adjustVTK(step, adjusted); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(step.Cuts)) {
		if err := s.adjustForCut(name, step, adjusted); err != nil {
			return nil, err
		}
	}
	var taken []variable.Attribute
	for _, name := range s.changed {
		a, applies := renumber(s.current[name], step)
		if _, replaced := adjusted[name]; applies && !replaced {
			taken = append(taken, a)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(adjusted)) {
		taken = append(taken, adjusted[name])
	}
	s.changed = s.changed[:0]
	clear(s.isChanged)
	return taken, nil
}

// adjustments has the attributes that differ from the original's, by name.
type adjustments map[string]variable.Attribute

// fidesGrid has the attributes by which Fides places the cells of a uniform grid.
var fidesGrid = []string{"Fides_Origin", "Fides_Spacing"}

func (s *Attributes) adjustForCut(name string, step Step, adjusted adjustments) error {
	cut := step.Cuts[name]
	err := s.adjustOpenPMD(name, step, adjusted)
	if cut.whole() {
		return nil // the original's values are right
	}
	for _, attribute := range fidesGrid {
		if _, ok := s.current[attribute]; ok {
			return cannotAdjust(attribute, "it places the cells of the whole arrays")
		}
	}
	return err
}

func cannotAdjust(attribute, reason string) error {
	return errs.Invalid("attribute %q would be wrong for the copy, and cannot be adjusted: %s; "+
		"leave it out with --omit-attribute, or in Go with OnlyAttributes", attribute, reason)
}

// text returns an attribute that is one string.
func (s *Attributes) text(name string) (string, bool) {
	a := s.current[name]
	if len(a.Strings) != 1 {
		return "", false
	}
	return a.Strings[0], true
}

func parentOf(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }
