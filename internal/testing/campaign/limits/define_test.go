package limits

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func TestNamesAndAxes(t *testing.T) {
	io, path := engine.DeclareIO("limits"), filepath.Join(t.TempDir(), "run.bp")
	name, shape := strings.Repeat("n", 4096), slices.Repeat([]int{1}, 32)
	v, err := engine.DefineVariable[int32](io, name, engine.Shape(shape...))
	require.NoError(t, err)
	require.NoError(t, engine.DefineAttribute(io, name, 1.5))
	writeStep(t, io, path, func(w *engine.Engine) error { return v.Put(w, []int32{7}) })
	cells, stored, err := engine.Load[int32](t.Context(), path, name)
	require.NoError(t, err)
	require.Equal(t, []int32{7}, cells)
	require.Equal(t, shape, stored)

	define := func(name string, shape []int) error {
		_, err := engine.DefineVariable[int32](io, name, engine.Shape(shape...))
		return err
	}
	for _, long := range []string{name + "n", strings.Repeat("n", 16*mib)} {
		refused(t, "the limit is 4096", 64*kib, func() error { return define(long, shape) })
		refused(t, "the limit is 4096", 64*kib, func() error { return engine.DefineAttribute(io, long, 1.5) })
	}
	for _, axes := range []int{33, 1000} {
		shape := slices.Repeat([]int{1}, axes)
		refused(t, "1 to 32 axes", 64*kib, func() error { return define("v", shape) })
	}
}

func TestAllocationForTheCaller(t *testing.T) {
	io, path := engine.DeclareIO("limits"), filepath.Join(t.TempDir(), "run.bp")
	v, err := engine.DefineVariable[int32](io, "v", engine.Shape(1<<50))
	require.NoError(t, err)
	last := engine.In(selection.Box{Start: []int{1<<50 - 1}, Count: []int{1}})
	writeStep(t, io, path, func(w *engine.Engine) error { return v.Put(w, []int32{7}, last) })
	cells, _, err := engine.Load[int32](t.Context(), path, "v", last)
	require.NoError(t, err)
	require.Equal(t, []int32{7}, cells)
	refused(t, "1125899906842624 elements", mib, func() error {
		_, _, err := engine.Load[int32](t.Context(), path, "v", engine.Fill(int32(0)))
		return err
	})
}
