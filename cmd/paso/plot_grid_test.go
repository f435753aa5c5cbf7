package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/cmd/paso/internal/picture"
	"github.com/paso/paso/engine"
)

func defineNumbers(s plotStep, attributes map[string][]float64) {
	for name, values := range attributes {
		require.NoError(s.t, engine.DefineAttributeArray(s.io, name, values))
	}
}

func TestPlotOnAVTKImage(t *testing.T) {
	path := toPlot(t, 1, func(s plotStep) {
		putToPlot(s, "U", make([]float64, 5*6*8), engine.Shape(5, 6, 8))
		putToPlot(s, "step", []int32{50})
		require.NoError(t, engine.DefineAttribute(s.io, "vtk.xml", `<VTKFile>
			<ImageData WholeExtent="0 5 0 6 0 8" Origin="100 200 300" Spacing="1 2 4"><Piece><CellData>
			<DataArray Name="U"/><DataArray Name="TIME">step</DataArray></CellData></Piece></ImageData></VTKFile>`))
	})
	f := plotFrame(t, path, "U")
	assert.Equal(t, "U[2, :, :], step 0, t = 50", f.Title)
	assert.Equal(t, []string{"middle slice of axis 0", "z = 310"}, f.Notes)
	assert.Equal(t, picture.Ruler{First: 100, Last: 108}, f.X.Ruler)
	assert.Equal(t, picture.Ruler{First: 200, Last: 212}, f.Y.Ruler)
	assert.Equal(t, 0.5, f.CellAspect)
	assert.Subset(t, svgTexts(t, path, "U"), []string{"x", "y", "104", "210"})

	strided := plotFrame(t, path, "U", "--box", "1:,3,1::3") // the values are at x = 101.5, 104.5 and 107.5
	assert.Equal(t, picture.Axis{Label: "x", End: 3, Stride: 1, Ruler: picture.Ruler{First: 100, Last: 109}}, strided.X)
	assert.Equal(t, picture.Axis{Label: "z", End: 4, Stride: 1, Ruler: picture.Ruler{First: 304, Last: 320}}, strided.Y)
	assert.Equal(t, []float64{203, 207, 211}, plotFrame(t, path, "U", "--box", "0,1::2,0").Curves[0].X)
	assert.Zero(t, plotFrame(t, path, "U", "--raw").X.Ruler)
}

func TestPlotOpenPMD(t *testing.T) {
	const mesh, species = "/data/meshes/E", "/data/particles/e"
	path := toPlot(t, 2, func(s plotStep) {
		putToPlot(s, mesh+"/x", []float64{1, 2, 3}, engine.Shape(3))
		putToPlot(s, mesh+"/z", []float64{4, 5, 6}, engine.Shape(3))
		putToPlot(s, species+"/position/x", []float32{0.5, 0.25}, engine.Shape(2))
		putToPlot(s, species+"/positionOffset/x", []int32{10, 20}, engine.Shape(2))
		putToPlot(s, species+"/position/z", []float32{1, 2}, engine.Shape(2))
		require.NoError(t, engine.DefineAttributeArray(s.io, mesh+"/axisLabels", []string{"z"}))
		defineNumbers(s, map[string][]float64{
			"/data/time":                         {float64(3 * s.n)},
			"/data/timeUnitSI":                   {1e-15},
			mesh + "/gridSpacing":                {2},
			mesh + "/gridGlobalOffset":           {float64(10 * s.n)},
			mesh + "/gridUnitSI":                 {1e-6},
			mesh + "/unitDimension":              {1, 1, -3, -1, 0, 0, 0},
			mesh + "/x/unitSI":                   {1e9},
			mesh + "/z/unitSI":                   {1e9},
			mesh + "/z/position":                 {0.5},
			species + "/position/x/unitSI":       {1},
			species + "/positionOffset/x/unitSI": {2},
			species + "/positionOffset/z/unitSI": {1},
			species + "/positionOffset/z/value":  {100},
		})
	})
	lines := plotFrame(t, path, "*E/?")
	assert.Equal(t, "/data/meshes/E/{x, z}, step 1, t = 3 fs", lines.Title)
	assert.Equal(t, "/data/meshes/E (GV/m)", lines.Quantity)
	assert.Equal(t, "z (µm)", lines.X.Label)
	assert.InDeltaSlice(t, []float64{10, 12, 14}, lines.Curves[0].X, 1e-9)
	assert.InDeltaSlice(t, []float64{11, 13, 15}, lines.Curves[1].X, 1e-9)

	overTime := plotFrame(t, path, mesh+"/x", "--box", "0", "--against", "time")
	assert.Equal(t, "time (fs)", overTime.X.Label)
	assert.InDeltaSlice(t, []float64{0, 3}, overTime.Curves[0].X, 1e-9)

	dots := plotFrame(t, path, "*/position/?", "--scatter").Curves[0]
	assert.Equal(t, []float64{20.5, 40.25}, dots.X)
	assert.Equal(t, []float64{101, 102}, dots.Y)
	assert.Equal(t, []float64{1, 2}, plotFrame(t, path, "*/position/?", "--scatter", "--raw").Curves[0].Y)
}
