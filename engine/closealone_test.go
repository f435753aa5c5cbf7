package engine_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

func TestCloseAloneFinishesAFileOnlyBetweenSteps(t *testing.T) {
	for name, c := range map[string]struct {
		inStep bool
		want   error
	}{
		"between steps": {want: engine.ErrEndOfStream},
		"in a step":     {inStep: true, want: engine.ErrWriterDied},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "run.bp")
			require.NoError(t, transport.Run(t.Context(), 2, func(ctx context.Context, comm transport.Comm) error {
				w, err := engine.DeclareIO("out", engine.Ranks(comm)).Open(ctx, path, engine.Write)
				if err != nil {
					return err
				}
				assert.NoError(t, w.BeginStep(ctx))
				assert.NoError(t, w.EndStep(ctx))
				if c.inStep {
					assert.NoError(t, w.BeginStep(ctx))
				}
				return w.CloseAlone(ctx)
			}))

			r, err := engine.DeclareIO("in").Open(t.Context(), path, engine.Read)
			require.NoError(t, err)
			require.NoError(t, r.BeginStep(t.Context()))
			require.NoError(t, r.EndStep(t.Context()))
			assert.ErrorIs(t, r.BeginStep(t.Context()), c.want)
			require.NoError(t, r.Close(t.Context()))
		})
	}
}
