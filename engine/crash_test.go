package engine_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/vfstest"
)

// diskRuns are the ways to put steps 20, 21 and 22 where 10, 11 and 12 may be.
var diskRuns = map[string]struct {
	mode      engine.Mode
	old, kept []int
}{
	"new":       {engine.Write, nil, nil},
	"overwrite": {engine.Write, diskRange(10, 3), nil},
	"append":    {engine.Append, diskRange(10, 3), diskRange(10, 3)},
	"rewind":    {engine.Append, diskRange(10, 3), diskRange(10, 1)},
}

// diskGoesOn requires that Append adds a step to one of the given histories.
func diskGoesOn(t *testing.T, files *vfstest.FS, histories ...[]int) {
	t.Helper()
	diskWrite(t, files, engine.Append, []int{99})
	marks, _ := diskRead(t, files)
	diskHas(t, files, marks)
	for i := range histories {
		histories[i] = slices.Concat(histories[i], []int{99})
	}
	require.Contains(t, histories, marks)
}

func diskStart(t *testing.T, old []int) *vfstest.FS {
	if old == nil {
		return vfstest.New()
	}
	return diskWith(t, old)
}

func TestKillAfterEveryOperation(t *testing.T) {
	for name, run := range diskRuns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, finished, opened := diskStart(t, run.old), run.kept, false
			files.Fail(func(op vfstest.Op) error {
				left := files.Kill()
				if !opened {
					diskGoesOn(t, left, run.old, run.kept)
					return nil
				}
				marks, err := diskRead(t, left)
				require.Equal(t, finished, marks)
				if op.Kind != vfstest.OpClose && !errors.Is(err, engine.ErrEndOfStream) {
					require.ErrorIs(t, err, engine.ErrWriterDied)
				}
				require.NoError(t, diskDamage(t, left))
				diskGoesOn(t, left, finished)
				return nil
			})
			w := diskOpen(t, files, run.mode, nil, engine.AppendAfterSteps(len(run.kept)))
			opened = true
			for _, mark := range diskRange(20, 3) {
				require.NoError(t, w.steps(mark))
				finished = slices.Concat(finished, []int{mark})
			}
			require.NoError(t, w.Close(t.Context()))
		})
	}
}

func TestKillDuringOverwriteNeverTransposesOldSteps(t *testing.T) {
	files := diskStock(t, "bp5_colmajor.bp")
	want, err := play.Read(t.Context(), diskIO(files), diskPath, engine.ReadRandomAccess)
	require.NoError(t, err)
	files.Fail(func(vfstest.Op) error {
		got, err := play.Read(t.Context(), diskIO(files.Kill()), diskPath, engine.ReadRandomAccess)
		require.NoError(t, err)
		require.NoError(t, want.First(len(got.Steps)).Diff(got))
		return nil
	})
	diskWrite(t, files, engine.Write, nil)
}

// diskFailNth makes operation n fail, a write after storing a share of its bytes. It reports whether that has happened.
func diskFailNth(files *vfstest.FS, n int, share float64) (struck func() bool) {
	files.Fail(func(op vfstest.Op) error {
		if n--; n == -1 {
			return op.Tear(int(share*float64(op.Length)), syscall.ENOSPC)
		}
		return nil
	})
	return func() bool { return n < 0 }
}

func TestEveryOperationCanFail(t *testing.T) {
	for name, run := range diskRuns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, more := 0, true; more; n++ {
				for _, share := range []float64{0, 0.3, 0.9, 1} {
					files := diskStart(t, run.old)
					struck := diskFailNth(files, n, share)
					w, err := diskTryOpen(t, files, diskPath, run.mode, engine.AppendAfterSteps(len(run.kept)))
					histories := [][]int{run.old, run.kept}
					if err == nil {
						histories = [][]int{slices.Concat(run.kept, diskWriteUntilFailure(t, w))}
					} else {
						require.ErrorIs(t, err, syscall.ENOSPC)
					}
					more = struck()
					files.Fail(nil)
					require.Zero(t, files.OpenFiles())
					diskGoesOn(t, files, histories...)
				}
			}
		})
	}
}

// diskWriteUntilFailure closes w, and returns the steps that it reported finished.
func diskWriteUntilFailure(t *testing.T, w *diskWriter) (finished []int) {
	var err error
	for mark := 20; err == nil && mark < 23; mark++ {
		if err = w.steps(mark); err == nil {
			finished, err = append(finished, mark), w.Sync(w.ctx)
		}
	}
	if err != nil {
		for _, err := range []error{err, w.BeginStep(w.ctx), w.u.Put(w.Engine, diskCells(0)), w.EndStep(w.ctx), w.Sync(w.ctx), w.Close(w.ctx)} {
			require.ErrorIs(t, err, syscall.ENOSPC)
		}
	} else if err := w.Close(w.ctx); err != nil {
		require.ErrorIs(t, err, syscall.ENOSPC)
	}
	return finished
}

