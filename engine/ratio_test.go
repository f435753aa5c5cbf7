package engine_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestRanksPerFileRoundsTheFilesDown(t *testing.T) {
	for ratio, want := range map[int]int{1: 5, 2: 2, 3: 1, 9: 1} {
		path := apiPath(t)
		ranksSucceed(t, 5, func(ctx context.Context, rank int, ranks engine.Option) error {
			io := engine.DeclareIO("sim", ranks, engine.RanksPerFile(ratio))
			u := apiDefine[float64](t, io, "u", engine.Shape(5))
			w, err := io.Open(ctx, path, engine.Write)
			if err != nil {
				return err
			}
			return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error { return u.Put(w, []float64{1}, engine.In(apiLine(rank, 1))) })
		})
		files, err := filepath.Glob(filepath.Join(path, "data.*"))
		require.NoError(t, err)
		require.Len(t, files, want, "ratio %d", ratio)
	}
}
