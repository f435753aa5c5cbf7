package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
)

func TestFollowerSeesOneHistoryAcrossARestart(t *testing.T) {
	const written = 150
	for _, checksums := range []bool{true, false} {
		whole := diskWith(t, diskRange(0, written), engine.Checksums(checksums))
		for _, kept := range []int{0, 100} {
			for _, passed := range []int{0, 50, 99, 100, 101, 120, written} {
				// The new steps have the sizes of the old, and end before, with or after them.
				for _, total := range []int{kept, 110, written, 160} {
					t.Run(fmt.Sprintf("checksums=%v,kept=%d,passed=%d,total=%d", checksums, kept, passed, total), func(t *testing.T) {
						t.Parallel()
						files, mode := whole.Kill(), engine.Append
						if kept == 0 {
							mode = engine.Write
						}
						r := diskReader(t, files, diskPath)
						diskExpect(t, r, diskRange(0, passed), nil)
						added := diskRange(1000, total-kept)
						diskWrite(t, files, mode, added, engine.AppendAfterSteps(kept), engine.Checksums(checksums))
						if passed > kept {
							diskExpect(t, r, nil, engine.ErrRewound)
						}
						diskExpect(t, r, append(diskRange(passed, kept-passed), added...), engine.ErrEndOfStream)
					})
				}
			}
		}
	}
}

func TestRestartInsideAFollowersStep(t *testing.T) {
	for mode, kept := range map[engine.Mode]int{engine.Append: 10, engine.Write: 0, engine.Replace: 0} {
		for _, added := range [][]int{nil, diskRange(1000, 40)} {
			if mode == engine.Replace && added == nil {
				continue // which replaces nothing
			}
			files := diskWith(t, diskRange(0, 30))
			r := diskReader(t, files, diskPath)
			for range 15 { // without opening the data file
				require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
			}
			require.NoError(t, r.BeginStep(t.Context()))
			diskWrite(t, files, mode, added, engine.AppendAfterSteps(kept))
			_, err := diskMark(t, r)
			require.ErrorIs(t, err, engine.ErrRewound, mode)
			require.NoError(t, r.EndStep(t.Context()))
			diskExpect(t, r, nil, engine.ErrRewound)
			diskExpect(t, r, added, engine.ErrEndOfStream)
		}
	}
}

func TestFollowerLooksAtEveryMomentOfARestart(t *testing.T) {
	for name, run := range diskRuns {
		if run.old == nil {
			continue
		}
		files := diskWith(t, run.old)
		r := diskReader(t, files, diskPath)
		var seen []int
		looking := false
		files.Fail(func(vfstest.Op) error {
			if looking {
				return nil
			}
			looking = true
			marks, err := diskNext(t, r, -1)
			if seen = append(seen, marks...); errors.Is(err, engine.ErrRewound) {
				seen = seen[:len(run.kept)]
			} else if !errors.Is(err, engine.ErrEndOfStream) {
				require.ErrorIs(t, err, engine.ErrNotReady, name)
			}
			looking = false
			return nil
		})
		diskWrite(t, files, run.mode, diskRange(20, 3), engine.AppendAfterSteps(len(run.kept)))
		files.Fail(nil)
		require.Equal(t, slices.Concat(run.kept, diskRange(20, 3)), seen, name)
	}
}

func TestFailedReadIsNeitherARewindNorTheEnd(t *testing.T) {
	want := diskRange(0, 4)
	for n, more := 0, true; more; n++ {
		for _, failures := range []int{1, 3} {
			files := diskWith(t, want)
			r := diskReader(t, files, diskPath)
			ops := 0
			files.Fail(func(op vfstest.Op) error {
				if filepath.Base(op.Name) == "md.0" && op.Kind != vfstest.OpClose {
					if ops++; n < ops && ops <= n+failures {
						return syscall.EIO
					}
				}
				return nil
			})
			var steps []int
			for err := error(nil); !errors.Is(err, engine.ErrEndOfStream); {
				if err = r.BeginStep(t.Context()); err == nil {
					steps = append(steps, r.CurrentStep())
					require.NoError(t, r.EndStep(t.Context()))
				} else if !errors.Is(err, engine.ErrEndOfStream) {
					require.ErrorIs(t, err, syscall.EIO)
				}
			}
			require.Equal(t, want, steps)
			more = ops > n
		}
	}
}

func TestBeginStepWithinLosesNoStep(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	w, err := diskTryOpen(t, vfs.OS, path, engine.Write)
	require.NoError(t, err)
	r := diskReader(t, vfs.OS, path)
	require.ErrorIs(t, r.BeginStepWithin(t.Context(), 0), engine.ErrNotReady)
	require.ErrorIs(t, r.BeginStepWithin(t.Context(), 5*time.Millisecond), engine.ErrNotReady)
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, r.BeginStepWithin(onWait(ctx, cancel), -1), context.Canceled)

	want, done := diskRange(0, 300), make(chan error)
	go func() { done <- errors.Join(w.steps(want...), w.Close(w.ctx)) }()
	var marks []int
	for err := error(nil); !errors.Is(err, engine.ErrEndOfStream); {
		if err = r.BeginStepWithin(t.Context(), 20*time.Microsecond); err == nil {
			mark, err := diskMark(t, r)
			require.NoError(t, errors.Join(err, r.EndStep(t.Context())))
			marks = append(marks, mark)
		} else if !errors.Is(err, engine.ErrEndOfStream) {
			require.ErrorIs(t, err, engine.ErrNotReady)
		}
	}
	require.NoError(t, <-done)
	require.Equal(t, want, marks)
}

func TestWithoutLocksDeathShowsAsATimeout(t *testing.T) {
	files := vfstest.New()
	files.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpLock {
			return errors.ErrUnsupported
		}
		return nil
	})
	diskOpen(t, files, engine.Write, []int{1})
	diskExpect(t, diskReader(t, files.Kill(), diskPath), []int{1}, engine.ErrNotReady)
}

func TestFlattenedStepWaitsForItsWriter(t *testing.T) {
	const flattenAt = 41
	files := diskStock(t, "bp5_basic.bp")
	diskEdit(t, files, "md.idx", diskFlip(flattenAt, 1))
	w := diskOpen(t, files, engine.Append, nil)
	r := diskReader(t, files, diskPath)
	require.ErrorIs(t, r.BeginStepWithin(t.Context(), 0), engine.ErrNotReady)
	require.NoError(t, w.steps(5))
	dead := diskReader(t, files.Kill(), diskPath)
	require.NoError(t, w.Close(w.ctx))
	diskExpect(t, r, []int{5}, engine.ErrEndOfStream)
	diskExpect(t, dead, []int{5}, engine.ErrWriterDied)
}
