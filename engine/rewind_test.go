package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/transport"
)

func rewindArchive(t *testing.T, files vfs.FS) *engine.Engine {
	t.Helper()
	return apiOpen(t, diskIO(files), diskPath, engine.ReadRandomAccess)
}

// rewindQuestions asks in each way for the mark of a step.
func rewindQuestions(ctx context.Context, r *engine.Engine, u *engine.Variable[int32], mark *engine.Variable[int64]) map[string]func(int) (int, error) {
	return map[string]func(int) (int, error){
		"Get": func(n int) (int, error) {
			cells := make([]int32, 4)
			err := u.Get(ctx, r, cells, engine.AtStep(n))
			return int(cells[0]), err
		},
		"GetDeferred": func(n int) (int, error) {
			cells := make([]int32, 4)
			err := errors.Join(u.GetDeferred(r, cells, engine.AtStep(n)), r.PerformGets(ctx))
			return int(cells[0]), err
		},
		"GetValue": func(n int) (int, error) {
			value, err := mark.GetValue(ctx, r, engine.AtStep(n))
			return int(value), err
		},
		"MinMax": func(n int) (int, error) {
			least, _, err := u.MinMax(engine.AtStep(n))
			if err != nil {
				return 0, err
			}
			return int(least.Float64()), nil
		},
		"attribute": func(n int) (int, error) {
			note, err := engine.InquireAttribute[int64](r, "note", engine.AtStep(n))
			return int(note), err
		},
	}
}

// rewindCheck returns an error unless each step's mark is its number, or the answer is ErrRewound.
func rewindCheck(questions map[string]func(int) (int, error), steps int) error {
	for name, ask := range questions {
		for i := range 2 * steps {
			n := max(steps-1-i, i-steps) // backwards, and then forwards with reading ahead
			got, err := ask(n)
			if err == nil && got != n {
				err = fmt.Errorf("got %d", got)
			}
			if err != nil && (!errors.Is(err, engine.ErrRewound) || errors.Is(err, engine.ErrDamaged)) {
				return fmt.Errorf("%s of step %d: %w", name, n, err)
			}
		}
	}
	return nil
}

func TestRandomAccessNeverMixesTwoRuns(t *testing.T) {
	const steps = 20
	for mode, kept := range map[engine.Mode]int{engine.Append: 8, engine.Write: 0, engine.Replace: 0} {
		for _, checksums := range []bool{true, false} {
			for _, total := range []int{10, steps, 30} {
				for _, overNFS := range []bool{false, true} {
					t.Run(fmt.Sprintf("%v,checksums=%v,total=%d,nfs=%v", mode, checksums, total, overNFS), func(t *testing.T) {
						files := diskWith(t, diskRange(0, steps), engine.Checksums(checksums))
						node := files
						if overNFS {
							node = files.Client(64)
						}
						r := rewindArchive(t, node)
						questions := rewindQuestions(t.Context(), r, apiInquire[int32](t, r, "u"), apiInquire[int64](t, r, "mark"))
						_, err := questions["Get"](9)
						require.NoError(t, err)
						diskWrite(t, files, mode, diskRange(1000, total-kept), engine.AppendAfterSteps(kept), engine.Checksums(checksums))
						require.NoError(t, rewindCheck(questions, steps))
						require.NotErrorIs(t, r.Damage(), engine.ErrDamaged)
					})
				}
			}
		}
	}
}

func TestRandomAccessAtEveryMomentOfARestart(t *testing.T) {
	for mode, kept := range map[engine.Mode]int{engine.Append: 2, engine.Write: 0, engine.Replace: 0} {
		for moment, more := 0, true; more; moment++ {
			files := diskWith(t, diskRange(0, 5), engine.Checksums(false))
			r := rewindArchive(t, files)
			questions := rewindQuestions(t.Context(), r, apiInquire[int32](t, r, "u"), apiInquire[int64](t, r, "mark"))
			ops := 0
			files.Fail(func(vfstest.Op) error {
				ops++
				if ops == moment+1 {
					files.Fail(nil)
					require.NoError(t, rewindCheck(questions, 5), "%v, moment %d", mode, moment)
				}
				return nil
			})
			diskWrite(t, files, mode, diskRange(1000, 5-kept), engine.AppendAfterSteps(kept), engine.Checksums(false))
			files.Fail(nil)
			more = ops > moment
		}
	}
}

