package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/transport"
)

// ranksOnlyData fails the test if a rank but the first opens the index, or reads anything other than data.
func ranksOnlyData(t *testing.T, files *vfstest.FS, rank int) engine.Option {
	return engine.OnFS(crewDisk{files, func(op vfstest.Op) error {
		if rank > 0 && op.Kind == vfstest.OpRead && !strings.HasPrefix(filepath.Base(op.Name), "data.") {
			t.Errorf("rank %d reads %d bytes of %s", rank, op.Length, op.Name)
		}
		if rank > 0 && filepath.Base(op.Name) == "md.idx" {
			t.Errorf("rank %d touches the index: %s", rank, op.Kind)
		}
		return nil
	}})
}

func TestOnlyRankZeroReadsMetadata(t *testing.T) {
	files, h := vfstest.New(), history.Generate(7, history.Options{Ranks: 3, Steps: 12})
	ranksWrite(t, 3, diskPath, engine.Write, h, engine.OnFS(files))
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		ranksSucceed(t, 4, func(ctx context.Context, rank int, ranks engine.Option) error {
			r := apiOpen(t, engine.DeclareIO("reader", ranks, ranksOnlyData(t, files, rank)), diskPath, mode)
			var got history.History
			for n := range h.Steps {
				if mode == engine.Read {
					assert.NoError(t, r.BeginStep(ctx))
				}
				step, err := play.ReadStep(ctx, r, engine.AtStep(n))
				if got.Steps = append(got.Steps, step); assert.NoError(t, err) && mode == engine.Read {
					assert.NoError(t, r.EndStep(ctx))
				}
			}
			return errors.Join(h.Diff(got), r.Close(ctx))
		})
	}
}

// Rank 0 writes too, so that the readers find each step's new formats only when it has come.
func TestRanksFollowALiveWriter(t *testing.T) {
	for seed := range uint64(10) {
		files, h := vfstest.New(), history.Generate(seed, history.Options{Steps: 8, Variables: 3})
		io := play.NewIO(h, engine.OnFS(files))
		w := apiOpen(t, io, diskPath, engine.Write)
		ranksSucceed(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
			r := apiOpen(t, engine.DeclareIO("reader", ranks, ranksOnlyData(t, files, rank)), diskPath, engine.Read)
			var got history.History
			for n := range h.Steps {
				if assert.ErrorIs(t, r.BeginStepWithin(ctx, time.Duration(n%2*rank)*time.Millisecond), engine.ErrNotReady); rank == 0 {
					assert.NoError(t, play.WriteStep(ctx, io, w, h, n, 0))
				}
				assert.NoError(t, r.BeginStep(ctx))
				step, err := play.ReadStep(ctx, r)
				assert.NoError(t, errors.Join(err, r.EndStep(ctx)))
				got.Steps = append(got.Steps, step)
			}
			if rank == 0 {
				assert.NoError(t, w.Close(ctx))
			}
			assert.ErrorIs(t, r.BeginStep(ctx), engine.ErrEndOfStream)
			return errors.Join(h.Diff(got), r.Close(ctx))
		})
	}
}

// crewFollow returns what one rank meets in each step: its first cell, or a kind of error.
func crewFollow(ctx context.Context, t *testing.T, r *engine.Engine, after func(step int)) (met []any) {
	for step, err := range r.Steps(ctx) {
		if err == nil {
			var cells []float64
			if cells, err = apiInquire[float64](t, r, "u").Read(ctx, r); err == nil {
				met = append(met, int(cells[0]))
			}
			after(step)
		}
		for _, kind := range []error{engine.ErrDamaged, engine.ErrRewound, engine.ErrWriterDied} {
			if errors.Is(err, kind) {
				met, err = append(met, kind), nil
			}
		}
		if err != nil {
			met = append(met, err.Error())
		}
	}
	return met
}

