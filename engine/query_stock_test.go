package engine_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// queryTrap is a block whose max, 99, ADIOS2 loses to the NaN beside it.
func queryTrap() history.History {
	return history.History{Steps: []history.Step{{Variables: []history.Variable{{
		Info: variable.Info{Name: "u", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{6}},
		Blocks: []history.Block{{
			Block: variable.Block{Box: selection.All(6)}, Data: raw.Bytes([]float64{1, 2, 99, math.NaN(), 3, 4}),
		}},
	}}}}}
}

func queryAvoidsTheTrap(t *testing.T, r *engine.Engine) {
	require.Less(t, apiMinMax(t, apiInquire[float64](t, r, "u"))[1], 99.0)
	assert.Equal(t, []engine.FoundCell[float64]{{0, 0, []int{2}, 99}}, queryCells(t, r, "u", 50, math.Inf(1)))
	assert.Equal(t, []int{0}, queryBlocks(t, r, "u", 50, math.Inf(1)))
	assert.Empty(t, queryCells(t, r, "u", 50, math.Inf(1), engine.TrustStatistics()))
}

func TestFindDistrustsStockFloats(t *testing.T) {
	path := apiPath(t)
	stock.New(t).Write(t, path, queryTrap())
	queryAvoidsTheTrap(t, apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess))
}

func TestFindDistrustsStockFloatsOnAStream(t *testing.T) {
	stockStreamTest(t, func(s stockStream) {
		writer := s.on(1).StartWriter(s, s.path, queryTrap())
		writer.Free()
		ctx := streamContext(s.T)
		r := apiOpen(s, s.io(history.History{}), s.path, engine.Read)
		for _, err := range r.Steps(ctx) {
			require.NoError(s, err)
			queryAvoidsTheTrap(s.T, r)
		}
		assert.Equal(s, 1, r.NumSteps())
		require.NoError(s, r.Close(ctx))
		writer.Finish()
	})
}

func TestFindSkipsByStockIntegers(t *testing.T) {
	path := apiPath(t)
	require.NoError(t, os.CopyFS(path, os.DirFS(testenv.Fixture("2.12.1/bp5_types.bp"))))
	require.NoError(t, os.Truncate(filepath.Join(path, "data.0"), 0))
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	assert.Empty(t, queryCells[int32](t, r, "a_i32", math.MaxInt32, math.MaxInt32, engine.AtStep(1)))
	assert.Empty(t, queryCells[float64](t, r, "a_f64", 20, 30, engine.TrustStatistics()))
	_, err := queryAll(apiInquire[float64](t, r, "a_f64").Find(t.Context(), r, 20, 30))
	assert.ErrorIs(t, err, engine.ErrDamaged)
}