func TestNoRankMixesTwoRuns(t *testing.T) {
	for _, checksums := range []bool{true, false} {
		files := diskWith(t, diskRange(0, 10), engine.Checksums(checksums))
		require.NoError(t, transport.Run(t.Context(), 3, func(ctx context.Context, comm transport.Comm) error {
			r, err := diskIO(files).Open(ctx, diskPath, engine.ReadRandomAccess, engine.Ranks(comm))
			if err != nil {
				return err
			}
			u, uErr := engine.InquireVariable[int32](r, "u")
			mark, markErr := engine.InquireVariable[int64](r, "mark")
			if comm.Rank() == 0 {
				diskWrite(t, files, engine.Append, diskRange(1000, 7), engine.AppendAfterSteps(3), engine.Checksums(checksums))
			}
			if err := errors.Join(uErr, markErr, transport.Barrier(ctx, comm)); err != nil {
				return err
			}
			return errors.Join(rewindCheck(rewindQuestions(ctx, r, u, mark), 10), r.Close(ctx))
		}))
	}
}

func TestAppendingDisturbsNoReader(t *testing.T) {
	for _, checksums := range []bool{true, false} {
		files := diskWith(t, diskRange(0, 5), engine.Checksums(checksums))
		r := rewindArchive(t, files)
		diskWrite(t, files, engine.Append, diskRange(5, 5))
		for name, ask := range rewindQuestions(t.Context(), r, apiInquire[int32](t, r, "u"), apiInquire[int64](t, r, "mark")) {
			for n := range 5 {
				got, err := ask(n)
				require.NoError(t, err, name)
				require.Equal(t, n, got, name)
			}
		}
	}
}

func TestFollowersStepOutlastsARestartThatKeepsIt(t *testing.T) {
	files := diskWith(t, diskRange(0, 10), engine.Checksums(false))
	r := diskReader(t, files, diskPath)
	for range 3 {
		require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
	}
	require.NoError(t, r.BeginStep(t.Context()))
	diskWrite(t, files, engine.Append, diskRange(1000, 6), engine.AppendAfterSteps(4), engine.Checksums(false))
	mark, err := diskMark(t, r)
	require.NoError(t, errors.Join(err, r.EndStep(t.Context())))
	require.Equal(t, 3, mark)
	diskExpect(t, r, diskRange(1000, 6), engine.ErrEndOfStream)
}

// Without statistics, the metadata of ADIOS2's two runs is the same.
func TestReaderTellsTwoRunsOfStockApartByTheirData(t *testing.T) {
	const steps = 4
	run := func(first, count int) history.History {
		path := apiPath(t)
		io := engine.DeclareIO("sim")
		u := apiDefine[float64](t, io, "u", engine.Shape(8))
		require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), count, func(w *engine.Engine, step int) error {
			return u.Put(w, apiRamp(first+step, 8))
		}))
		return stock.New(t).Read(t, path)
	}
	first, second, more := run(0, steps), run(1000, steps), run(steps, 2)
	for _, format := range []string{"BP5", "BP4"} {
		t.Run(format, func(t *testing.T) {
			judge := stock.New(t)
			judge.Engine = format
			judge.Parameters = map[string]string{"StatsLevel": "0"}
			path := apiPath(t)
			judge.Write(t, path, first)
			r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
			follower := apiOpen(t, engine.DeclareIO("follower"), path, engine.Read)
			require.NoError(t, errors.Join(follower.BeginStep(t.Context()), follower.EndStep(t.Context())))

			judge.Append(t, path, more)
			require.Equal(t, apiRamp(2, 8), apiRead[float64](t, r, "u", engine.AtStep(2)))

			u := apiInquire[float64](t, r, "u")
			judge.Write(t, path, second)
			for n := range steps {
				require.ErrorIs(t, apiSecond(u.Read(t.Context(), r, engine.AtStep(n))), engine.ErrRewound)
			}
			require.ErrorIs(t, follower.BeginStep(t.Context()), engine.ErrRewound)
			require.NoError(t, follower.BeginStep(t.Context()))
			require.Equal(t, apiRamp(1000, 8), apiRead[float64](t, follower, "u"))
		})
	}
}