func TestRanksMeetDamageAndDeathTogether(t *testing.T) {
	files := vfstest.New()
	crewWrite(t, files, engine.Write, 3)
	w, err := crewOpen(t.Context(), 0, engine.Append, engine.OnFS(files))
	require.NoError(t, err)
	left := files.Kill()
	require.NoError(t, w.Close(t.Context()))
	diskEdit(t, left, "md.0", func(b []byte) []byte { return diskFlip(len(b)/2, 1)(b) })
	ranksSucceed(t, 3, func(ctx context.Context, _ int, ranks engine.Option) error {
		r := apiOpen(t, diskIO(left), diskPath, engine.Read, ranks)
		assert.Equal(t, []any{0, engine.ErrDamaged, 2, engine.ErrWriterDied}, crewFollow(ctx, t, r, func(int) {}))
		return r.Close(ctx)
	})
}

// A flipped bit must have the same effect on several ranks as on one.
func TestRanksJudgeADamagedIndexAsOneDoes(t *testing.T) {
	files, h := vfstest.New(), history.Generate(3, history.Options{Ranks: 2, Steps: 2, Variables: 2})
	ranksWrite(t, 2, diskPath, engine.Write, h, engine.OnFS(files))
	size := len(diskBytes(t, files, "md.idx"))
	for at := size - 80; at < size; at++ {
		for _, bit := range []byte{8, 32} {
			damaged := files.Kill()
			diskEdit(t, damaged, "md.idx", diskFlip(at, bit))
			for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
				want, wantErr := play.Read(t.Context(), diskIO(damaged), diskPath, mode)
				ranksSucceed(t, 2, func(ctx context.Context, _ int, ranks engine.Option) error {
					got, err := play.Read(ctx, engine.DeclareIO("reader", engine.OnFS(damaged), ranks), diskPath, mode)
					assert.Equal(t, errors.Is(wantErr, engine.ErrDamaged), errors.Is(err, engine.ErrDamaged), "byte %d: %v", at, err)
					assert.Len(t, got.Steps, len(want.Steps), "byte %d", at)
					return nil
				})
			}
		}
	}
}

func TestRanksFollowARewind(t *testing.T) {
	for _, stumble := range []bool{false, true} { // whether rank 2 can open the dataset anew
		files, met := vfstest.New(), make([][]any, 3)
		crewWrite(t, files, engine.Write, 3)
		require.NoError(t, transport.Run(t.Context(), 3, func(ctx context.Context, comm transport.Comm) error {
			var rewound atomic.Bool
			r := apiOpen(t, diskIO(crewDisk{files, func(op vfstest.Op) error {
				if stumble && comm.Rank() == 2 && op.Kind == vfstest.OpOpen && rewound.Load() {
					return syscall.EMFILE
				}
				return nil
			}}), diskPath, engine.Read, engine.Ranks(ranksMute{comm}))
			met[comm.Rank()] = crewFollow(ctx, t, r, func(step int) {
				if step == 2 && !rewound.Swap(true) && assert.NoError(t, transport.Barrier(ctx, comm)) && comm.Rank() == 0 {
					crewWrite(t, files, engine.Append, 3, engine.AppendAfterSteps(1), engine.DataFiles(1))
				}
			})
			if stumble {
				assert.ErrorContains(t, r.BeginStep(ctx), "rank 2 cannot follow")
			}
			return r.Close(ctx)
		}))
		for _, got := range met {
			if stumble {
				assert.Contains(t, fmt.Sprint(got[len(got)-1]), "rank 2 cannot follow")
			} else {
				assert.Equal(t, []any{0, 1, 2, engine.ErrRewound, 1, 2, 3}, got)
			}
		}
	}
}

func TestOneReaderStops(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	files := vfstest.New()
	crewWrite(t, files, engine.Write, 2)
	for _, stop := range []func(*engine.Engine, context.Context) error{
		(*engine.Engine).Close, (*engine.Engine).Abandon,
		func(r *engine.Engine, ctx context.Context) error {
			ctx = crewCancelled(ctx)
			return errors.Join(r.BeginStep(ctx), r.Close(ctx))
		},
	} {
		for culprit := range crewRanks {
			crewBlame(t, ranksRun(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
				r := apiOpen(t, diskIO(files), diskPath, engine.Read, ranks)
				if assert.NoError(t, errors.Join(r.BeginStep(ctx), r.EndStep(ctx))); rank == culprit {
					return stop(r, ctx)
				}
				return errors.Join(r.BeginStep(ctx), r.Close(ctx))
			}), culprit, nil)
			require.Zero(t, files.OpenFiles())
		}
	}
}
