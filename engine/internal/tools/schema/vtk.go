package schema

import (
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const vtkSchema = "vtk.xml"

// vtkFile is what matters here of the schema that ParaView's ADIOS2VTXReader reads.
type vtkFile struct {
	Image *vtkImage `xml:"ImageData"`
	// These are of an unstructured grid.
	Points []vtkArray `xml:"UnstructuredGrid>Piece>Points>DataArray"`
	Cells  []vtkArray `xml:"UnstructuredGrid>Piece>Cells>DataArray"`
}

type vtkArray struct {
	Name string `xml:",attr"`
	Text string `xml:",chardata"`
}

// variables returns those that an array is read from: the ones in its text, or else the one of its name.
func (a vtkArray) variables() []string {
	if names := strings.Fields(a.Text); len(names) > 0 {
		return names
	}
	return []string{a.Name}
}

// The schema is edited as text, so that all else in it stays as it is.
var vtkArrayElement = regexp.MustCompile(`(?s)\s*<DataArray\b[^>]*?(/>|>.*?</DataArray\s*>)`)

func variablesOf(element string) []string {
	var a vtkArray
	if xml.Unmarshal([]byte(element), &a) != nil {
		return nil
	}
	return a.variables()
}

func (s *Attributes) adjustVTK(step Step, adjusted adjustments) error {
	text, ok := s.text(vtkSchema)
	isNew := s.isChanged[vtkSchema]
	if !ok || !isNew && step.Cuts == nil {
		return nil
	}
	text, err := dropVTKArrays(text, step)
	if err == nil && step.Cuts != nil {
		text, err = cutVTK(text, step.Cuts)
	}
	switch {
	case errors.Is(err, errNoArrayInStep) && !isNew:
		return nil // the copy has it from an earlier step
	case err != nil:
		return cannotAdjust(vtkSchema, err.Error())
	}
	a := s.current[vtkSchema]
	a.Strings = []string{text}
	adjusted[vtkSchema] = a
	return nil
}

// dropVTKArrays removes the arrays whose variables are left out.
func dropVTKArrays(text string, step Step) (string, error) {
	file, _ := parseVTK(text) // a schema that is not XML has no geometry to lose
	for _, a := range slices.Concat(file.Points, file.Cells) {
		if slices.ContainsFunc(a.variables(), step.leavesOut) {
			return "", fmt.Errorf("its grid needs %q, which is left out", strings.Join(a.variables(), " "))
		}
	}
	return vtkArrayElement.ReplaceAllStringFunc(text, func(element string) string {
		if slices.ContainsFunc(variablesOf(element), step.leavesOut) {
			return ""
		}
		return element
	}), nil
}

func parseVTK(text string) (file vtkFile, err error) {
	err = xml.Unmarshal([]byte(text), &file)
	return file, err
}

func cutVTK(text string, cuts map[string]Cut) (string, error) {
	file, err := parseVTK(text)
	if err != nil {
		return "", err
	}
	if file.Image != nil {
		return file.Image.cut(text, cuts)
	}
	for _, element := range vtkArrayElement.FindAllString(text, -1) {
		for _, name := range variablesOf(element) {
			if cut, ok := cuts[name]; ok && !cut.whole() {
				return "", fmt.Errorf("%q belongs to a grid that is no image", name)
			}
		}
	}
	return text, nil
}
