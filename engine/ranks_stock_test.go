package engine_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
)

func TestStockReadsWhatRanksWrote(t *testing.T) {
	judged(t, 12, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		n := 2 + int(seed/2%3)
		h := history.Generate(600+seed, judgedOptions(seed, n))
		ranksWrite(t, n, path, engine.Write, h, ranksLayouts[seed%6].options()...)
		require.NoError(t, stock.DiffRandomAccess(h, judge.ReadRandomAccess(t, path)))
		judge.Ranks = n - 1
		require.NoError(t, stock.Diff(h, judge.Read(t, path)))
	})
}

func TestRanksAndStockAppendToEachOther(t *testing.T) {
	judged(t, 6, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		var all history.History
		for run := range uint64(4) {
			n := 2 + int((seed+run)%3)
			h := history.Generate(700+4*seed+run, history.Options{Ranks: n, ForStock: true, Steps: 3})
			drop := int(min(run, seed%3)) // steps, of the run before
			if (seed+run)%2 == 0 {
				writer := judge
				writer.Ranks, writer.Parameters = n, map[string]string{
					"NumAggregators": strconv.Itoa(1 + int(seed)%n), "AppendAfterSteps": strconv.Itoa(-1 - drop),
				}
				writer.Append(t, path, h)
				h = stock.Stored(h)
			} else {
				ranksWrite(t, n, path, engine.Append, h, ranksLayouts[seed].options(engine.AppendAfterSteps(-1-drop))...)
			}
			all = all.First(len(all.Steps) - drop).Then(h)
			ranksRead(t, 2, path, all)
		}
		require.NoError(t, stock.DiffRandomAccess(all, judge.ReadRandomAccess(t, path)))
		require.NoError(t, stock.Diff(all, judge.Read(t, path)))
	})
}

func TestStockReadsVariablesThatRanksLeaveToOthers(t *testing.T) {
	judged(t, 4, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		// Every run has the same variables, but its ranks meet them in another order.
		options := history.Options{Ranks: 3, Steps: 9, Variables: 70, ColumnMajor: seed == 3, ForStock: true, Sparse: true}
		h := history.Generate(800+seed, options)
		for first := 0; first < len(h.Steps); first += 3 {
			run := history.History{ColumnMajor: h.ColumnMajor, Steps: h.Steps[first : first+3]}
			ranksWrite(t, options.Ranks, path, engine.Append, run, ranksLayouts[seed].options()...)
		}
		ranksRead(t, 1, path, h)
		require.NoError(t, stock.Diff(h, judge.Read(t, path)))
		require.NoError(t, stock.DiffRandomAccess(h, judge.ReadRandomAccess(t, path)))
	})
}