func TestKillInsideAWrite(t *testing.T) {
	for _, name := range diskFiles {
		files := vfstest.New()
		w := diskOpen(t, files, engine.Write, nil)
		if name != "mmd.0" { // which only the first step adds to
			require.NoError(t, w.steps(1))
		}
		finished, _ := diskRead(t, files)
		files.Fail(func(op vfstest.Op) error {
			if op.Kind == vfstest.OpWrite && filepath.Base(op.Name) == name {
				return op.Tear(op.Length-3, syscall.EIO)
			}
			return nil
		})
		require.ErrorIs(t, w.steps(2), syscall.EIO)
		diskExpect(t, diskReader(t, files.Kill(), diskPath), finished, engine.ErrWriterDied)
		diskGoesOn(t, files.Kill(), finished)
	}
}

func TestSyncedStepsSurviveAPowerCut(t *testing.T) {
	files := diskWith(t, []int{1}) // an earlier run that never synced
	first := diskOpen(t, files, engine.Append, []int{2})
	second, err := diskTryOpen(t, files, "/new/deep/other.bp", engine.Write)
	require.NoError(t, err)
	for _, w := range []*diskWriter{first, second} {
		require.NoError(t, errors.Join(w.steps(3), w.Sync(w.ctx), w.steps(4), w.begin(5), w.Sync(w.ctx), w.EndStep(w.ctx)))
	}
	left := files.Crash()
	diskExpect(t, diskReader(t, left, second.Name()), []int{3, 4}, engine.ErrWriterDied)
	diskExpect(t, diskReader(t, left, diskPath), []int{1, 2, 3, 4}, engine.ErrWriterDied)
	// Some file systems keep the new length of a file, but not its new bytes.
	for _, name := range diskFiles {
		diskEdit(t, left, name, func(b []byte) []byte { return append(b, make([]byte, 100)...) })
	}
	diskExpect(t, diskReader(t, left, diskPath), []int{1, 2, 3, 4}, engine.ErrWriterDied)
	diskGoesOn(t, left, []int{1, 2, 3, 4})
}

func TestAbortedStepLeavesNothing(t *testing.T) {
	files := vfstest.New()
	w := diskOpen(t, files, engine.Write, nil)
	r := diskReader(t, files, diskPath)
	for mark := range 3 {
		size := len(diskBytes(t, files, "data.0"))
		require.NoError(t, errors.Join(w.begin(99), w.AbortStep(w.ctx)))
		require.Len(t, diskBytes(t, files, "data.0"), size)
		require.Equal(t, mark, w.CurrentStep())
		require.NoError(t, w.steps(mark))
		diskExpect(t, r, []int{mark}, engine.ErrNotReady)
	}
	require.NoError(t, w.begin(99))
	require.ErrorContains(t, w.Close(w.ctx), "discarded")
	diskIsAbandoned(t, files, diskRange(0, 3))
}

var diskWriterModes = []engine.Mode{engine.Write, engine.Append, engine.Replace}

func diskRefusesWriters(t *testing.T, path string) {
	t.Helper()
	for _, mode := range diskWriterModes {
		_, err := diskTryOpen(t, vfs.OS, path, mode)
		require.ErrorIs(t, err, engine.ErrLocked, mode)
	}
}

func TestSecondWriterInOneProcessIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	for i, mode := range diskWriterModes {
		w, err := diskTryOpen(t, vfs.OS, path, mode, engine.AppendAfterSteps(0))
		require.NoError(t, err)
		require.NoError(t, w.steps(i))
		diskRefusesWriters(t, path)
		require.NoError(t, errors.Join(w.steps(9), w.Close(w.ctx)))
		diskExpect(t, diskReader(t, vfs.OS, path), []int{i, 9}, engine.ErrEndOfStream)
	}
}

// diskChildPath makes the test binary a child that works on the dataset it names.
const diskChildPath = "PASO_TEST_CHILD"

func diskChild(t *testing.T, path string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), diskChildPath+"="+path)
	return child
}

func TestWriterProcessHoldsItsLockUntilKilled(t *testing.T) {
	if path := os.Getenv(diskChildPath); path != "" {
		w, err := diskTryOpen(t, vfs.OS, path, engine.Write)
		require.NoError(t, err)
		require.NoError(t, errors.Join(w.steps(0, 1, 2), w.begin(3)))
		fmt.Println("ready")
		testenv.AwaitKill()
		require.NoError(t, w.Abandon(w.ctx))
		return
	}
	path := filepath.Join(t.TempDir(), "run.bp")
	child := diskChild(t, path)
	testenv.KeepUntilKilled(t, child)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(t, "ready\n", line)
	diskRefusesWriters(t, path)

	r := diskReader(t, vfs.OS, path)
	diskExpect(t, r, diskRange(0, 3), engine.ErrNotReady)
	err = r.BeginStep(onWait(t.Context(), func() { _ = child.Process.Kill() }))
	require.ErrorIs(t, err, engine.ErrWriterDied)
	require.NotErrorIs(t, err, engine.ErrEndOfStream)
	require.NotErrorIs(t, err, engine.ErrNotReady)
	require.Error(t, child.Wait())
	diskExpect(t, diskReader(t, vfs.OS, path), diskRange(0, 3), engine.ErrWriterDied)

	w, err := diskTryOpen(t, vfs.OS, path, engine.Append)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.steps(4), w.Close(w.ctx)))
	diskExpect(t, r, []int{4}, engine.ErrEndOfStream)
}
