package engine_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func TestSummariesDoNotDependOnThreads(t *testing.T) {
	const steps = 100
	ctx, path, io := t.Context(), filepath.Join(t.TempDir(), "run.bp"), engine.DeclareIO("sim")
	field, err := engine.DefineVariable[float64](io, "field", engine.Shape(1, 2))
	require.NoError(t, err)
	late, err := engine.DefineVariable[int32](io, "a late one", engine.LocalArray(1))
	require.NoError(t, err)
	w, err := io.Open(ctx, path, engine.Write)
	require.NoError(t, err)
	for step := range steps {
		require.NoError(t, w.BeginStep(ctx))
		x := float64(step - 60)
		if step < 30 || step == 50 {
			x = math.NaN()
		}
		require.NoError(t, field.SetShape(1+step/90, 2))
		require.NoError(t, field.Put(w, []float64{x, x}, engine.In(selection.All(1, 2))))
		for range step - 97 {
			require.NoError(t, late.Put(w, []int32{int32(step)}))
		}
		require.NoError(t, w.EndStep(ctx))
	}
	require.NoError(t, w.Close(ctx))

	for _, threads := range []int{1, 4} {
		r, err := io.Open(ctx, path, engine.ReadRandomAccess, engine.Threads(threads))
		require.NoError(t, err)
		all, err := r.Summaries()
		require.NoError(t, err)
		require.Len(t, all, 2)
		assert.Equal(t, []int{98, 99}, all[0].Steps)
		assert.Equal(t, []int{1}, all[0].Extents)
		assert.Equal(t, engine.Varies, all[0].Blocks)
		assert.Len(t, all[1].Steps, steps)
		assert.IsIncreasing(t, all[1].Steps)
		assert.Equal(t, []int{1, 2}, all[1].Shape)
		assert.Equal(t, []int{engine.Varies, 2}, all[1].Extents)
		assert.Equal(t, []float64{-30, 39}, []float64{all[1].Min.Float64(), all[1].Max.Float64()})

		one, err := r.Summaries(engine.AtStep(50))
		require.NoError(t, err)
		require.Len(t, one, 1)
		assert.True(t, one[0].Min.IsNaN())
		require.NoError(t, r.Close(ctx))
	}
}
