package main

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func BenchmarkList(b *testing.B) {
	for _, size := range []struct{ variables, steps int }{{3, 20_000}, {1000, 200}} {
		b.Run(fmt.Sprintf("%dx%d", size.variables, size.steps), func(b *testing.B) {
			path := writeGrid(b, size.variables, size.steps)
			b.ReportAllocs()
			for b.Loop() {
				require.Zero(b, run(b.Context(), []string{"-l", path}, io.Discard, io.Discard))
			}
		})
	}
}

func BenchmarkListBlocks(b *testing.B) {
	const blocks = 100_000
	ctx, sim := b.Context(), engine.DeclareIO("sim")
	u, err := engine.DefineVariable[float64](sim, "u", engine.Shape(2*blocks))
	require.NoError(b, err)
	w, err := sim.Open(ctx, filepath.Join(b.TempDir(), "blocks.bp"), engine.Write)
	require.NoError(b, err)
	for i := range blocks {
		u.SetSelection(selection.Box{Start: []int{2 * i}, Count: []int{2}})
		require.NoError(b, u.Put(w, []float64{1 / float64(i+1), float64(i) / 7}))
	}
	require.NoError(b, w.Close(ctx))
	b.ReportAllocs()
	for b.Loop() {
		require.Zero(b, run(ctx, []string{"-lD", w.Name()}, io.Discard, io.Discard))
	}
}

func writeGrid(b *testing.B, variables, steps int) string {
	ctx, sim, cells := b.Context(), engine.DeclareIO("sim"), make([]float64, 16)
	all := make([]*engine.Variable[float64], variables)
	for i := range all {
		var err error
		all[i], err = engine.DefineVariable[float64](sim, fmt.Sprintf("v%04d", i), engine.Shape(len(cells)))
		require.NoError(b, err)
	}
	w, err := sim.Open(ctx, filepath.Join(b.TempDir(), "grid.bp"), engine.Write)
	require.NoError(b, err)
	for step := range steps {
		cells[0] = float64(step)
		require.NoError(b, w.BeginStep(ctx))
		for _, v := range all {
			require.NoError(b, v.Put(w, cells))
		}
		require.NoError(b, w.EndStep(ctx))
	}
	require.NoError(b, w.Close(ctx))
	return w.Name()
}
