package engine_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestAttributesSinceGivesWhatChanged(t *testing.T) {
	const steps = 12
	periods := []int{1, 3, 5, steps}
	ctx, io, path := t.Context(), engine.DeclareIO("changes"), filepath.Join(t.TempDir(), "run.bp")
	w, err := io.Open(ctx, path, engine.Write)
	require.NoError(t, err)
	for step := range steps {
		for i, period := range periods {
			require.NoError(t, engine.DefineAttribute(io, fmt.Sprint(i), int64(step/period)))
		}
		require.NoError(t, errors.Join(w.BeginStep(ctx), w.EndStep(ctx)))
	}
	require.NoError(t, w.Close(ctx))

	r, err := io.Open(ctx, path, engine.ReadRandomAccess)
	require.NoError(t, err)
	for n := range 2 * steps { // the second round needs the history
		for first := range steps {
			last, want, got := n%steps, "", ""
			for i, period := range periods {
				if last/period*period >= first {
					want += fmt.Sprintf("%d=%d ", i, last/period)
				}
			}
			changed, err := r.AttributesSince(first, engine.AtStep(last))
			require.NoError(t, err)
			for _, a := range changed {
				got += fmt.Sprintf("%s=%v ", a.Name, a.At(0))
			}
			require.Equal(t, want, got, "steps %d to %d", first, last)
		}
	}
	require.NoError(t, r.Close(ctx))
}
