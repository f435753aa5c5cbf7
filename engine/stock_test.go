package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// judged runs a test for each of n seeds, with stock ADIOS2 and a path to write to.
func judged(t *testing.T, n uint64, test func(t *testing.T, judge stock.Judge, seed uint64, path string)) {
	judge := stock.New(t)
	for seed := range n {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			test(t, judge, seed, filepath.Join(t.TempDir(), "run.bp"))
		})
	}
}

// judgedOptions varies what a single history cannot: the order of axes, blocks
// of many checksum chunks, and more variables than one word of presence bits.
func judgedOptions(seed uint64, ranks int) history.Options {
	o := history.Options{Ranks: ranks, ColumnMajor: seed%3 == 2, ForStock: true}
	switch seed % 5 {
	case 3:
		o.Cells, o.Variables, o.Steps = 100_000, 6, 2
	case 4:
		o.Variables = 150
	}
	return o
}

func pasoWrites(t *testing.T, path string, mode engine.Mode, h history.History, options ...engine.Option) {
	t.Helper()
	require.NoError(t, play.Write(t.Context(), play.NewIO(h, options...), path, mode, h, 0))
}

func pasoReads(t *testing.T, path string, want history.History) {
	t.Helper()
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		got, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, mode)
		require.NoError(t, err)
		require.NoError(t, want.Diff(got), "paso, in mode %v", mode)
		require.Equal(t, want.ColumnMajor, got.ColumnMajor)
	}
}

// pasoAssembles reads each array that has a shape in one Get, across its blocks.
func pasoAssembles(t *testing.T, path string, want history.History) {
	t.Helper()
	const hole = byte(0xa5)
	r, err := engine.DeclareIO("reader").Open(t.Context(), path, engine.ReadRandomAccess)
	require.NoError(t, err)
	defer func() { require.NoError(t, r.Close(t.Context())) }()
	for n, step := range want.Steps {
		for _, info := range step.Variables {
			if info.Shape == nil || info.Type == variable.String {
				continue
			}
			var cells []byte
			for _, cell := range want.Read(n, info.Name, selection.All(info.Shape...)) {
				if cell.IsValid() {
					cells = append(cells, cell.Bytes()...)
				} else {
					cells = append(cells, bytes.Repeat([]byte{hole}, info.Type.Size())...)
				}
			}
			v, err := engine.InquireBytes(r, info.Name)
			require.NoError(t, err)
			got, err := v.Read(t.Context(), r, engine.AtStep(n), engine.Fill(hole))
			require.NoError(t, err)
			require.NoError(t, history.DiffData(info.Type, got, cells), "step %d, variable %q", n, info.Name)
		}
	}
}

func TestStockReadsWhatPasoWrote(t *testing.T) {
	judged(t, 15, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		h := history.Generate(seed, judgedOptions(seed, 1))
		pasoWrites(t, path, engine.Write, h)
		require.NoError(t, stock.DiffRandomAccess(h, judge.ReadRandomAccess(t, path)))
		judge.Ranks = 1 + int(seed%2)
		require.NoError(t, stock.Diff(h, judge.Read(t, path)))
		pasoReads(t, path, h)
	})
}

func TestPasoReadsWhatStockWrote(t *testing.T) {
	aggregations := []string{"TwoLevelShm", "EveryoneWrites", "EveryoneWritesSerial"}
	judged(t, 20, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		judge.Ranks = 1 + int(seed%4)
		subfiles := max(1, judge.Ranks-int(seed/4%3))
		judge.Parameters = map[string]string{
			"NumAggregators":  strconv.Itoa(subfiles),
			"AggregationType": aggregations[seed/2%3],
		}
		o := judgedOptions(seed, judge.Ranks)
		o.ForStock = false // stock's writer can do what its reader cannot
		h := history.Generate(100+seed, o)
		judge.Write(t, path, h)
		require.FileExists(t, filepath.Join(path, fmt.Sprint("data.", subfiles-1)))
		pasoReads(t, path, stock.Stored(h))
		pasoAssembles(t, path, h)
	})
}

func TestEachAppendsToTheOther(t *testing.T) {
	judged(t, 6, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		var all history.History
		for run := range uint64(4) {
			o := history.Options{ColumnMajor: seed%3 == 2, ForStock: true, Variables: 30}
			byStock := (seed+run)%2 == 0
			if byStock {
				o.Ranks = 1 + int((seed+run)%3)
			}
			h := history.Generate(200+4*seed+run, o)
			if byStock {
				writer := judge
				writer.Ranks, writer.Parameters = o.Ranks, map[string]string{"NumAggregators": strconv.Itoa(o.Ranks)}
				writer.Append(t, path, h)
				h = stock.Stored(h)
			} else {
				pasoWrites(t, path, engine.Append, h)
			}
			all = history.History{ColumnMajor: h.ColumnMajor, Steps: all.Then(h).Steps}
			pasoReads(t, path, all)
		}
		require.NoError(t, stock.DiffRandomAccess(all, judge.ReadRandomAccess(t, path)))
	})
}

