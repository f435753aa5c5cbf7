package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/transport"
)

// ranksLayout is one way for ranks to write.
type ranksLayout struct {
	files int // 0 for one each
	async bool
}

var ranksLayouts = []ranksLayout{{0, false}, {2, false}, {1, false}, {0, true}, {2, true}, {1, true}}

func (l ranksLayout) options(more ...engine.Option) []engine.Option {
	return append(more, engine.DataFiles(l.files), engine.AsyncWrite(l.async))
}

func ranksEachLayout(t *testing.T, test func(t *testing.T, l ranksLayout)) {
	for _, l := range ranksLayouts {
		t.Run(fmt.Sprintf("%+v", l), func(t *testing.T) { test(t, l) })
	}
}

// ranksMute is a Comm that, like one of MPI, tells nobody that it was closed.
type ranksMute struct{ transport.Comm }

func (ranksMute) Close() error { return nil }

func (m ranksMute) Split(ctx context.Context, colour, key int) (transport.Comm, error) {
	comm, err := m.Comm.Split(ctx, colour, key)
	return ranksMute{comm}, err
}

// ranksRun returns the error of each of n ranks. No rank ends before all have, so
// only the engine can tell one about another. A hang ends in an error.
func ranksRun(t *testing.T, n int, rank func(ctx context.Context, rank int, ranks engine.Option) error) []error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	results := make([]error, n)
	var all sync.WaitGroup
	all.Add(n)
	require.NoError(t, transport.Run(ctx, n, func(ctx context.Context, comm transport.Comm) error {
		defer all.Wait()
		defer all.Done()
		results[comm.Rank()] = rank(ctx, comm.Rank(), engine.Ranks(ranksMute{comm}))
		return nil
	}))
	require.NoError(t, ctx.Err(), "the ranks hung: %v", results)
	return results
}

func ranksSucceed(t *testing.T, n int, rank func(ctx context.Context, rank int, ranks engine.Option) error) {
	t.Helper()
	require.NoError(t, errors.Join(ranksRun(t, n, rank)...))
}

func ranksWrite(t *testing.T, n int, path string, mode engine.Mode, h history.History, options ...engine.Option) {
	t.Helper()
	ranksSucceed(t, n, func(ctx context.Context, rank int, ranks engine.Option) error {
		return play.Write(ctx, play.NewIO(h, append(slices.Clip(options), ranks)...), path, mode, h, rank)
	})
}

// ranksCheck is one rank's part in reading a whole dataset in both modes, and in verifying it.
func ranksCheck(ctx context.Context, io *engine.IO, path string, want history.History) error {
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		got, err := play.Read(ctx, io, path, mode)
		if err := errors.Join(err, want.Diff(got)); err != nil {
			return fmt.Errorf("in mode %v: %w", mode, err)
		}
	}
	report, err := io.Verify(ctx, path)
	for _, damage := range report.Damage {
		err = errors.Join(err, damage.Err)
	}
	return err
}

func ranksRead(t *testing.T, n int, path string, want history.History, options ...engine.Option) {
	t.Helper()
	ranksSucceed(t, n, func(ctx context.Context, _ int, ranks engine.Option) error {
		return ranksCheck(ctx, engine.DeclareIO("reader", append(slices.Clip(options), ranks)...), path, want)
	})
}

func ranksDataFiles(t *testing.T, path string) int {
	files, err := filepath.Glob(filepath.Join(path, "data.*"))
	require.NoError(t, err)
	return len(files)
}

func TestRanksWriteRandomHistories(t *testing.T) {
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		for seed := range uint64(10) {
			n, path := 1+int(seed%5), apiPath(t)
			o := history.Options{Ranks: n, ColumnMajor: seed%3 == 0}
			if seed%7 == 2 { // blocks that go straight from memory to the file
				o.Cells, o.Variables, o.Steps = 100_000, 4, 3
			}
			h := history.Generate(seed+100*uint64(l.files), o)
			t.Log("seed ", seed)
			ranksWrite(t, n, path, engine.Write, h, l.options(engine.Checksums(seed%4 != 3))...)
			ranksRead(t, 1+int(seed+1)%4, path, h)
			if l.files > 0 {
				n = min(n, l.files)
			}
			require.Equal(t, n, ranksDataFiles(t, path))
		}
	})
}

