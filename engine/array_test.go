package engine_test

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func apiArray(t *testing.T, io *engine.IO, info variable.Info, definitions ...engine.Definition) *engine.Array {
	t.Helper()
	a, err := engine.DefineArray(io, info, definitions...)
	require.NoError(t, err)
	return a
}

func TestArraysWriteWhatVariablesRead(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	type pair struct{ A, B int16 }
	layout := &variable.Layout{Name: "pair", Size: 4, Fields: []variable.Field{
		{Name: "a", Type: variable.Int16, Count: 1}, {Name: "b", Type: variable.Int16, Offset: 2, Count: 1},
	}}
	u := apiArray(t, io, variable.Info{Name: "u", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{4}}, engine.Block(apiLine(0, 2)))
	pairs := apiArray(t, io, variable.Info{Name: "pairs", Type: variable.Struct, Layout: layout}, engine.JoinedArray(0, 0))
	phase := apiArray(t, io, variable.Info{Name: "phase", Type: variable.String})
	r := apiFile(t, io, 2, func(w *engine.Engine, step int) error {
		span, err := u.Span(ctx, w, engine.In(apiLine(2, 2)))
		copy(span, raw.Bytes(apiRamp(2, 2)))
		return errors.Join(err,
			u.Put(ctx, w, raw.Bytes(apiRamp(step, 2))),
			pairs.PutDeferred(ctx, w, raw.Bytes([]pair{{1, 2}, {3, 4}})),
			phase.PutValue(ctx, w, variable.NewValue(variable.String, []byte("solid"))),
			io.SetAttribute(variable.Attribute{Name: "step", Type: variable.Uint8, Data: []byte{byte(step)}}))
	})
	assert.Equal(t, []float64{1, 2, 2, 3}, apiRead[float64](t, r, "u", engine.AtStep(-1)))
	assert.Equal(t, []pair{{1, 2}, {3, 4}}, apiRead[pair](t, r, "pairs"))
	assert.Equal(t, []string{"solid"}, apiRead[string](t, r, "phase"))
	step, err := engine.InquireAttribute[uint8](r, "step", engine.AtStep(-1))
	require.NoError(t, err)
	assert.EqualValues(t, 1, step)

	for name, want := range map[string]string{"u": "1", "phase": "solid"} {
		a, err := engine.InquireArray(ctx, r, name)
		require.NoError(t, err)
		values, err := a.Values(ctx, r, engine.AtStep(1))
		require.NoError(t, err)
		assert.Equal(t, want, values[0].String())
	}
	text, err := engine.InquireArray(ctx, r, "phase")
	require.NoError(t, err)
	apiRefused(t, apiSecond(text.Read(ctx, r)), engine.ErrInvalid, `"phase"`, "strings")
}

func TestArrayRefusesWhatDoesNotFit(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	outside := &variable.Layout{Name: "s", Size: 4, Fields: []variable.Field{{Name: "x", Type: variable.Float64, Count: 1}}}
	for _, info := range []variable.Info{
		{Name: "untyped"},
		{Name: "no layout", Type: variable.Struct, Kind: variable.GlobalArray, Shape: []int{1}},
		{Name: "outside", Type: variable.Struct, Kind: variable.GlobalArray, Shape: []int{1}, Layout: outside},
		{Name: "no shape", Type: variable.Int8, Kind: variable.GlobalArray},
		{Name: "no kind", Type: variable.Int8, Shape: []int{4}},
		{Name: "no extents", Type: variable.Int8, Kind: variable.LocalArray},
	} {
		apiRefused(t, apiSecond(engine.DefineArray(io, info)), engine.ErrInvalid, info.Name)
	}
	apiRefused(t, io.SetAttribute(variable.Attribute{Name: "dt", Type: variable.Float64, Data: make([]byte, 9)}), engine.ErrInvalid, "dt")

	x := apiArray(t, io, variable.Info{Name: "x", Type: variable.Int32, Kind: variable.LocalArray, Shape: []int{2}})
	n := apiArray(t, io, variable.Info{Name: "n", Type: variable.Int32})
	w := apiOpen(t, io, apiPath(t), engine.Write)
	apiRefused(t, x.Put(ctx, w, make([]byte, 9)), engine.ErrInvalid, "9 bytes")
	apiRefused(t, n.PutValue(ctx, w, variable.NewValue(variable.Float32, make([]byte, 4))), engine.ErrInvalid, "float32")
}

