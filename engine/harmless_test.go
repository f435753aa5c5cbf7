package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

// diskTree returns the contents of every file below a directory, and "dir" for each directory.
func diskTree(t *testing.T, files *vfstest.FS, dir string) map[string]string {
	t.Helper()
	names, err := files.ReadDir(dir)
	require.NoError(t, err)
	tree := map[string]string{}
	for _, name := range names {
		name = path.Join(dir, name)
		if data, err := files.ReadFile(name); err == nil {
			tree[name] = string(data)
			continue
		}
		tree[name] = "dir"
		for name, data := range diskTree(t, files, name) {
			tree[name] = data
		}
	}
	return tree
}

func TestFilesOfOthersSurviveEveryMode(t *testing.T) {
	theirs := []string{
		diskPath + "/data.1", diskPath + "/data.2024", diskPath + "/profiling.json", diskPath + "/plots/data.0",
		diskPath + ".replacing/data.0", diskPath + ".replacing/md.0", diskPath + ".replacing-old/md.idx",
	}
	for _, mode := range diskWriterModes {
		for _, old := range [][]int{nil, {1}} {
			files := diskStart(t, old)
			for _, name := range theirs {
				require.NoError(t, files.WriteFile(name, []byte("mine")))
			}
			for mark := range 2 {
				diskWrite(t, files, mode, []int{mark}, engine.AppendAfterSteps(0))
				diskHas(t, files, []int{mark})
			}
			tree := diskTree(t, files, "/")
			for _, name := range theirs {
				require.Equal(t, "mine", tree[name], "%v: %s", mode, name)
			}
		}
	}
}

func TestFileOfAnotherInTheWayIsRefused(t *testing.T) {
	for _, mode := range diskWriterModes {
		for _, name := range diskFiles {
			files := vfstest.New()
			require.NoError(t, files.WriteFile(diskPath+"/"+name, []byte("mine")))
			before := diskTree(t, files, "/")
			_, err := diskTryOpen(t, files, diskPath, mode)
			require.ErrorContains(t, err, name+" is in the way", mode)
			require.Equal(t, before, diskTree(t, files, "/"))
		}
		files := diskWith(t, []int{1})
		require.NoError(t, files.WriteFile(diskPath+"/data.1", []byte("mine")))
		before := diskTree(t, files, "/")
		_, err := diskTryOpen(t, files, diskPath, mode, engine.SpreadFiles(2))
		require.ErrorContains(t, err, "data.1 is in the way", mode)
		require.Equal(t, before, diskTree(t, files, "/"))
	}
}

func TestRewriteRemovesAllOfTheOldDataset(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Write, engine.Replace} {
		files := diskWith(t, []int{1}, engine.SpreadFiles(3))
		require.NoError(t, files.WriteFile(diskPath+"/profiling.json", []byte("[\n{ \"rank\":0 }\n]\n")))
		diskWrite(t, files, mode, []int{2})
		names, err := files.ReadDir(diskPath)
		require.NoError(t, err)
		require.ElementsMatch(t, diskFiles, names)
	}
}

func TestReplaceClearsAwayTheDraftsOfKilledRuns(t *testing.T) {
	files := diskWithNotes(t)
	for range 2 {
		diskOpen(t, files, engine.Replace, []int{7})
		files = files.Kill()
	}
	diskWrite(t, files, engine.Replace, []int{8})
	diskIsTidy(t, files)
}

func TestFailedOpenChangesNothing(t *testing.T) {
	for _, mode := range diskWriterModes {
		for _, old := range [][]int{nil, {1, 2}} {
			for _, ranks := range []int{1, 2} {
				t.Run(fmt.Sprint(mode, old, ranks), func(t *testing.T) {
					start := diskStart(t, old)
					for n := 1; failOpenAt(t, start.Kill(), mode, ranks, n); n++ {
					}
				})
			}
		}
	}
}

