package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/operator"
)

const operatorRankCells = 60_000

// operatorRank writes a step with each operator. Of four ranks, one has an empty block and one has none.
func operatorRank(ctx context.Context, io *engine.IO, path string, rank int, ops []operator.Operator) error {
	u, err := engine.DefineVariable[float64](io, "u", engine.Shape(operatorRankCells))
	if err != nil {
		return err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return err
	}
	return apiSteps(ctx, w, len(ops), func(w *engine.Engine, step int) error {
		const cut = operatorRankCells / 3
		role := (rank + step) % 4
		if role == 3 {
			return nil
		}
		start, count := []int{0, 0, cut}[role], []int{0, cut, operatorRankCells - cut}[role]
		cells := operatorField(step, operatorRankCells)[start:][:count]
		defer clear(cells)
		return errors.Join(u.AddOperation(ops[step]), u.Put(w, cells, engine.In(apiLine(start, count))))
	})
}

var operatorsOfRanks = []operator.Operator{operator.Zstd(), operator.ZFPAccuracy(operatorError), operator.None(), operator.LZ4()}

func operatorStockHas(t *testing.T, judge stock.Judge, path string) {
	steps := judge.Read(t, path).Steps
	require.Len(t, steps, len(operatorsOfRanks))
	for step, s := range steps {
		got := make([]float64, operatorRankCells)
		for _, block := range s.Variables[0].Blocks {
			copy(got[block.Box.Start[0]:], raw.Slice[float64](block.Data))
		}
		operatorClose(t, operatorsOfRanks[step], operatorField(step, operatorRankCells), got)
	}
}

func operatorRanksWrote(t *testing.T, path string) {
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	for step, op := range operatorsOfRanks {
		operatorClose(t, op, operatorField(step, operatorRankCells), apiRead[float64](t, r, "u", engine.AtStep(step)))
	}
	operatorStockHas(t, stock.At(t, testenv.ADIOS211(t)), path)
}

func TestOperatorsOnRanks(t *testing.T) {
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		path := apiPath(t)
		ranksSucceed(t, 4, func(ctx context.Context, rank int, ranks engine.Option) error {
			return operatorRank(ctx, engine.DeclareIO("sim", l.options(ranks)...), path, rank, operatorsOfRanks)
		})
		operatorRanksWrote(t, path)
	})
}

func TestOperatorsOnMPIRanks(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		path := filepath.Join(mpitest.Dir(t), "run.bp")
		launcher.Run(t, 4, func(ctx context.Context, comm transport.Comm) error {
			io := engine.DeclareIO("sim", ranksLayout{2, true}.options(engine.Ranks(comm))...)
			return operatorRank(ctx, io, path, comm.Rank(), operatorsOfRanks)
		})
		operatorRanksWrote(t, path)
	})
}

func TestOperatorsInAStreamToStock(t *testing.T) {
	stockStreamAt(t, testenv.ADIOS211(t), func(s stockStream) {
		written := s.beside(4, func(ctx context.Context, rank int, ranks engine.Option) error {
			io := engine.DeclareIO("sim", ranks)
			return errors.Join(io.SetEngine("SST"), operatorRank(ctx, io, s.path, rank, operatorsOfRanks))
		})
		operatorStockHas(s.T, s.on(1), s.path)
		written()
	})
}

func TestARankWithoutTheOperatorIsRefused(t *testing.T) {
	for _, cells := range []int{0, 1} {
		path := apiPath(t)
		for _, err := range ranksRun(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
			io, count := engine.DeclareIO("sim", ranks), cells
			u := apiDefine[float64](t, io, "u", engine.Shape(3))
			if rank != 1 {
				count = 1
				assert.NoError(t, u.AddOperation(operator.Zstd()))
			}
			w, err := io.Open(ctx, path, engine.Write)
			if err != nil {
				return err
			}
			return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error {
				return u.Put(w, apiRamp(0, count), engine.In(apiLine(rank, count)))
			})
		}) {
			apiRefused(t, err, engine.ErrInvalid, `"u"`, "operator")
		}
	}
}

// Each block is one segment, large enough to be kept, and they differ only in their values.
func TestKeptSegmentsAreNotConfused(t *testing.T) {
	const n = 1<<20 + 8
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		var vs []*engine.Variable[float64]
		for i := range 2 {
			vs = append(vs, apiDefine[float64](t, l.io, fmt.Sprint("v", i), engine.Shape(2*n), engine.Compressed(operatorInvert)))
		}
		l.steps(t, 1, func(w *engine.Engine, _ int) (err error) {
			for i := range 4 {
				err = errors.Join(err, vs[i/2].Put(w, apiRamp(i*n, n), engine.In(apiLine(i%2*n, n))))
			}
			return err
		}, func(r *engine.Engine, _ int) {
			for i := range 4 {
				assert.Equal(t, apiRamp(i*n+5, 2), apiRead[float64](t, r, fmt.Sprint("v", i/2), engine.In(apiLine(i%2*n+5, 2))))
			}
		})
	})
}

func TestKeptSegmentsOfFlattenedAndSelectedSteps(t *testing.T) {
	const n = 1<<20 + 8
	io := engine.DeclareIO("sim", engine.FlattenSteps(true))
	u := apiDefine[float64](t, io, "u", engine.Shape(3*n), engine.Compressed(operatorInvert))
	path := apiFile(t, io, 3, func(w *engine.Engine, step int) error {
		return u.Put(w, apiRamp(step*n, n), engine.In(apiLine(step*n, n)))
	}).Name()
	flat := apiOpen(t, engine.DeclareIO("flat"), path, engine.ReadRandomAccess)
	some := apiOpen(t, engine.DeclareIO("some", engine.IgnoreFlattenSteps(true), engine.SelectSteps("1:2")), path, engine.ReadRandomAccess)
	for step := range 3 {
		want, part := apiRamp(step*n+5, 2), engine.In(apiLine(step*n+5, 2))
		assert.Equal(t, want, apiRead[float64](t, flat, "u", part))
		if step > 0 {
			assert.Equal(t, want, apiRead[float64](t, some, "u", part, engine.AtStep(step-1)))
		}
	}
}
