package physical

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

// vtkImage is a uniform grid, as ParaView's ADIOS2VTXReader takes it. Its extents
// are in the arrays' order, z, y, x, but Origin and Spacing are x, y, z.
type vtkImage struct {
	WholeExtent string     `xml:",attr"`
	Origin      string     `xml:",attr"`
	Spacing     string     `xml:",attr"`
	Direction   string     `xml:",attr"`
	CellData    []vtkArray `xml:"Piece>CellData>DataArray"`
	PointData   []vtkArray `xml:"Piece>PointData>DataArray"`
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

func (a Attributes) vtkImage() (image vtkImage, ok bool) {
	text, ok := a.text("vtk.xml")
	var file struct{ ImageData vtkImage }
	if !ok || xml.Unmarshal([]byte(text), &file) != nil {
		return image, false
	}
	return file.ImageData, true
}

func (a Attributes) vtkGrid(name string, shape []int) []Axis {
	image, ok := a.vtkImage()
	isNamed := func(array vtkArray) bool { return slices.Contains(array.variables(), name) }
	onPoints := slices.ContainsFunc(image.PointData, isNamed)
	if !ok || !onPoints && !slices.ContainsFunc(image.CellData, isNamed) {
		return nil
	}
	const identity = "1 0 0 0 1 0 0 0 1"
	if strings.Join(strings.Fields(cmp.Or(image.Direction, identity)), " ") != identity {
		return nil
	}
	x, y, z := Axis{Name: "x"}, Axis{Name: "y"}, Axis{Name: "z"}
	var first, last [3]int
	_, errExtent := fmt.Sscan(image.WholeExtent, &first[0], &last[0], &first[1], &last[1], &first[2], &last[2])
	_, errOrigin := fmt.Sscan(cmp.Or(image.Origin, "0 0 0"), &x.Origin, &y.Origin, &z.Origin)
	_, errSpacing := fmt.Sscan(cmp.Or(image.Spacing, "1 1 1"), &x.Spacing, &y.Spacing, &z.Spacing)
	if cmp.Or(errExtent, errOrigin, errSpacing) != nil {
		return nil
	}
	// From the fastest axis on, since an array may lack those along which it has one value.
	var axes []Axis
	for i, axis := range slices.Backward([]Axis{z, y, x}) {
		values := max(last[i]-first[i], 1)
		axis.Origin = axis.At(float64(first[i]))
		if onPoints {
			values = last[i] - first[i] + 1
		} else if last[i] > first[i] {
			axis.Origin = axis.At(0.5)
		}
		switch left := len(shape) - len(axes); {
		case left > 0 && shape[left-1] == values:
			axes = slices.Insert(axes, 0, axis)
		case values != 1:
			return nil
		}
	}
	if len(axes) != len(shape) {
		return nil
	}
	return axes
}

// Clock returns the variable that vtk.xml gives as the time, or nothing.
func (a Attributes) Clock() string {
	image, _ := a.vtkImage()
	for _, array := range slices.Concat(image.CellData, image.PointData) {
		if array.Name == "TIME" {
			return array.variables()[0]
		}
	}
	return ""
}