// failOpenAt makes the nth operation fail, and reports whether there were so many.
func failOpenAt(t *testing.T, files *vfstest.FS, mode engine.Mode, ranks, n int) bool {
	before := diskTree(t, files, "/")
	var operations atomic.Int64
	files.Fail(func(op vfstest.Op) error {
		if operations.Add(1) == int64(n) {
			return op.Tear(op.Length/2, syscall.ENOSPC)
		}
		return nil
	})
	failures := ranksRun(t, ranks, func(ctx context.Context, _ int, ranks engine.Option) error {
		w, err := diskIO(files).Open(ctx, diskPath, mode, ranks, engine.AppendAfterSteps(1))
		if err == nil {
			_ = w.Close(ctx) // it reports a failure that came after Open's commit point
		}
		return err
	})
	files.Fail(nil)
	require.Zero(t, files.OpenFiles())
	if errors.Join(failures...) != nil {
		require.Equal(t, before, diskTree(t, files, "/"), "operation %d: %v", n, failures)
	}
	return operations.Load() >= int64(n)
}

func TestWriterThatGivesUpLeavesAMark(t *testing.T) {
	for name, giveUp := range map[string]func(*vfstest.FS, *diskWriter){
		"Abandon": func(_ *vfstest.FS, w *diskWriter) { require.NoError(t, w.Abandon(w.ctx)) },
		"Close in a step": func(_ *vfstest.FS, w *diskWriter) {
			require.Error(t, errors.Join(w.begin(9), w.Close(w.ctx)))
		},
		"Close on a full disk": func(files *vfstest.FS, w *diskWriter) {
			diskFailNth(files, 0, 0)
			require.Error(t, errors.Join(w.steps(9), w.Close(w.ctx)))
		},
	} {
		for _, steps := range [][]int{nil, {1, 2}} {
			t.Run(fmt.Sprint(name, steps), func(t *testing.T) {
				files := vfstest.New()
				w := diskOpen(t, files, engine.Write, steps)
				r := diskReader(t, files, diskPath)
				diskExpect(t, r, steps, engine.ErrNotReady)
				require.True(t, r.Dataset().Unfinished)
				require.False(t, r.Dataset().WriterDied)
				diskIsAbandoned(t, files.Kill(), steps)

				giveUp(files, w)
				files.Fail(func(op vfstest.Op) error {
					if op.Kind == vfstest.OpLock {
						return errors.ErrUnsupported
					}
					return nil
				})
				diskExpect(t, r, nil, engine.ErrWriterDied)
				diskIsAbandoned(t, files, steps)
				diskGoesOn(t, files, steps)
			})
		}
	}
}

func TestWriterThatHasClosedSinceOpenDidNotDie(t *testing.T) {
	files := vfstest.New()
	w := diskOpen(t, files, engine.Write, []int{1})
	r := diskReader(t, files, diskPath)
	require.NoError(t, w.Close(w.ctx))
	require.False(t, r.Dataset().WriterDied)
}

func TestErrorsOfARewriteNameTheDataFile(t *testing.T) {
	files := diskWith(t, []int{1})
	w := diskOpen(t, files, engine.Write, nil)
	files.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpWrite && strings.Contains(op.Name, "data.0") {
			return syscall.ENOSPC
		}
		return nil
	})
	require.ErrorContains(t, w.steps(2), "data.0: ")
	require.Error(t, w.Close(w.ctx))
}

func TestCheckpointThatACrashDisplacedIsNotTakenForNone(t *testing.T) {
	files := diskWith(t, []int{1})
	require.NoError(t, files.Rename(diskPath, diskPath+".swap-ABCDEFGH"))
	_, err := diskRead(t, files)
	require.ErrorContains(t, err, diskPath+".swap-ABCDEFGH")
	require.NotErrorIs(t, err, engine.ErrNotFound)
}

func TestTheFilesOfARunWithNoStepAreNeverInTheWay(t *testing.T) {
	ctx, io, dataset := t.Context(), engine.DeclareIO("sim"), apiPath(t)
	u := apiDefine[float64](t, io, "u", engine.Shape(2))
	run := func(files, steps int) {
		put := func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(w.CurrentStep(), 2)) }
		require.NoError(t, apiSteps(ctx, apiOpen(t, io, dataset, engine.Append, engine.SpreadFiles(files)), steps, put))
	}
	run(1, 1)
	run(2, 0)
	require.NoError(t, os.WriteFile(filepath.Join(dataset, "data.1"), []byte("half a step"), 0o644))
	run(1, 1)
	run(2, 1)
	r := apiOpen(t, engine.DeclareIO("analysis"), dataset, engine.ReadRandomAccess)
	assert.Equal(t, []float64{0, 1, 1, 2, 2, 3}, apiRead[float64](t, r, "u", engine.StepRange(0, 3)))
}