func TestStockReadsAndCompletesAnAbandonedDataset(t *testing.T) {
	judged(t, 1, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		first := history.Generate(seed, history.Options{ForStock: true})
		io := play.NewIO(first)
		w, err := io.Open(t.Context(), path, engine.Write)
		require.NoError(t, err)
		for step := range first.Steps {
			require.NoError(t, play.WriteStep(t.Context(), io, w, first, step, 0))
		}
		require.NoError(t, w.Abandon(t.Context()))
		_, err = play.Read(t.Context(), engine.DeclareIO("reader"), path, engine.Read)
		require.ErrorIs(t, err, engine.ErrWriterDied)
		require.NoError(t, stock.Diff(first, judge.Read(t, path)))

		second := history.Generate(seed+1, history.Options{ForStock: true})
		judge.Append(t, path, second)
		pasoReads(t, path, first.Then(stock.Stored(second)))
	})
}

func TestAppendAfterStepsKeepsWhatStockKeeps(t *testing.T) {
	judge := stock.New(t)
	old := history.Generate(300, history.Options{Steps: 4, Variables: 20, ForStock: true})
	added := history.Generate(301, history.Options{Steps: 2, Variables: 20, ForStock: true})
	byStock := filepath.Join(t.TempDir(), "stock.bp")
	judge.Write(t, byStock, old)

	for after, kept := range map[int]int{9: 4, 4: 4, 3: 3, 1: 1, 0: 0, -1: 4, -2: 3, -4: 1, -5: 0, -9: 0} {
		t.Run(fmt.Sprint("stock after ", after, " of paso's"), func(t *testing.T) {
			t.Parallel()
			path, writer := filepath.Join(t.TempDir(), "run.bp"), judge
			pasoWrites(t, path, engine.Write, old)
			writer.Parameters = map[string]string{"AppendAfterSteps": strconv.Itoa(after)}
			writer.Append(t, path, added)
			want := old.First(kept).Then(stock.Stored(added))
			pasoReads(t, path, want)
			require.NoError(t, stock.Diff(want, judge.Read(t, path)))
		})
		t.Run(fmt.Sprint("paso after ", after, " of stock's"), func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "run.bp")
			require.NoError(t, os.CopyFS(path, os.DirFS(byStock)))
			pasoWrites(t, path, engine.Append, added, engine.AppendAfterSteps(after))
			want := stock.Stored(old).First(kept).Then(added)
			pasoReads(t, path, want)
			require.NoError(t, stock.Diff(want, judge.Read(t, path)))
		})
	}
}

func TestPasoFollowsALiveStockWriter(t *testing.T) {
	judged(t, 3, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		ctx := t.Context()
		judge.Ranks = 1 + int(seed)
		h := history.Generate(400+seed, history.Options{Ranks: judge.Ranks, Steps: 5})
		writer := judge.StartWriter(t, path, h)
		writer.Await()
		writer.Resume() // stock's index is empty until its first step, so Open waits for that
		r, err := engine.DeclareIO("follower").Open(ctx, path, engine.Read, engine.OpenTimeout(stock.Patience))
		require.NoError(t, err)
		defer func() { require.NoError(t, r.Close(ctx)) }()

		var got history.History
		for range h.Steps {
			require.NoError(t, r.BeginStepWithin(ctx, stock.Patience))
			step, err := play.ReadStep(ctx, r)
			require.NoError(t, err)
			require.NoError(t, r.EndStep(ctx))
			got.Steps = append(got.Steps, step)
			writer.Await()
			require.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
			writer.Resume()
		}
		writer.Finish()
		require.ErrorIs(t, r.BeginStepWithin(ctx, stock.Patience), engine.ErrEndOfStream)
		require.NoError(t, stock.Stored(h).Diff(got))
	})
}

func TestStockFollowsALivePasoWriter(t *testing.T) {
	judged(t, 3, func(t *testing.T, judge stock.Judge, seed uint64, path string) {
		ctx := t.Context()
		h := history.Generate(500+seed, history.Options{Steps: 5, ForStock: true})
		io := play.NewIO(h)
		w, err := io.Open(ctx, path, engine.Write)
		require.NoError(t, err)
		defer func() { require.NoError(t, w.Abandon(ctx)) }()

		judge.Ranks = 1 + int(seed%2)
		judge.Parameters = map[string]string{"BeginStepPollingFrequencySecs": "0.01"}
		reader := judge.StartReader(t, path)
		reader.Await()
		for step := range h.Steps {
			reader.Resume()
			require.NoError(t, play.WriteStep(ctx, io, w, h, step, 0))
			reader.Await() // so it has read this step before the next exists
		}
		require.NoError(t, w.Close(ctx))
		require.NoError(t, stock.Diff(h, reader.Finish()))
	})
}
