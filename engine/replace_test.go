package engine_test

import (
	"context"
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

const diskNotes = diskPath + "/notes.txt"

// diskWithNotes returns a synced dataset of steps 1 and 2, with a file of the user's in it.
func diskWithNotes(t *testing.T) *vfstest.FS {
	files := vfstest.New()
	require.NoError(t, files.WriteFile(diskNotes, []byte("mine")))
	w := diskOpen(t, files, engine.Write, []int{1, 2})
	require.NoError(t, errors.Join(w.Sync(w.ctx), w.Close(w.ctx)))
	return files
}

func diskIsTidy(t *testing.T, files *vfstest.FS) {
	t.Helper()
	require.Equal(t, "mine", string(diskBytes(t, files, "notes.txt")))
	names, err := files.ReadDir(filepath.Dir(diskPath))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Base(diskPath)}, names)
}

func TestReplaceTakesEffectAtClose(t *testing.T) {
	files := diskWithNotes(t)
	w := diskOpen(t, files, engine.Replace, []int{7})
	diskHas(t, files, []int{1, 2})
	r := diskReader(t, files, diskPath)
	diskExpect(t, r, []int{1}, nil)
	require.NoError(t, w.Close(w.ctx))
	diskHas(t, files, []int{7})
	diskIsTidy(t, files)
	diskExpect(t, r, []int{2}, engine.ErrRewound)
	diskExpect(t, r, []int{7}, engine.ErrEndOfStream)

	left := files.Crash()
	diskHas(t, left, []int{7})
	_, err := left.ReadFile(diskNotes)
	require.NoError(t, err)
}

func TestReplaceThatIsGivenUpChangesNothing(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, giveUp := range []func(*diskWriter){
		func(w *diskWriter) { require.NoError(t, w.Abandon(w.ctx)) },
		func(w *diskWriter) { require.ErrorContains(t, w.Close(ended), "not replaced") },
		func(w *diskWriter) { require.ErrorContains(t, errors.Join(w.begin(8), w.Close(w.ctx)), "not replaced") },
	} {
		files := diskWithNotes(t)
		giveUp(diskOpen(t, files, engine.Replace, []int{7}))
		diskHas(t, files, []int{1, 2})
		diskIsTidy(t, files)
	}
}

// diskIsOldOrNew also requires that the next Replace tidies up.
func diskIsOldOrNew(t *testing.T, files *vfstest.FS) {
	t.Helper()
	marks, _ := diskRead(t, files)
	require.Contains(t, [][]int{{1, 2}, {7}}, marks)
	diskWrite(t, files, engine.Replace, []int{8})
	diskHas(t, files, []int{8})
	_, err := files.ReadFile(diskNotes)
	require.NoError(t, err)
}

func TestReplaceSurvivesDeathAtEveryOperation(t *testing.T) {
	files := diskWithNotes(t)
	files.Fail(func(vfstest.Op) error {
		diskIsOldOrNew(t, files.Kill())
		diskIsOldOrNew(t, files.Crash())
		return nil
	})
	diskWrite(t, files, engine.Replace, []int{7})
}

func TestReplaceSurvivesAFailureOfEveryOperation(t *testing.T) {
	for n, more := 0, true; more; n++ {
		files := diskWithNotes(t)
		struck := diskFailNth(files, n, 0.5)
		w, err := diskTryOpen(t, files, diskPath, engine.Replace)
		if err == nil {
			err = errors.Join(w.steps(7), w.Close(w.ctx))
		}
		more = struck()
		files.Fail(nil)
		require.Equal(t, more, errors.Is(err, syscall.ENOSPC), "operation %d: %v", n, err)
		require.Zero(t, files.OpenFiles())
		diskIsOldOrNew(t, files)
	}
}

func TestDraftIsLockedUntilItIsPublished(t *testing.T) {
	files := vfstest.New()
	w := diskOpen(t, files, engine.Replace, []int{7})
	var second error
	files.Fail(func(op vfstest.Op) error {
		if op.Kind == vfstest.OpRename {
			_, second = diskTryOpen(t, files, diskPath, engine.Replace)
		}
		return nil
	})
	require.NoError(t, w.Close(w.ctx))
	require.ErrorIs(t, second, engine.ErrLocked)
	diskHas(t, files, []int{7})
}

func TestReaderNeverTakesTheFilesOfAReplacement(t *testing.T) {
	files := diskWith(t, []int{1}, engine.Checksums(false))
	r := diskReader(t, files, diskPath)
	require.NoError(t, r.BeginStep(t.Context()))
	diskWrite(t, files, engine.Replace, []int{7}, engine.Checksums(false))
	_, err := diskMark(t, r)
	require.ErrorIs(t, err, engine.ErrRewound)
}
