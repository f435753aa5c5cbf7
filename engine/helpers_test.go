package engine_test

import (
	"context"
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still change it

// apiT is a *testing.T or a *rapid.T.
type apiT interface {
	require.TestingT
	Helper()
	Cleanup(func())
	Context() context.Context
}

func apiPath(t *testing.T) string { return filepath.Join(t.TempDir(), "run.bp") }

func apiLine(start, count int) selection.Box {
	return selection.Box{Start: []int{start}, Count: []int{count}}
}

func apiRamp(first, n int) []float64 {
	ramp := make([]float64, n)
	for i := range ramp {
		ramp[i] = float64(first + i)
	}
	return ramp
}

func apiReversed(dims []int) []int {
	dims = slices.Clone(dims)
	slices.Reverse(dims)
	return dims
}

func apiOpen(t apiT, io *engine.IO, path string, mode engine.Mode, options ...engine.Option) *engine.Engine {
	t.Helper()
	e, err := io.Open(t.Context(), path, mode, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = e.Abandon(context.Background()) })
	return e
}

func apiDefine[T any](t apiT, io *engine.IO, name string, definitions ...engine.Definition) *engine.Variable[T] {
	t.Helper()
	v, err := engine.DefineVariable[T](io, name, definitions...)
	require.NoError(t, err)
	return v
}

func apiInquire[T any](t apiT, r *engine.Engine, name string) *engine.Variable[T] {
	t.Helper()
	v, err := engine.InquireVariable[T](r, name)
	require.NoError(t, err)
	return v
}

func apiRead[T any](t apiT, r *engine.Engine, name string, selectors ...engine.Selector) []T {
	t.Helper()
	cells, err := apiInquire[T](t, r, name).Read(t.Context(), r, selectors...)
	require.NoError(t, err)
	return cells
}

func apiMinMax[T any](t apiT, v *engine.Variable[T], selectors ...engine.Selector) []float64 {
	t.Helper()
	least, greatest, err := v.MinMax(selectors...)
	require.NoError(t, err)
	return []float64{least.Float64(), greatest.Float64()}
}

// apiRefused demands an error of one kind that has all the given words.
func apiRefused(t apiT, err, kind error, words ...string) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	for _, word := range words {
		assert.ErrorContains(t, err, word)
	}
}

// apiSecond returns the error of a call with two results.
func apiSecond[T any](_ T, err error) error { return err }

// apiSteps writes n steps and closes w. It may run on any goroutine.
func apiSteps(ctx context.Context, w *engine.Engine, n int, put func(w *engine.Engine, step int) error) error {
	for step := range n {
		if err := errors.Join(w.BeginStep(ctx), put(w, step), w.EndStep(ctx)); err != nil {
			return errors.Join(err, w.Abandon(ctx))
		}
	}
	return w.Close(ctx)
}

// apiStartOver discards the open step, which a refused Put has spoiled, and begins it again.
func apiStartOver(t apiT, w *engine.Engine) {
	t.Helper()
	assert.NoError(t, errors.Join(w.AbortStep(t.Context()), w.BeginStep(t.Context())))
}

// apiFile writes n steps to a new file, and returns a random-access reader of it.
func apiFile(t *testing.T, io *engine.IO, n int, put func(w *engine.Engine, step int) error) *engine.Engine {
	t.Helper()
	path := apiPath(t)
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), n, put))
	return apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
}

// apiRamps is an apiFile whose array "u" has 8 cells that count up from 10 times the step.
func apiRamps(t *testing.T, n int) *engine.Engine {
	t.Helper()
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(8))
	return apiFile(t, io, n, func(w *engine.Engine, step int) error { return u.Put(w, apiRamp(10*step, 8)) })
}
