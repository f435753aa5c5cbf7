package physical

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/variable"
)

func numbers(values ...float64) variable.Attribute {
	a := variable.Attribute{Type: variable.Float64}
	for _, v := range values {
		a.Data = binary.LittleEndian.AppendUint64(a.Data, math.Float64bits(v))
	}
	return a
}

func texts(values ...string) variable.Attribute {
	return variable.Attribute{Type: variable.String, Strings: values}
}

func TestVTKImage(t *testing.T) {
	a := Attributes{"vtk.xml": texts(`
	<?xml version="1.0"?>
	<VTKFile><ImageData WholeExtent="0 1 2 6 0 8" Origin="10 20 30" Spacing="1 2 3"><Piece>
		<CellData><DataArray Name="cells"/><DataArray Name="TIME"> clock </DataArray></CellData>
		<PointData><DataArray Name="velocity">u v</DataArray></PointData>
	</Piece></ImageData></VTKFile>`)}
	x, y := Axis{Name: "x", Origin: 10.5, Spacing: 1}, Axis{Name: "y", Origin: 25, Spacing: 2}
	assert.Equal(t, []Axis{y, x}, a.Grid("cells", []int{4, 8}))
	assert.Equal(t, []Axis{{Name: "z", Origin: 31.5, Spacing: 3}, y, x}, a.Grid("cells", []int{1, 4, 8}))
	assert.Equal(t, []Axis{{Name: "z", Origin: 30, Spacing: 3}, {Name: "y", Origin: 24, Spacing: 2}, {Name: "x", Origin: 10, Spacing: 1}},
		a.Grid("v", []int{2, 5, 9}))
	assert.Nil(t, a.Grid("cells", []int{8, 4}))
	assert.Nil(t, a.Grid("other", []int{4, 8}))
	assert.Equal(t, "clock", a.Clock())
}

func TestOpenPMDMesh(t *testing.T) {
	a := Attributes{
		"/m/E/axisLabels":       texts("r", "z"),
		"/m/E/gridSpacing":      numbers(2, 4),
		"/m/E/gridGlobalOffset": numbers(0, -8),
		"/m/E/gridUnitSI":       numbers(0.5),
		"/m/E/r/position":       numbers(0.5, 0),
	}
	r, z := Axis{Name: "r", Origin: 0.5, Spacing: 1, Unit: "m"}, Axis{Name: "z", Origin: -4, Spacing: 2, Unit: "m"}
	assert.Equal(t, []Axis{r, z}, a.Grid("/m/E/r", []int{5, 6}))
	assert.Nil(t, a.Grid("/m/E/r", []int{3, 5, 6}))

	a["/m/E/geometry"] = texts("thetaMode")
	assert.Equal(t, []Axis{{Name: "mode component", IsMode: true}, r, z}, a.Grid("/m/E/r", []int{3, 5, 6}))

	a["/m/E/dataOrder"] = texts("F")
	assert.Equal(t, []Axis{z, r}, a.Grid("/m/E/r", []int{6, 5}))

	a["/m/E/gridSpacing"] = numbers(2, math.NaN())
	assert.Nil(t, a.Grid("/m/E/r", []int{6, 5}))
}

func TestUnits(t *testing.T) {
	for want, c := range map[string]struct {
		factor    float64
		dimension []float64
	}{
		"GV/m":            {1e9, []float64{1, 1, -3, -1, 0, 0, 0}},
		"µm":              {float64(float32(1e-6)), []float64{1, 0, 0, 0, 0, 0, 0}},
		"2.73e-22 kg m/s": {2.73e-22, []float64{1, 1, -1, 0, 0, 0, 0}},
		"A/m²":            {1, []float64{-2, 0, 0, 1, 0, 0, 0}},
		"1e+06/m³":        {1e6, []float64{-3, 0, 0, 0, 0, 0, 0}},
		"1e-06 m²":        {1e-6, []float64{2, 0, 0, 0, 0, 0, 0}},
		"1000 kg":         {1e3, []float64{0, 1, 0, 0, 0, 0, 0}},
		"":                {1, make([]float64, 7)},
	} {
		a := Attributes{"/E/unitDimension": numbers(c.dimension...), "/E/x/unitSI": numbers(c.factor)}
		assert.Equal(t, want, a.Unit("/E/x"))
	}
	assert.Equal(t, "22.5 fs", Measure(22.5e-15, "s"))
	assert.Equal(t, "7200 s", Measure(7200, "s"))
	assert.Equal(t, "0 m", Measure(0, "m"))
}
