package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/variable/lattice"
)

func unitGaugeFile(t *testing.T, path string) {
	io := engine.DeclareIO("test")
	u, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(1, 1, 1, 1))
	require.NoError(t, err)
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	one := lattice.Link{{0: 1}, {1: 1}, {2: 1}}
	require.NoError(t, u.Put(w, []lattice.Gauge{{one, one, one, one}}))
	require.NoError(t, w.Close(t.Context()))
}

func TestReplacedOutputKeepsItsPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such permissions")
	}
	in := dataset(t, "T")
	t.Chdir(t.TempDir())
	unitGaugeFile(t, "in.nersc")
	runAll := func() {
		for _, args := range [][]string{{"export", in, "-o", "T.npy"}, {"convert", in, "out.bp"}, {"convert", "in.nersc", "out.ildg"}} {
			got := paso(t.Context(), args...)
			require.Equal(t, exitGood, got.status, got.stderr)
		}
	}
	runAll()
	modes := map[string]fs.FileMode{"T.npy": 0o600, "out.ildg": 0o440, "out.bp": 0o710, "out.bp/md.idx": 0o660, "out.bp/data.0": 0o600}
	for path, mode := range modes {
		require.NoError(t, os.Chmod(path, mode))
	}
	require.NoError(t, os.Remove("out.bp/mmd.0"))
	modes["out.bp/mmd.0"] = modes["out.bp/md.idx"] & modes["out.bp/data.0"]
	runAll()
	for path, mode := range modes {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), path)
	}
}

func TestBP5OntoAFileSaysWhatIsInTheWay(t *testing.T) {
	in := dataset(t, "T")
	bp3, err := os.ReadFile(testenv.Fixture("2.12.1/bp3_basic.bp"))
	require.NoError(t, err)
	for want, content := range map[string][]byte{"a BP3 file is there": bp3, "a file is there": []byte("notes")} {
		out := filepath.Join(t.TempDir(), "old.bp")
		require.NoError(t, os.WriteFile(out, content, 0o644))
		before := snapshot(t, filepath.Dir(out))
		assert.Contains(t, paso(t.Context(), "convert", "--overwrite", in, out).stderr, want)
		for _, mode := range []engine.Mode{engine.Write, engine.Replace} {
			_, err := engine.DeclareIO("test").Open(t.Context(), out, mode)
			assert.ErrorIs(t, err, engine.ErrInvalid)
			assert.ErrorContains(t, err, want)
		}
		assert.Equal(t, before, snapshot(t, filepath.Dir(out)))
	}
}
