package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

// described writes three steps of 4 x 6 arrays. Before each ends, describe defines its attributes.
func described(t *testing.T, names []string, describe func(io *engine.IO, step int) error) string {
	ctx, io, path := t.Context(), engine.DeclareIO("test"), filepath.Join(t.TempDir(), "run.bp")
	w, err := io.Open(ctx, path, engine.Write)
	require.NoError(t, err)
	for step := range 3 {
		require.NoError(t, w.BeginStep(ctx))
		for _, name := range names {
			io.RemoveVariable(name)
			v, err := engine.DefineVariable[byte](io, name, engine.Shape(4, 6))
			require.NoError(t, err)
			require.NoError(t, v.Put(w, cells(name, step)[:24]))
		}
		require.NoError(t, errors.Join(describe(io, step), w.EndStep(ctx)))
	}
	require.NoError(t, w.Close(ctx))
	return path
}

// resultOf runs a command whose last operand is a new dataset, and opens that.
func resultOf(t *testing.T, status int, args ...string) *engine.Engine {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out.bp")
	got := paso(t.Context(), append(args, out)...)
	require.Equal(t, status, got.status, got)
	r, err := engine.DeclareIO("test").Open(t.Context(), out, engine.ReadRandomAccess)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Abandon(t.Context())) })
	return r
}

func attributeAt[T any](t *testing.T, r *engine.Engine, name string, step int) []T {
	t.Helper()
	values, err := engine.InquireAttributeArray[T](r, name, engine.AtStep(step))
	if !errors.Is(err, engine.ErrNotFound) {
		require.NoError(t, err)
	}
	return values
}

// openPMDSeries has the attributes that openPMD-api gives a variable-based series. The group "once" is in step 1 alone.
func openPMDSeries(t *testing.T, names ...string) string {
	return described(t, names, func(io *engine.IO, step int) error {
		err := errors.Join(
			engine.DefineAttribute(io, "/openPMD", "1.1.0"),
			engine.DefineAttribute(io, "__openPMD_groups/data", uint64(step)),
			engine.DefineAttributeArray(io, "/data/snapshot", []uint64{uint64(10 * step)}),
			engine.DefineAttributeArray(io, "/data/meshes/E/gridSpacing", []float64{0.5, 2}),
			engine.DefineAttributeArray(io, "/data/meshes/E/gridGlobalOffset", []float64{10 + float64(step), 20}),
			engine.DefineAttributeArray(io, "/data/meshes/E/x/position", []float32{0.5, 0.5}),
			engine.DefineAttributeArray(io, "/data/meshes/E/z/shape", []uint64{4, 6}))
		for _, name := range names {
			err = errors.Join(err, engine.DefineAttribute(io, name+"/unitSI", 1.0))
		}
		if step == 1 {
			err = errors.Join(err, engine.DefineAttribute(io, "__openPMD_groups/data/once", uint64(step)))
		}
		return err
	})
}

func TestKeptStepsOfAnOpenPMDSeriesHaveTheirGroups(t *testing.T) {
	const name = "/data/meshes/E/x"
	in := openPMDSeries(t, name)
	r := resultOf(t, exitGood, "convert", "--steps", "1:", in)
	assert.Equal(t, []uint64{0}, attributeAt[uint64](t, r, "__openPMD_groups/data", 0))
	assert.Equal(t, []uint64{1}, attributeAt[uint64](t, r, "__openPMD_groups/data", 1))
	assert.Equal(t, []uint64{0}, attributeAt[uint64](t, r, "__openPMD_groups/data/once", 1))

	r = resultOf(t, exitGood, "convert", "--steps", "::2", in)
	assert.Equal(t, []uint64{1}, attributeAt[uint64](t, r, "__openPMD_groups/data", 1))
	assert.Equal(t, []uint64{20}, attributeAt[uint64](t, r, "/data/snapshot", 1))
	assert.Empty(t, attributeAt[uint64](t, r, "__openPMD_groups/data/once", 1))

	overwrite(t, in, cells(name, 1)[:24], 9, 0)
	r = resultOf(t, exitDamaged, "repair", in)
	assert.Equal(t, []uint64{1}, attributeAt[uint64](t, r, "__openPMD_groups/data", 1))
	assert.Empty(t, attributeAt[uint64](t, r, "__openPMD_groups/data/once", 1))
}

