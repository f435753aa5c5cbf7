package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history/play"
)

func TestOtherFormatsAreNamed(t *testing.T) {
	const hdf5 = "\x89HDF\r\n\x1a\n"
	for _, c := range []struct{ file, content, words string }{
		{"", hdf5, "an HDF5 file"},
		{"", strings.Repeat(" ", 2048) + hdf5, "an HDF5 file"},
		{"", hdf5 + "..._NCProperties", "a NetCDF-4 file"},
		{"", "CDF\x01", "a NetCDF file (classic)"},
		{"", "CDF\x05", "a NetCDF file"},
		{"", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
		{".zgroup", "{}", "a Zarr store (version 2)"},
		{".zarray", "{}", "a Zarr store (version 2)"},
		{"zarr.json", "{}", "a Zarr store (version 3)"},
	} {
		path := apiPath(t)
		file := filepath.Join(path, c.file)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(c.content), 0o644))
		io := engine.DeclareIO("reader")
		apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.Read)), errors.ErrUnsupported, c.words)
		apiRefused(t, apiSecond(io.Verify(t.Context(), path)), errors.ErrUnsupported, c.words)
	}
}

func TestAnAbsentFileIsCalledMissing(t *testing.T) {
	for _, c := range []struct{ fixture, file string }{
		{"bp5_basic", "/data.0"}, {"bp5_basic", "/md.0"}, {"bp5_basic", "/mmd.0"},
		{"bp4_basic", "/data.0"}, {"bp4_basic", "/md.0"}, {"bp3_basic", ".dir/bp3_basic.bp.0"},
	} {
		path := olderCopy(t, c.fixture)
		require.NoError(t, os.Remove(path+c.file))
		_, err := play.Read(t.Context(), engine.DeclareIO("reader"), path, engine.Read)
		apiRefused(t, err, engine.ErrDamaged, filepath.Base(c.file), "the file is missing")
	}
}