func TestInquireAsConverts(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	const cells = 200_000 // more than a piece
	single, count := apiDefine[float32](t, io, "single", engine.Shape(cells+1)), apiDefine[int16](t, io, "count")
	data := make([]float32, cells)
	for i := range data {
		data[i] = float32(i) / 2
	}
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(single.Put(w, data, engine.In(apiLine(0, cells))), count.PutValue(w, 300))
	})
	apiRefused(t, apiSecond(engine.InquireVariable[float64](r, "single")), engine.ErrInvalid, "float32")

	double, err := engine.InquireAs[float64](r, "single")
	require.NoError(t, err)
	got, err := double.Read(ctx, r, engine.Fill(-1.0))
	require.NoError(t, err)
	for i, x := range data {
		if got[i] != float64(x) {
			t.Fatalf("cell %d is %v", i, got[i])
		}
	}
	assert.Equal(t, -1.0, got[cells])

	whole, err := engine.InquireAs[int](r, "single")
	require.NoError(t, err)
	even, err := whole.Read(ctx, r, engine.In(apiLine(0, 6)), engine.Stride(2))
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2}, even)
	apiRefused(t, apiSecond(whole.Read(ctx, r, engine.In(apiLine(0, 6)))), engine.ErrOutOfRange, "step 0", `"single"`, "0.5")

	untyped, err := engine.InquireArray(ctx, r, "count")
	require.NoError(t, err)
	asReal, err := untyped.As(variable.Float64)
	require.NoError(t, err)
	bytes, err := asReal.Read(ctx, r)
	require.NoError(t, err)
	assert.Equal(t, raw.Bytes([]float64{300}), bytes)
	small, err := engine.InquireAs[int8](r, "count")
	require.NoError(t, err)
	apiRefused(t, apiSecond(small.GetValue(ctx, r)), engine.ErrOutOfRange, "300")
	apiRefused(t, apiSecond(engine.InquireAs[string](r, "count")), engine.ErrInvalid)
}

type apiParticle struct {
	ID       int32 `paso:"id"`
	Position [3]float64
	Charge   float32
}

// apiCompounds writes two particles, and 2 x 2 vectors from an array with ghost cells.
func apiCompounds(t *testing.T) *engine.Engine {
	io := engine.DeclareIO("sim")
	particles := apiDefine[apiParticle](t, io, "particles", engine.Shape(3))
	velocity := apiDefine[[3]float64](t, io, "velocity", engine.Shape(2, 2))
	return apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		ghost := [3]float64{99, 99, 99}
		return errors.Join(
			particles.Put(w, []apiParticle{{7, [3]float64{1, 2, 3}, -1}, {8, [3]float64{4, 5, 6}, 1}}, engine.In(apiLine(0, 2))),
			velocity.Put(w, [][3]float64{{1, 2, 3}, {4, 5, 6}, ghost, {7, 8, 9}, {10, 11, 12}, ghost}, engine.InMemory(selection.All(2, 3))))
	})
}

func TestStructsAndFixedArraysAreElements(t *testing.T) {
	r := apiCompounds(t)
	assert.Equal(t, []apiParticle{{8, [3]float64{4, 5, 6}, 1}, {ID: -1}},
		apiRead[apiParticle](t, r, "particles", engine.In(apiLine(1, 2)), engine.Fill(apiParticle{ID: -1})))
	type some struct {
		CHARGE float32
		ID     int32
	}
	assert.Equal(t, []some{{-1, 7}, {1, 8}}, apiRead[some](t, r, "particles", engine.In(apiLine(0, 2))))
	apiRefused(t, apiSecond(engine.InquireVariable[struct{ Mass float64 }](r, "particles")), engine.ErrInvalid, "Mass")
	apiRefused(t, apiSecond(engine.InquireVariable[struct{ Charge float64 }](r, "particles")), engine.ErrInvalid, "Charge", "float32")

	velocity := apiInquire[[3]float64](t, r, "velocity")
	assert.Equal(t, []int{2, 2}, velocity.Shape())
	assert.Equal(t, []float64{1, 12}, apiMinMax(t, velocity))
	assert.Equal(t, [][3]float64{{1, 2, 3}, {7, 8, 9}}, apiRead[[3]float64](t, r, "velocity", engine.In(selection.All(2, 1))))
	assert.Equal(t, apiRamp(1, 12), apiRead[float64](t, r, "velocity"))
	apiRefused(t, apiSecond(engine.InquireVariable[[2]float64](r, "velocity")), engine.ErrInvalid, "[2]float64")

	io := engine.DeclareIO("sim")
	apiRefused(t, apiSecond(engine.DefineVariable[apiParticle](io, "one")), engine.ErrInvalid, "Shape")
	apiRefused(t, apiSecond(engine.DefineVariable[[2]string](io, "names", engine.Shape(1))), engine.ErrInvalid, "numbers")
}

func TestStockReadsStructsAndFixedArrays(t *testing.T) {
	program, err := cxx.Build(t.Context(), testenv.ADIOS2(t), os.DirFS("testdata/compounds"), "read.cpp")
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), program, apiCompounds(t).Name()).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "id@0x1 Position@8x3 Charge@32x1 \n7 1 3 -1\n8 4 6 1\n1 2 3 4 5 6 7 8 9 10 11 12 ", string(output))
}
