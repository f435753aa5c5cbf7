package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
)

// ADIOS2's protocol too must pass the tests that all back ends pass.
func init() { apiBackends = append(apiBackends, apiBackend{engine: engine.StockProtocol}) }

func TestSSTStockProtocolBetweenRanksOfPaso(t *testing.T) {
	for seed, ranks := range [][2]int{{1, 1}, {2, 3}, {3, 2}, {4, 1}} {
		s := stockStream{T: t, path: apiPath(t)}
		h := history.Generate(uint64(960+seed), history.Options{Ranks: ranks[0], Steps: 3, Variables: 12, Cells: 200 + seed%2*100_000})
		written := s.beside(ranks[0], func(ctx context.Context, rank int, ranks engine.Option) error {
			io := play.NewIO(h, ranks)
			return errors.Join(io.SetEngine(engine.StockProtocol), play.Write(ctx, io, s.path, engine.Write, h, rank))
		})
		ranksSucceed(t, ranks[1], func(ctx context.Context, _ int, ranks engine.Option) error {
			io := engine.DeclareIO("analysis", ranks)
			got, err := history.History{}, io.SetEngine(engine.StockProtocol)
			if err == nil {
				got, err = play.Read(ctx, io, s.path, engine.Read)
			}
			return errors.Join(err, h.Diff(got))
		})
		written()
	}
}

func TestSSTStockProtocolMovesOnlyWhatIsSelected(t *testing.T) {
	const n = 100_000
	l := apiBackend{engine: engine.StockProtocol}.link(t)
	u := apiDefine[float64](t, l.io, "u", engine.Shape(n))
	l.steps(t, 1, func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(0, n)) }, func(r *engine.Engine, _ int) {
		assert.Equal(t, apiRamp(5000, 10), apiRead[float64](t, r, "u", engine.In(apiLine(5000, 10))))
		counters := r.Counters().Readers[0]
		require.Equal(t, "ADIOS2 TCP", counters.Path)
		assert.EqualValues(t, 80, counters.Bytes)
	})
}
