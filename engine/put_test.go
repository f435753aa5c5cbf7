package engine_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
)

func TestLaterPutDoesNotSaveASpoiledStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		ctx := t.Context()
		u := apiDefine[float64](t, l.io, "u", engine.Shape(4))
		l.run(t, 1, func(w *engine.Engine) error {
			assert.NoError(t, w.BeginStep(ctx))
			assert.Error(t, u.Put(w, apiRamp(0, 1), engine.In(apiLine(0, 2))))
			assert.NoError(t, u.Put(w, apiRamp(2, 2), engine.In(apiLine(2, 2))))
			assert.ErrorContains(t, w.EndStep(ctx), "a Put failed")
			return errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(7, 4)), w.EndStep(ctx))
		}, func(r *engine.Engine, _ int) { assert.Equal(t, apiRamp(7, 4), apiRead[float64](t, r, "u")) })
	})
}

func TestPutRefusesASliceOfTheWrongLength(t *testing.T) {
	io := engine.DeclareIO("sim")
	global := apiDefine[float64](t, io, "global", engine.Shape(2, 2))
	local := apiDefine[float64](t, io, "local", engine.LocalArray(2, 2))
	list := apiDefine[float64](t, io, "list", engine.LocalArray(4))
	rows := apiDefine[float64](t, io, "rows", engine.JoinedArray(0, 2, 2))
	sites := apiDefine[lattice.Gauge](t, io, "sites", engine.Shape(4))
	w := apiOpen(t, io, apiPath(t), engine.Write)
	for name, put := range map[string]func(n int) error{
		"Put":         func(n int) error { return global.Put(w, apiRamp(0, n)) },
		"PutDeferred": func(n int) error { return global.PutDeferred(w, apiRamp(0, n)) },
		"PutBuffer":   func(n int) error { return global.PutBuffer(w, memspace.Wrap(apiRamp(0, n))) },
		"InMemory": func(n int) error {
			return global.Put(w, apiRamp(0, n), engine.In(selection.All(1, 1)), engine.InMemory(selection.All(2, 2)))
		},
		"local":            func(n int) error { return local.Put(w, apiRamp(0, n)) },
		"local with a box": func(n int) error { return list.Put(w, apiRamp(0, n), engine.In(selection.All(4))) },
		"part of a row":    func(n int) error { return rows.Put(w, apiRamp(0, n)) },
		"codec":            func(n int) error { return sites.Put(w, make([]lattice.Gauge, n)) },
	} {
		assert.ErrorIs(t, put(3), engine.ErrInvalid, name)
		assert.NoError(t, put(4), name)
		assert.ErrorIs(t, put(5), engine.ErrInvalid, name)
	}
}

func TestListsTakeTheirCountFromTheSlice(t *testing.T) {
	counts := []int{5, 0, 1, 3}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		ids := apiDefine[float64](t, l.io, "ids", engine.JoinedArray(0, 3))
		positions := apiDefine[float64](t, l.io, "positions", engine.JoinedArray(1, 2, 3))
		list := apiDefine[float64](t, l.io, "list", engine.LocalArray(3))
		sites := apiDefine[lattice.Gauge](t, l.io, "sites", engine.JoinedArray(0, 3))
		l.steps(t, len(counts), func(w *engine.Engine, step int) error {
			n := counts[step]
			return errors.Join(
				ids.PutDeferred(w, apiRamp(0, n)), ids.PutDeferred(w, apiRamp(n, 2)),
				positions.Put(w, apiRamp(0, 2*n)), list.Put(w, apiRamp(0, n)), sites.Put(w, make([]lattice.Gauge, n)),
			)
		}, func(r *engine.Engine, step int) {
			n := counts[step]
			assert.Equal(t, apiRamp(0, n+2), apiRead[float64](t, r, "ids"))
			assert.Equal(t, []int{2, n}, apiInquire[float64](t, r, "positions").Shape())
			assert.Len(t, apiRead[float64](t, r, "list"), n)
			assert.Len(t, apiRead[lattice.Gauge](t, r, "sites"), n)
		})
	})
}

func TestOpenRefusesANameThatPromisesSomethingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	io := engine.DeclareIO("sim")
	for _, mode := range []engine.Mode{engine.Write, engine.Replace, engine.Append} {
		for name, advice := range map[string]string{
			"s3://bucket/a.bp": "local path", "file:///a.nersc": "local path",
			"a.h5": ".bp", "a.HDF5": ".bp", "a.nc": ".bp", "a.zarr/": ".bp", "a.npy": "paso export",
		} {
			apiRefused(t, apiSecond(io.Open(t.Context(), name, mode)), errors.ErrUnsupported, advice)
		}
	}
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Empty(t, left)

	insists := engine.DeclareIO("insists")
	require.NoError(t, insists.SetEngine("BP5"))
	require.NoError(t, apiOpen(t, insists, "a.h5", engine.Write).Close(t.Context()))
	require.NoError(t, apiOpen(t, io, "a.h5", engine.Append).Close(t.Context()))
}
