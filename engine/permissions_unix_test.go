//go:build unix

package engine_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/testenv"
)

func writeOnDisk(t *testing.T, path string, mode engine.Mode, marks ...int) {
	w, err := diskTryOpen(t, vfs.OS, path, mode)
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.steps(marks...), w.Close(w.ctx)))
}

// eachPathBelow visits all that a directory has, but not the directory.
func eachPathBelow(t *testing.T, dir string, visit func(path string, info fs.FileInfo)) {
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			visit(path, info)
		}
		return err
	}))
}

func TestRewriteIsNeverWiderThanWhatItReplaces(t *testing.T) {
	for _, mode := range diskWriterModes {
		dir := t.TempDir()
		path := filepath.Join(dir, "run.bp")
		writeOnDisk(t, path, engine.Write, 1)
		want := map[bool]fs.FileMode{true: 0o750, false: 0o600}
		eachPathBelow(t, dir, func(path string, info fs.FileInfo) { require.NoError(t, os.Chmod(path, want[info.IsDir()])) })
		check := func(path string, info fs.FileInfo) {
			require.Equal(t, want[info.IsDir()], info.Mode().Perm(), "%v: %s", mode, path)
		}
		w, err := diskTryOpen(t, vfs.OS, path, mode, engine.SpreadFiles(2))
		require.NoError(t, err)
		eachPathBelow(t, dir, check)
		require.NoError(t, errors.Join(w.steps(2), w.Close(w.ctx)))
		eachPathBelow(t, dir, check)
	}
}

func TestWriteProtectedDatasetStaysAsItIs(t *testing.T) {
	testenv.AsPlainUser(t, writeToProtectedDatasets)
}

func writeToProtectedDatasets(t *testing.T) {
	for _, protected := range append([]string{"."}, diskFiles...) {
		dir := t.TempDir()
		path := filepath.Join(dir, "run.bp")
		writeOnDisk(t, path, engine.Write, 1, 2)
		require.NoError(t, os.Chmod(filepath.Join(path, protected), 0o555))
		tree := func() map[string]string {
			all := map[string]string{}
			eachPathBelow(t, dir, func(path string, _ fs.FileInfo) {
				data, _ := os.ReadFile(path) // a directory has none
				all[path] = string(data)
			})
			return all
		}
		before := tree()
		for _, mode := range diskWriterModes {
			_, err := diskTryOpen(t, vfs.OS, path, mode, engine.AppendAfterSteps(0))
			require.ErrorIs(t, err, fs.ErrPermission, "%v: %s", mode, protected)
			require.Equal(t, before, tree(), "%v: %s", mode, protected)
		}
		require.NoError(t, os.Chmod(path, 0o755))
	}
}
