package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/transport"
)

// MPI ranks read what stock wrote on three, and append to it in each layout. Then stock reads it all.
func TestMPIRanksAndStock(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		for n := 1; n <= 4; n++ {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				path := filepath.Join(mpitest.Dir(t), "run.bp")
				first := history.Generate(800, history.Options{Ranks: 3, ForStock: true})
				if !mpitest.IsRank() {
					judge := stock.New(t)
					judge.Ranks = 3
					judge.Write(t, path, first)
				}
				all, runs := stock.Stored(first), make([]history.History, len(ranksLayouts))
				for i := range runs {
					runs[i] = history.Generate(uint64(801+i), history.Options{Ranks: n, Steps: 2, Variables: 8, Cells: 200 + i%2*20_000, ForStock: true})
					all = all.Then(runs[i])
				}
				launcher.Run(t, n, func(ctx context.Context, comm transport.Comm) error {
					for i, l := range ranksLayouts {
						if err := play.Write(ctx, play.NewIO(runs[i], l.options(engine.Ranks(comm))...), path, engine.Append, runs[i], comm.Rank()); err != nil {
							return err
						}
					}
					return ranksCheck(ctx, engine.DeclareIO("reader", engine.Ranks(comm)), path, all)
				})
				judge := stock.New(t)
				judge.Ranks = 1 + n%2
				require.NoError(t, stock.Diff(all, judge.Read(t, path)))
			})
		}
	})
}

func TestMPIRanksFailTogether(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		t.Parallel()
		path := filepath.Join(mpitest.Dir(t), "run.bp")
		culpritLeft := path + ".left" // once it has stopped waiting, and is at the end of its program
		launcher.Run(t, 4, func(ctx context.Context, comm transport.Comm) error {
			io, culprit := engine.DeclareIO("sim", engine.Ranks(comm), engine.DataFiles(2)), comm.Rank() == 2
			u := apiDefine[float64](t, io, "u", engine.Shape(4))
			w, err := io.Open(ctx, path, engine.Write)
			if err != nil {
				return err
			}
			step := func(ctx context.Context, cells int) error {
				return errors.Join(w.BeginStep(t.Context()), u.Put(w, apiRamp(comm.Rank(), cells), engine.In(apiLine(comm.Rank(), 1))), w.EndStep(ctx))
			}
			if culprit {
				assert.ErrorIs(t, step(ctx, 0), engine.ErrInvalid)
				assert.NoError(t, step(ctx, 1))
				assert.ErrorIs(t, step(crewCancelled(ctx), 1), context.Canceled)
				return errors.Join(w.Abandon(ctx), os.WriteFile(culpritLeft, nil, 0o666))
			}
			apiRefused(t, step(ctx, 1), engine.ErrInvalid, "rank 2")
			assert.NoError(t, step(ctx, 1))
			assert.Eventually(t, func() bool {
				_, err := os.Stat(culpritLeft)
				return err == nil
			}, time.Minute, 10*time.Millisecond)
			apiRefused(t, step(ctx, 1), context.Canceled, "rank 2")
			return w.Abandon(ctx)
		})
		r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
		assert.Equal(t, 1, r.NumSteps())
		assert.Equal(t, apiRamp(0, 4), apiRead[float64](t, r, "u"))
	})
}
