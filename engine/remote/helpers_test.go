package remote_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
)

var (
	fixtures     = testenv.Fixture("2.12.1")
	fixtureNames = []string{
		"bp3_basic.bp", "bp3_agg2.bp", "bp4_basic.bp", "bp4_agg4.bp", "bp4_append.bp",
		"bp5_basic.bp", "bp5_agg4.bp", "bp5_attrs.bp", "bp5_bzip2.bp", "bp5_empty.bp",
	}
	latticeNames = []string{"milc_4x4x4x4.ildg", "milc_4x4x4x4.milc", "milc_4x4x4x4.nersc", "qio_8x4x4x4_three_fields.scidac"}

	basic = filepath.Join(fixtures, "bp5_basic.bp")
)

// requireSame reads a dataset from a path and from a URL, in both modes.
func requireSame(t *testing.T, path, url string) {
	t.Helper()
	for _, mode := range []engine.Mode{engine.Read, engine.ReadRandomAccess} {
		want, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, mode)
		require.NoError(t, err)
		got, err := play.Read(t.Context(), engine.DeclareIO("reader"), url, mode)
		require.NoError(t, err, url)
		require.NoError(t, want.Diff(got), url)
	}
}

// requireAllSame does so for some datasets in a folder.
func requireAllSame(t *testing.T, folder string, names []string, url string) {
	t.Helper()
	for _, name := range names {
		requireSame(t, filepath.Join(folder, name), url+"/"+name)
	}
}

// requireFailure returns the message with which a read has failed.
func requireFailure(t *testing.T, url string, kind error, text string) string {
	t.Helper()
	_, err := play.Read(t.Context(), engine.DeclareIO("reader"), url, engine.ReadRandomAccess)
	require.ErrorContains(t, err, text)
	if kind != nil {
		require.ErrorIs(t, err, kind)
	}
	return err.Error()
}

// copyOfBasic returns a folder that has that dataset under a name.
func copyOfBasic(t *testing.T, name string) string {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(folder, name), os.DirFS(basic)))
	return folder
}

// runSteps steps of runCells cells are more than a reader fetches ahead.
const (
	runSteps = 4
	runCells = 1 << 20
)

// writeRun writes a dataset whose array "u" has one value throughout.
func writeRun(t *testing.T, path string, value float64) {
	io := engine.DeclareIO("sim")
	u, err := engine.DefineVariable[float64](io, "u", engine.Shape(runCells))
	require.NoError(t, err)
	w, err := io.Open(t.Context(), path, engine.Replace)
	require.NoError(t, err)
	cells := slices.Repeat([]float64{value}, runCells)
	for range runSteps {
		require.NoError(t, errors.Join(w.BeginStep(t.Context()), u.Put(w, cells), w.EndStep(t.Context())))
	}
	require.NoError(t, w.Close(t.Context()))
}

// requireRewound reads the first step of such a run, lets it be changed, and tries the last.
func requireRewound(t *testing.T, url string, change func()) {
	t.Helper()
	io := engine.DeclareIO("reader")
	r, err := io.Open(t.Context(), url, engine.ReadRandomAccess)
	require.NoError(t, err)
	u, err := engine.InquireVariable[float64](r, "u")
	require.NoError(t, err)
	_, err = u.Read(t.Context(), r, engine.AtStep(0))
	require.NoError(t, err)
	change()
	_, err = u.Read(t.Context(), r, engine.AtStep(runSteps-1))
	require.ErrorIs(t, err, engine.ErrRewound)
	require.NoError(t, r.Close(t.Context()))
}
