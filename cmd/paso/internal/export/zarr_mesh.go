package export

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// meshLabels is the attribute that makes a variable or group a mesh of openPMD.
const meshLabels = "axisLabels"

// A mesh is what openPMD says of each stored axis of an array.
type mesh []meshAxis

type meshAxis struct {
	label string
	// isMode is set for the axis of a cylindrical mesh that counts its modes, and has no places.
	isMode bool
	// hasGrid is not set if the grid is not stated, or moves between steps.
	hasGrid               bool
	spacing, offset, unit float64
}

// meshOf returns nil unless the attributes name the axes of such a shape.
func (p *zarrPlan) meshOf(attributes map[string]variable.Attribute, shape []int) mesh {
	labels := attributes[meshLabels].Strings
	hasModes := strings.HasPrefix(textOf(attributes["geometry"]), "thetaMode") && len(shape) == len(labels)+1
	if len(labels) == 0 || len(shape) != len(labels) && !hasModes {
		return nil
	}
	spacing := p.gridNumbers(attributes["gridSpacing"], len(labels))
	offset := p.gridNumbers(attributes["gridGlobalOffset"], len(labels))
	unit := slices.Repeat([]float64{1}, len(labels))
	if stated, found := attributes["gridUnitSI"]; found {
		unit = p.gridNumbers(stated, len(labels))
	}
	m := make(mesh, len(labels))
	for i, label := range labels {
		m[i].label = portableName(label)
		if spacing != nil && offset != nil && unit != nil {
			m[i] = meshAxis{label: m[i].label, hasGrid: true, spacing: spacing[i], offset: offset[i], unit: unit[i]}
		}
	}
	if textOf(attributes["dataOrder"]) == "F" {
		slices.Reverse(m)
	}
	if hasModes {
		m = slices.Insert(m, 0, meshAxis{label: "mode", isMode: true})
	}
	return m
}

// gridNumbers returns a number for each axis, or nil unless an attribute has the same ones in every step.
func (p *zarrPlan) gridNumbers(a variable.Attribute, axes int) []float64 {
	if !a.Type.IsOrdered() || a.Type == variable.String || a.Len() != 1 && a.Len() != axes || p.changes(a) {
		return nil
	}
	numbers := make([]float64, axes)
	for i := range numbers {
		numbers[i] = a.At(i % a.Len()).Float64()
	}
	return numbers
}

// axisOf returns the mesh's axis at a stored position, as far as a variable's cut takes it.
func (m mesh) axisOf(ctx context.Context, t *timeline, position, extent int) (*axis, error) {
	a := m[position]
	switch {
	case a.isMode:
		return &axis{label: a.label, extent: extent}, nil
	case !a.hasGrid || !t.startsInOnePlace(position):
		return &axis{label: a.label, extent: extent, places: "unknown"}, nil
	}
	start, stride := t.cut.region.Box.Start[position], t.cut.region.StrideOf(position)
	read := func(_ context.Context, box selection.Box, out zarr.Cells) error {
		for i := range box.Count[0] {
			index := start + (box.Start[0]+i)*stride
			place := a.offset + float64(a.spacing*float64(index)) // rounded twice, as by NumPy
			binary.LittleEndian.PutUint64(out.Data[i*zarr.Float64.Size():], math.Float64bits(place))
		}
		return nil
	}
	unit, _ := jsonFloat(a.unit) // the mesh's own attribute is noted for any loss
	coordinate := &zarr.Array{Type: zarr.Float64, Shape: []int{extent}, Read: read}
	return axisAlong(ctx, a.label, coordinate, zarr.Attributes{"unitSI": json.RawMessage(unit)})
}

// startsInOnePlace reports whether --box takes the same cells of an axis in every step. One that counts from the end may not.
func (t *timeline) startsInOnePlace(position int) bool {
	if t.hasOneShape {
		return true
	}
	for _, s := range t.stretches {
		for _, shape := range s.shapes {
			c, err := t.job.cutOf(t.source, shape)
			if err != nil || len(shape) <= position || c.region.Box.Start[position] != t.cut.region.Box.Start[position] {
				return false
			}
		}
	}
	return true
}