func TestRanksAppendWithOtherCounts(t *testing.T) {
	for seed := range uint64(6) {
		path, all := apiPath(t), history.History{}
		for i, run := range []struct{ ranks, files, drop int }{{4, 2, 0}, {3, 3, 0}, {1, 1, 0}, {5, 1, 4}, {2, 2, 1}, {4, 3, 5}} {
			h := history.Generate(10*seed+uint64(i), history.Options{Ranks: run.ranks, Steps: 3})
			ranksWrite(t, run.ranks, path, engine.Append, h,
				engine.DataFiles(run.files), engine.AsyncWrite(seed%2 == 1), engine.AppendAfterSteps(-1-run.drop))
			all = all.First(len(all.Steps) - run.drop).Then(h)
			ranksRead(t, 2, path, all)
		}
	}
}

func TestRanksReplaceOnlyIfAllSucceed(t *testing.T) {
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		path, old, h := apiPath(t), history.Generate(1, history.Options{Ranks: 4}), history.Generate(2, history.Options{Ranks: 3})
		ranksWrite(t, 4, path, engine.Write, old)
		for quitter := range 3 {
			for _, err := range ranksRun(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
				io := play.NewIO(h, l.options(ranks)...)
				w, err := io.Open(ctx, path, engine.Replace)
				if !assert.NoError(t, err) {
					return err
				}
				assert.NoError(t, errors.Join(play.WriteStep(ctx, io, w, h, 0, rank), w.BeginStep(ctx)))
				if rank == quitter {
					assert.NoError(t, w.AbortStep(ctx))
				} else {
					assert.Error(t, w.EndStep(ctx))
				}
				return w.Close(ctx)
			}) {
				require.ErrorContains(t, err, "discarded")
			}
			ranksRead(t, 1, path, old)
			require.NoDirExists(t, path+".replacing")
		}
		ranksWrite(t, 3, path, engine.Replace, h, l.options()...)
		ranksRead(t, 2, path, h)
		require.NoDirExists(t, path+".replacing")
	})
}

func TestRanksJoinParticlesWithoutBeginStep(t *testing.T) {
	counts, firsts := []int{3, 0, 5}, []int{0, 3, 3}
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		path := apiPath(t)
		ranksSucceed(t, 5, func(ctx context.Context, rank int, ranks engine.Option) error {
			io := engine.DeclareIO("sim", l.options(ranks)...)
			w, err := io.Open(ctx, path, engine.Write)
			if err != nil {
				return err
			}
			if i := rank - 1; i >= 0 && i < len(counts) { // the first and the last rank are idle
				x := apiDefine[float64](t, io, "x", engine.JoinedArray(0, counts[i]))
				id := apiDefine[float64](t, io, "id", engine.JoinedArray(0, counts[i]))
				err = errors.Join(x.Put(w, apiRamp(100+firsts[i], counts[i])), id.PutDeferred(w, apiRamp(firsts[i], counts[i])),
					apiDefine[int](t, io, "count", engine.LocalValue()).PutValue(w, counts[i]))
			}
			return errors.Join(err, w.PerformDataWrite(ctx), w.Close(ctx))
		})
		r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
		assert.Equal(t, 1, r.NumSteps())
		assert.Equal(t, apiRamp(100, 8), apiRead[float64](t, r, "x"))
		assert.Equal(t, apiRamp(0, 8), apiRead[float64](t, r, "id"))
		assert.Equal(t, counts, apiRead[int](t, r, "count", engine.In(apiLine(1, 3))))
	})
}

func TestRanksFlushAStepThatStaysInvisible(t *testing.T) {
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		const n = 300_001 // several pieces, and no multiple of a page
		path := apiPath(t)
		ranksSucceed(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
			io := engine.DeclareIO("sim", l.options(ranks)...)
			u, w := apiDefine[float64](t, io, "u", engine.Shape(6*n)), apiOpen(t, io, path, engine.Write)
			err := w.BeginStep(ctx)
			for i := range 3 {
				first := (2*i + rank) * n
				cells := apiRamp(first, n)
				if err = errors.Join(err, u.PutDeferred(w, cells, engine.In(apiLine(first, n)))); i < 2 {
					err = errors.Join(err, w.PerformDataWrite(ctx))
					clear(cells)
				}
			}
			assert.Zero(t, apiOpen(t, engine.DeclareIO("early"), path, engine.ReadRandomAccess).NumSteps())
			return errors.Join(err, w.EndStep(ctx), w.Close(ctx))
		})
		r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
		assert.True(t, slices.Equal(apiRamp(0, 6*n), apiRead[float64](t, r, "u")))
	})
}
