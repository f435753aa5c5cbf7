package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/selection"
)

// A rank's block of spreadRows by spreadColumns is cut into at most three.
const spreadRows, spreadColumns, spreadCells = 7, 57_001, spreadRows * spreadColumns

// spreadRun is one run of a program that writes the given steps. "u" counts up from the step's number.
type spreadRun struct {
	ranks, spread, first, steps int
	async                       bool
}

func (s spreadRun) write(t *testing.T, path string, mode engine.Mode) {
	t.Helper()
	ranksSucceed(t, s.ranks, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks, engine.SpreadFiles(s.spread), engine.AsyncWrite(s.async))
		u := apiDefine[float64](t, io, "u", engine.Shape(1, s.ranks*spreadRows, spreadColumns),
			engine.Block(selection.Box{Start: []int{0, rank * spreadRows, 0}, Count: []int{1, spreadRows, spreadColumns}}))
		step, list := apiDefine[int64](t, io, "step"), apiDefine[float64](t, io, "list", engine.JoinedArray(0, 2))
		w, err := io.Open(ctx, path, mode, engine.AppendAfterSteps(s.first))
		if err != nil {
			return err
		}
		err = engine.DefineAttribute(io, "unit", "K")
		for n := s.first; n < s.first+s.steps; n++ {
			err = errors.Join(err, w.BeginStep(ctx), u.Put(w, make([]float64, spreadCells)), w.PerformDataWrite(ctx), w.AbortStep(ctx),
				w.BeginStep(ctx), list.Put(w, apiRamp(2*rank, 2)), w.PerformDataWrite(ctx), u.Put(w, apiRamp(n+rank*spreadCells, spreadCells)),
				w.PerformDataWrite(ctx), step.PutValue(w, int64(n)), w.EndStep(ctx))
		}
		return errors.Join(err, w.Sync(ctx), w.Close(ctx))
	})
}

// spreadCheck takes the run that wrote each step.
func spreadCheck(t *testing.T, path string, steps ...spreadRun) {
	t.Helper()
	deviceVerify(t, path)
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	require.Equal(t, len(steps), r.NumSteps())
	for n, run := range steps {
		at, u := engine.AtStep(n), apiInquire[float64](t, r, "u")
		deviceSame(t, apiRamp(n, run.ranks*spreadCells), apiRead[float64](t, r, "u", at), n)
		assert.Equal(t, []float64{float64(n), float64(n + run.ranks*spreadCells - 1)}, apiMinMax(t, u, at))
		assert.Equal(t, apiRamp(0, 2*run.ranks), apiRead[float64](t, r, "list", at))
		assert.Equal(t, []int64{int64(n)}, apiRead[int64](t, r, "step", at))
		blocks, err := u.Blocks(at)
		require.NoError(t, err)
		assert.Len(t, blocks, run.ranks*min(run.spread, 3))
	}
}

func TestSpreadFiles(t *testing.T) {
	for _, run := range []spreadRun{{1, 2, 0, 2, false}, {1, 5, 0, 1, true}, {2, 3, 0, 1, true}, {3, 2, 0, 2, false}} {
		t.Run(fmt.Sprintf("%+v", run), func(t *testing.T) {
			path := apiPath(t)
			run.write(t, path, engine.Write)
			spreadCheck(t, path, []spreadRun{run, run}[:run.steps]...)
			files, err := filepath.Glob(filepath.Join(path, "data.*"))
			require.NoError(t, err)
			assert.Len(t, files, run.ranks*run.spread)
		})
	}
}

// Each of these appends to the one before, and the second over a step.
var (
	spreadGrowing = []spreadRun{{1, 3, 0, 2, false}, {1, 2, 1, 1, true}, {2, 1, 2, 1, false}, {3, 2, 3, 1, false}}
	spreadVarying = []spreadRun{{2, 2, 0, 2, false}, {1, 1, 1, 1, false}, {1, 3, 2, 1, true}, {2, 3, 3, 1, false}}
)

func spreadAppended(t *testing.T, runs []spreadRun) string {
	path := apiPath(t)
	for _, run := range runs {
		run.write(t, path, engine.Append)
	}
	spreadCheck(t, path, runs...)
	return path
}

func TestAppendWithAnotherSpread(t *testing.T) {
	path, small := spreadAppended(t, spreadVarying), spreadRun{1, 2, 0, 1, false}
	small.write(t, path, engine.Write)
	spreadCheck(t, path, small)
}

func TestStockReadsSpreadFiles(t *testing.T) {
	judge := stock.New(t)
	for _, runs := range [][]spreadRun{spreadGrowing, spreadVarying} {
		path := spreadAppended(t, runs)
		require.NoError(t, stock.Diff(spreadHistory(t, path), judge.Read(t, path)))
		require.NoError(t, stock.DiffRandomAccess(spreadHistory(t, path), judge.ReadRandomAccess(t, path)))
	}
}

