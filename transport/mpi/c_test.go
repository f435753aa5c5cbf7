//go:build linux

package mpi_test

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/commtest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// compile builds a C file of testdata against the launcher's MPI.
func compile(t testing.TB, launcher mpitest.Launcher, source, output string, flags ...string) {
	lib := filepath.Join(launcher.Prefix, "lib")
	if strings.Contains(t.Name(), "Standard") {
		flags = append(flags, "-DMPI_ABI", "-lmpi_abi")
	} else {
		flags = append(flags, "-lmpi")
	}
	text, err := exec.Command("gcc", append([]string{
		"-O2", "-fPIC", filepath.Join("testdata", source), "-o", output,
		"-I" + filepath.Join(launcher.Prefix, "include"), "-L" + lib, "-Wl,-rpath," + lib,
	}, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", text)
}

func TestConstantsAreThoseOfTheHeaders(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		program := filepath.Join(t.TempDir(), "constants")
		compile(t, launcher, "constants.c", program, "-ldl")
		output, err := exec.Command(program).Output()
		require.NoError(t, err)
		exact, limits, _ := strings.Cut(string(output), "\n")
		assert.Equal(t, exact, mpi.Constants(path.Base(t.Name())))
		var status, text int
		_, err = fmt.Sscan(limits, &status, &text)
		require.NoError(t, err)
		assert.LessOrEqual(t, status, mpi.StatusBytes)
		assert.LessOrEqual(t, text, mpi.MaxErrorString)
	})
}

// asApplication runs test on three ranks, which have started MPI from C.
func asApplication(t *testing.T, launcher mpitest.Launcher, multiple uintptr, test func(call func(string) uintptr) error) {
	file := filepath.Join(mpitest.Dir(t), "application.so")
	if !mpitest.IsRank() {
		compile(t, launcher, "application.c", file, "-shared")
	}
	output, err := launcher.Launch(t, 3, func() error {
		application, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
		require.NoError(t, err)
		call := func(name string) uintptr {
			function, err := purego.Dlsym(application, name)
			require.NoError(t, err)
			result, _, _ := purego.SyscallN(function, multiple)
			return result
		}
		_, err = mpi.Adopt(call("null_handle"))
		assert.ErrorContains(t, err, "has not started MPI")

		call("start")
		require.NoError(t, test(call))
		require.NoError(t, mpi.Finalize())
		assert.Zero(t, int32(call("finish")))
		mpi.RunExitHandlers()
		return nil
	})
	require.NoError(t, err, output)
}

func TestAdopt(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		asApplication(t, launcher, 1, func(call func(string) uintptr) error {
			_, err := mpi.Adopt(call("null_handle"))
			assert.ErrorIs(t, err, errs.ErrInvalid)
			world, err := mpi.Init()
			require.NoError(t, err)
			byC, err := mpi.Adopt(call("c_handle"))
			require.NoError(t, err)
			byFortran, err := mpi.AdoptFortran(int32(call("fortran_handle")))
			require.NoError(t, err)

			// The application has rank 0 alone, and the others in reverse.
			want := [][]int{{0, 1}, {1, 2}, {0, 2}}[world.Rank()]
			for _, comm := range []transport.Comm{byC, byFortran} {
				assert.Equal(t, want, []int{comm.Rank(), comm.Size()})
			}
			// In a group of one, MPICH gives the suite's bad messages to the application's error handler.
			if byC.Size() > 1 {
				require.NoError(t, commtest.Run(t.Context(), t, byC))
			}
			return errors.Join(transport.Barrier(t.Context(), byFortran),
				byC.Close(), byFortran.Close(), world.Close())
		})
	})
}

func TestAdoptRefusesALowThreadLevel(t *testing.T) {
	eachABI(t, func(t *testing.T, launcher mpitest.Launcher) {
		asApplication(t, launcher, 0, func(call func(string) uintptr) error {
			_, err := mpi.Adopt(call("c_handle"))
			assert.ErrorIs(t, err, errors.ErrUnsupported)
			assert.ErrorContains(t, err, "MPI_THREAD_MULTIPLE")
			return nil
		})
	})
}
