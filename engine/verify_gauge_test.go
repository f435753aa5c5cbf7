package engine_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
)

func TestVerifyMeasuresGaugeFieldsInEitherOrderOfAxes(t *testing.T) {
	path := apiPath(t)
	require.NoError(t, latSave(t.Context(), path, latField(1, selection.All(latShape...)), nil))
	want, err := engine.DeclareIO("C").Verify(t.Context(), path)
	require.NoError(t, err)
	require.Len(t, want.Gauge, 1)
	got, err := engine.DeclareIO("Fortran", engine.ColumnMajor()).Verify(t.Context(), path)
	require.NoError(t, err)
	assert.Equal(t, want.Gauge, got.Gauge)
}

func TestVerifyPassesOverAGaugeFieldWithUnwrittenSites(t *testing.T) {
	io := engine.DeclareIO("sim")
	partial := apiDefine[lattice.Gauge](t, io, "a", engine.Shape(2, 64, 64, 64), engine.Block(selection.All(1, 1, 1, 1)))
	whole := apiDefine[lattice.Gauge](t, io, "b", engine.Shape(latShape...))
	sites := latField(1, selection.All(latShape...))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(partial.Put(w, sites[:1]), whole.Put(w, sites))
	})

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	report, err := io.Verify(t.Context(), r.Name())
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), "a time slice of the partial field has 144 MiB")
	require.Len(t, report.Gauge, 1)
	assert.Equal(t, "b", report.Gauge[0].Variable)
}
