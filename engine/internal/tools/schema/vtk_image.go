package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// vtkImage is a uniform grid. Unlike in a .vti file, the extents are in the arrays' order: z, y, x.
// Origin and Spacing are x, y, z.
type vtkImage struct {
	WholeExtent string `xml:",attr"`
	Origin      string `xml:",attr"`
	Spacing     string `xml:",attr"`
	Direction   string `xml:",attr"`
	Pieces      []struct {
		CellData  []vtkArray `xml:"CellData>DataArray"`
		PointData []vtkArray `xml:"PointData>DataArray"`
	} `xml:"Piece"`
}

// An imageAxis is one axis of an image.
type imageAxis struct {
	cells           int
	origin, spacing float64
}

// imageAxes are z, y and x.
type imageAxes [3]imageAxis

var errNoArrayInStep = errors.New("none of its arrays is in the step that brings it")

// cut returns the schema's text for the cut arrays.
func (image *vtkImage) cut(text string, cuts map[string]Cut) (string, error) {
	arrays, hasArrays := image.arraysIn(cuts)
	switch {
	case len(arrays) == 0 && hasArrays:
		return "", errNoArrayInStep
	case !slices.ContainsFunc(arrays, func(a imageArray) bool { return !a.whole() }):
		return text, nil
	}
	whole, err := image.axes()
	if err != nil {
		return "", err
	}
	var part imageAxes
	for i, a := range arrays {
		axes, ok := whole.cut(a)
		switch {
		case !ok:
			return "", fmt.Errorf("%q, of shape %v, does not fit its extents or is left with no cells", a.name, a.Shape)
		case i > 0 && axes != part:
			return "", fmt.Errorf("%q and %q would need different grids", arrays[0].name, a.name)
		}
		part = axes
	}
	z, y, x := part[0], part[1], part[2]
	text = setXMLAttribute(text, "WholeExtent|Extent", fmt.Sprintf("0 %d 0 %d 0 %d", z.cells, y.cells, x.cells))
	text = setXMLAttribute(text, "Origin", fmt.Sprintf("%g %g %g", x.origin, y.origin, z.origin))
	return setXMLAttribute(text, "Spacing", fmt.Sprintf("%g %g %g", x.spacing, y.spacing, z.spacing)), nil
}

// An imageArray is a variable with a value for each cell of an image, or for each point.
type imageArray struct {
	Cut
	name     string
	centring centring
}

// centring says where in an image an array's values are.
type centring uint8

const (
	onCells centring = iota
	onPoints
)

// arraysIn returns the image's arrays that a step has, and whether the image has any.
func (image *vtkImage) arraysIn(cuts map[string]Cut) (arrays []imageArray, hasArrays bool) {
	add := func(list []vtkArray, where centring) {
		for _, a := range list {
			if a.Name == "TIME" {
				continue
			}
			hasArrays = true
			for _, name := range a.variables() {
				if cut, ok := cuts[name]; ok {
					arrays = append(arrays, imageArray{cut, name, where})
				}
			}
		}
	}
	for _, piece := range image.Pieces {
		add(piece.CellData, onCells)
		add(piece.PointData, onPoints)
	}
	return arrays, hasArrays
}

func (image *vtkImage) axes() (axes imageAxes, err error) {
	z, y, x := &axes[0], &axes[1], &axes[2]
	var first [3]int
	_, errExtent := fmt.Sscan(image.WholeExtent, &first[0], &z.cells, &first[1], &y.cells, &first[2], &x.cells)
	_, errOrigin := fmt.Sscan(image.Origin, &x.origin, &y.origin, &z.origin)
	_, errSpacing := fmt.Sscan(image.Spacing, &x.spacing, &y.spacing, &z.spacing)
	switch {
	case errExtent != nil || errOrigin != nil || errSpacing != nil:
		return axes, errors.New("its WholeExtent, Origin or Spacing is not a list of numbers")
	case first != [3]int{} || image.Direction != "" || len(image.Pieces) != 1:
		return axes, errors.New("its image does not start at 0, has a Direction, or has several pieces")
	}
	return axes, nil
}

// cut returns the axes on which each value of a cut array stays at its place in space.
// An array may lack the axes along which it has one value.
func (axes imageAxes) cut(a imageArray) (_ imageAxes, fits bool) {
	extra := 0
	if a.centring == onPoints {
		extra = 1
	}
	left := len(a.Shape)
	for i := len(axes) - 1; i >= 0; i-- {
		axis := &axes[i]
		if left == 0 || a.Shape[left-1] != axis.cells+extra {
			if axis.cells+extra > 1 {
				return axes, false
			}
			continue
		}
		left--
		start, stride := float64(a.Start[left]), float64(a.Stride[left])
		if a.centring == onCells {
			start -= (stride - 1) / 2 // the wider cell has the centre of the one that is taken
		}
		*axis = imageAxis{cells: a.Count[left] - extra, origin: axis.origin + start*axis.spacing, spacing: stride * axis.spacing}
	}
	return axes, left == 0 && !slices.Contains(a.Count, 0)
}

// setXMLAttribute gives a value to the attributes whose name matches a regular expression.
func setXMLAttribute(text, name, value string) string {
	return regexp.MustCompile(`(\s(?:`+name+`)\s*=\s*)(?:"[^"]*"|'[^']*')`).ReplaceAllString(text, `${1}"`+value+`"`)
}