func spreadHistory(t *testing.T, path string) history.History {
	h, err := play.Read(t.Context(), engine.DeclareIO("analysis"), path, engine.Read)
	require.NoError(t, err)
	return h
}

func TestStockReadsAnArrayThatIsSpreadInSomeSteps(t *testing.T) {
	judge, io := stock.New(t), engine.DeclareIO("sim", engine.SpreadFiles(3))
	u, v := apiDefine[float64](t, io, "u", engine.Shape(1)), apiDefine[float64](t, io, "v", engine.Shape(1))
	sizes := []int{spreadCells, 10, spreadCells * 2 / 3, 10, 10}
	path := apiFile(t, io, len(sizes)-1, func(w *engine.Engine, step int) error {
		return errors.Join(u.SetShape(sizes[step]), u.Put(w, apiRamp(1, sizes[step])), v.SetShape(sizes[step+1]), v.Put(w, apiRamp(2, sizes[step+1])))
	}).Name()
	require.NoError(t, stock.Diff(spreadHistory(t, path), judge.Read(t, path)))
}

func TestTheHigherRankCountsWhereSpreadBlocksOverlap(t *testing.T) {
	path := apiPath(t)
	ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("sim", ranks, engine.SpreadFiles(3))
		box := apiLine(rank*spreadCells/2, spreadCells)
		u := apiDefine[float64](t, io, "u", engine.Shape(spreadCells/2+spreadCells), engine.Block(box))
		w, err := io.Open(ctx, path, engine.Write)
		if err != nil {
			return err
		}
		cells := slices.Repeat([]float64{float64(rank)}, spreadCells)
		return errors.Join(w.BeginStep(ctx), u.Put(w, cells), w.EndStep(ctx), w.Close(ctx))
	})
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	want := slices.Concat(make([]float64, spreadCells/2), slices.Repeat([]float64{1}, spreadCells))
	deviceSame(t, want, apiRead[float64](t, r, "u"))
}

func TestSpreadFilesRefusals(t *testing.T) {
	ctx := t.Context()
	apiRefused(t, apiSecond(engine.DeclareIO("sim", engine.SpreadFiles(257)).Open(ctx, apiPath(t), engine.Write)), engine.ErrInvalid, "SpreadFiles")
	path := apiPath(t)
	for _, err := range ranksRun(t, 2, func(ctx context.Context, _ int, ranks engine.Option) error {
		return apiSecond(engine.DeclareIO("sim", ranks, engine.SpreadFiles(2), engine.DataFiles(1)).Open(ctx, path, engine.Write))
	}) {
		assert.ErrorContains(t, err, "SpreadFiles")
	}
	assert.NoDirExists(t, path)

	io := engine.DeclareIO("sim", engine.SpreadFiles(2))
	u, local := apiDefine[float64](t, io, "u", engine.Shape(spreadCells+1)), apiDefine[int32](t, io, "local", engine.LocalValue())
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		apiRefused(t, local.PutValue(w, 1), engine.ErrInvalid, "SpreadFiles", `"local"`)
		small := func() error { return u.Put(w, []float64{-1}, engine.In(apiLine(spreadCells-1, 1))) }
		large := func() error { return u.Put(w, apiRamp(0, spreadCells), engine.In(apiLine(0, spreadCells))) }
		apiStartOver(t, w)
		require.NoError(t, large())
		apiRefused(t, small(), engine.ErrInvalid, "overlap")
		apiStartOver(t, w)
		return errors.Join(small(), large(), u.SetShape(spreadCells+2), u.Put(w, apiRamp(spreadCells, 2), engine.In(apiLine(spreadCells, 2))))
	})
	deviceSame(t, apiRamp(0, spreadCells+2), apiRead[float64](t, r, "u"))
}

func TestARefusedBlockIsInNoneOfTheSpreadFiles(t *testing.T) {
	io := engine.DeclareIO("sim", engine.SpreadFiles(2))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		require.NoError(t, apiDefine[float64](t, io, "u", engine.Shape(spreadCells)).Put(w, []float64{-1}, engine.In(apiLine(0, 1))))
		io.RemoveVariable("u")
		require.ErrorIs(t, apiDefine[int64](t, io, "u", engine.Shape(spreadCells)).Put(w, make([]int64, spreadCells)), engine.ErrInvalid)
		apiStartOver(t, w)
		io.RemoveVariable("u")
		return apiDefine[float64](t, io, "u", engine.Shape(spreadCells)).Put(w, apiRamp(0, spreadCells))
	})
	deviceSame(t, apiRamp(0, spreadCells), apiRead[float64](t, r, "u"))
}