func TestABoxMovesAnOpenPMDMesh(t *testing.T) {
	in := openPMDSeries(t, "/data/meshes/E/x", "/data/particles/e/weighting")
	got := paso(t.Context(), "convert", "--box", "1:,2::2", in, in+"2")
	assert.Equal(t, exitUnusable, got.status)
	assert.Contains(t, got.stderr, "weighting")

	r := resultOf(t, exitGood, "convert", "--box", "1:,2::2", "--var", "*/meshes/*", in)
	assert.Equal(t, []float64{0.5, 4}, attributeAt[float64](t, r, "/data/meshes/E/gridSpacing", 2))
	assert.Equal(t, []float64{12.5, 24}, attributeAt[float64](t, r, "/data/meshes/E/gridGlobalOffset", 2))
	assert.Equal(t, []float32{0.5, 0.25}, attributeAt[float32](t, r, "/data/meshes/E/x/position", 2))
	assert.Equal(t, []uint64{3, 2}, attributeAt[uint64](t, r, "/data/meshes/E/z/shape", 2))
}

func withVTK(t *testing.T, schema string) string {
	return described(t, []string{"T", "p"}, func(io *engine.IO, _ int) error { return engine.DefineAttribute(io, "vtk.xml", schema) })
}

func vtkImage(data, extent, origin, spacing, arrays string) string {
	return fmt.Sprintf(`<VTKFile><ImageData WholeExtent=%[2]q Origin=%[3]q Spacing=%[4]q><Piece Extent=%[2]q><%[1]s>%[5]s</%[1]s></Piece></ImageData></VTKFile>`,
		data, extent, origin, spacing, arrays)
}

func TestConvertAdjustsAVTKImage(t *testing.T) {
	const one = `<DataArray Name="T"/>`
	const both = one + `<DataArray Name="pressure"> p </DataArray>`
	onCells := vtkImage("CellData", "0 1 0 4 0 6", "10 20 0", "1 2 3", both)
	onPoints := vtkImage("PointData", "0 0 0 3 0 5", "10 20 0", "1 2 3", both)
	for _, c := range []struct{ schema, flag, want string }{
		{onCells, "--box=:", onCells},
		{onCells, "--box=1:3,2:", vtkImage("CellData", "0 1 0 2 0 4", "12 22 0", "1 2 3", both)},
		{onCells, "--box=:,1::3", vtkImage("CellData", "0 1 0 4 0 2", "10 20 0", "3 2 3", both)},
		{onPoints, "--box=1,1::2", vtkImage("PointData", "0 0 0 0 0 2", "11 22 0", "2 2 3", both)},
		{onCells, "--var=T", vtkImage("CellData", "0 1 0 4 0 6", "10 20 0", "1 2 3", one)},
	} {
		r := resultOf(t, exitGood, "convert", c.flag, withVTK(t, c.schema))
		assert.Equal(t, []string{c.want}, attributeAt[string](t, r, "vtk.xml", 0), c.flag)
	}
}

func TestConvertRefusesASchemaThatItCannotAdjust(t *testing.T) {
	const grid = `<VTKFile><UnstructuredGrid><Piece><Points><DataArray Name="p"/></Points></Piece></UnstructuredGrid></VTKFile>`
	for _, c := range []struct{ schema, flag string }{
		{grid, "--box=1:"},
		{grid, "--var=T"},
		{"<VTKFile", "--box=1:"},
		{vtkImage("CellData", "0 1 0 5 0 6", "0 0 0", "1 1 1", `<DataArray Name="T"/>`), "--box=1:"},
	} {
		in := withVTK(t, c.schema)
		got := paso(t.Context(), "convert", c.flag, in, in+"2")
		assert.Equal(t, exitUnusable, got.status, c)
		assert.Contains(t, got.stderr, "--omit-attribute", c)
		assert.NoDirExists(t, in+"2")
		r := resultOf(t, exitGood, "convert", c.flag, "--omit-attribute", "vtk.xml", in)
		assert.Empty(t, attributeAt[string](t, r, "vtk.xml", 0))
	}
}
