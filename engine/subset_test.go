package engine_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

func subsetOf(t *testing.T, r *engine.Engine, options ...engine.TaskOption) *engine.Engine {
	path := apiPath(t)
	w := apiOpen(t, engine.DeclareIO("out"), path, engine.Write)
	require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r, options...), w.Close(t.Context())))
	return apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
}

func TestACopyOfSomeCellsHasWhatAGetOfThemGives(t *testing.T) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in.bp"), filepath.Join(dir, "out.bp")
	rapid.Check(t, func(t *rapid.T) {
		c := &apiCase[float32]{T: t, shape: rapid.SampledFrom([][]int{{9}, {7, 11}, {5, 6, 7}, {300, 400}}).Draw(t, "shape")}
		c.write(in, 1)
		q, o := c.query(), apiOrder(c.flip("column-major reader"))
		q.block = -1
		options := []engine.TaskOption{engine.OnlyCells(func(info variable.Info) (selection.Box, []int, error) {
			require.Equal(t, o.dims(c.shape), info.Shape)
			return o.box(q.box), o.dims(q.stride), nil
		})}
		if c.flip("compress") {
			options = append(options, engine.CompressWith(operator.LZ4()))
		}
		w, r := apiOpen(t, engine.DeclareIO("out"), out, engine.Write), apiOpen(t, o.io(), in, engine.ReadRandomAccess)
		require.NoError(t, errors.Join(engine.Copy(t.Context(), w, r, options...), w.Close(t.Context())))
		copied := apiOpen(t, engine.DeclareIO("analysis"), out, engine.ReadRandomAccess)
		require.Equal(t, q.count, apiInquire[float32](t, copied, "u").Shape())
		codecSame(t, c.expect(q, 0), apiRead[float32](t, copied, "u", engine.Fill[float32](apiFill)))
	})
}

func TestACopyOfSomeStepsAndVariables(t *testing.T) {
	io := engine.DeclareIO("sim")
	x, id := apiDefine[float64](t, io, "x", engine.JoinedArray(0, 500)), apiDefine[int64](t, io, "id", engine.Shape(500))
	time := apiDefine[int32](t, io, "time")
	ids := deviceNoise[int64](1, 500)
	r := apiFile(t, io, 7, func(w *engine.Engine, step int) error {
		if step == 2 {
			require.NoError(t, engine.DefineAttribute(io, "late", "set in a step that is left out"))
		}
		return errors.Join(x.Put(w, operatorField(step, 500)), x.Put(w, operatorField(0, 500)), id.Put(w, ids), time.PutValue(w, int32(step)))
	})

	part := subsetOf(t, r, engine.OnlySteps(1, 5, 2), engine.OnlyVariables(func(name string) bool { return name != "id" }))
	assert.Equal(t, []int32{1, 3, 5}, apiRead[int32](t, part, "time", engine.StepRange(0, part.NumSteps())))
	assert.ErrorIs(t, apiSecond(engine.InquireVariable[int64](part, "id")), engine.ErrNotFound)
	assert.ErrorIs(t, apiSecond(engine.InquireAttribute[string](part, "late", engine.AtStep(0))), engine.ErrNotFound)
	assert.NoError(t, apiSecond(engine.InquireAttribute[string](part, "late", engine.AtStep(1))))

	lossy := subsetOf(t, r, engine.CompressWith(operator.ZFPRate(4)))
	assert.Equal(t, ids, apiRead[int64](t, lossy, "id"))
	assert.NotEqual(t, apiRead[float64](t, r, "x"), apiRead[float64](t, lossy, "x"))
	for compressed, copied := range map[bool]*engine.Engine{true: subsetOf(t, lossy), false: subsetOf(t, lossy, engine.CompressWith(operator.None()))} {
		blocks, err := apiInquire[float64](t, copied, "x").Blocks()
		require.NoError(t, err)
		assert.Equal(t, compressed, blocks[0].Compressed)
		assert.Equal(t, apiRead[float64](t, lossy, "x"), apiRead[float64](t, copied, "x"))
	}

	cut := subsetOf(t, r, engine.OnlyCells(func(info variable.Info) (selection.Box, []int, error) {
		return apiLine(info.Shape[0]/2-2, 4), nil, nil
	}))
	assert.Equal(t, apiRead[float64](t, r, "x", engine.In(apiLine(498, 4))), apiRead[float64](t, cut, "x"))
}
