package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestDoctorTriesLocksAndLeavesNothingBehind(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a\x1b[2Jb")
	require.NoError(t, os.Mkdir(folder, 0o777))
	got := paso(t.Context(), "doctor", folder)
	require.Equal(t, exitGood, got.status, got.stderr)
	assert.Regexp(t, `(?s)MPI launcher: +none.*MPI library:.*GPU.*File system: +\w+, at /.*Locks: +yes.*Cores: +[1-9].*Drop-in: +not installed`, got.stdout)
	assert.NotContains(t, got.stdout, "unknown")
	assert.NotContains(t, got.stdout, "\x1b")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)

	assert.Contains(t, paso(t.Context(), "doctor", "/proc").stdout, "not known")
	assert.Equal(t, exitUnusable, paso(t.Context(), "doctor", filepath.Join(folder, "absent")).status)
}

func TestDoctorFindsTheLibraryThatSuitsTheLauncher(t *testing.T) {
	mpich := filepath.Join(testenv.ADIOS2(t), "lib")
	openMPI := filepath.Join(testenv.Prefix(t, "PASO_OPENMPI", "Open MPI 5"), "lib")
	t.Setenv("LD_LIBRARY_PATH", openMPI+":"+mpich)
	t.Setenv("PMI_PORT", "host:1")
	t.Setenv("PMI_ID", "3")
	assert.Regexp(t, `-pmi-port.*rank 3.*\nMPI library: +`+mpich+"/libmpi.so.12\n", paso(t.Context(), "doctor").stdout)

	t.Setenv("OMPI_COMM_WORLD_RANK", "0")
	assert.Contains(t, paso(t.Context(), "doctor", "--json").stdout, `{"subject":"MPI library","finding":"`+openMPI+`/libmpi.so.40"}`)

	// Away from its folder, it does not find the libraries that it needs.
	t.Setenv("LD_LIBRARY_PATH", "")
	contents, err := os.ReadFile(filepath.Join(openMPI, "libmpi.so.40"))
	require.NoError(t, err)
	moved := filepath.Join(t.TempDir(), "libmpi.so.40")
	require.NoError(t, os.WriteFile(moved, contents, 0o777))
	t.Setenv("PASO_MPI_LIBRARY", moved)
	assert.Contains(t, paso(t.Context(), "doctor").stdout, moved+", which will not load without lib")
}
