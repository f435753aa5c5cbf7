//go:build linux

package mpi_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/commtest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// runSuite has two ranks make every kind of call, and returns the output of the job.
// The ranks must have loaded a file whose path has wantLibrary in it.
func runSuite(t *testing.T, launcher mpitest.Launcher, wantLibrary string, beforeMPI func()) string {
	output, err := launcher.Launch(t, 2, func() error {
		beforeMPI()
		assert.True(t, mpi.Launched())
		return mpi.Run(t.Context(), func(ctx context.Context, comm transport.Comm) error {
			loaded, err := os.ReadFile("/proc/self/maps")
			assert.NoError(t, err)
			assert.True(t, strings.Contains(string(loaded), wantLibrary), "%s is not loaded", wantLibrary)
			assert.Equal(t, 2, comm.Size())
			return commtest.Run(ctx, t, comm)
		})
	})
	require.NoError(t, err, output)
	return output
}

func TestTheKinOfMPICHNeedNoSetting(t *testing.T) {
	for name, find := range map[string]func(testing.TB) mpitest.Launcher{"MVAPICH": mpitest.MVAPICH, "Intel": mpitest.IntelMPI} {
		t.Run(name, func(t *testing.T) {
			launcher := find(t)
			runSuite(t, launcher, filepath.Join(launcher.Prefix, "lib", "libmpi.so."), func() {})
		})
	}
}

func TestALauncherThatGivesAPort(t *testing.T) {
	launcher := mpitest.MPICH(t)
	launcher.Flags = []string{"-pmi-port"}
	runSuite(t, launcher, "libmpi.so.12", func() { assert.Empty(t, os.Getenv("PMI_RANK")) })
}

func TestCray(t *testing.T) {
	for name, c := range map[string]struct{ library, transport, gpuSupport, want string }{
		"Frontier":          {"libmpi_cray.so.12", "libmpi_gtl_hsa.so.0", "1", "starts with its"},
		"Perlmutter":        {"libmpi_gnu_123.so.12", "libmpi_gtl_cuda.so", "1", "starts with its"},
		"no GPU support":    {"libmpi_nvidia.so.12", "libmpi_gtl_cuda.so.0", "0", "starts without its"},
		"missing transport": {"libmpi_gnu.so.12", "libother.so", "1", "MPI runs without GPU support"},
	} {
		t.Run(name, func(t *testing.T) {
			mpich := mpitest.MPICH(t)
			root := mpitest.Dir(t)
			prefix := filepath.Join(root, "ofi", "gnu", "12.3")
			if !mpitest.IsRank() {
				require.NoError(t, os.MkdirAll(filepath.Join(prefix, "lib"), 0o777))
				require.NoError(t, os.MkdirAll(filepath.Join(root, "gtl", "lib"), 0o777))
				compile(t, mpich, "cray.c", filepath.Join(prefix, "lib", c.library), "-shared")
				compile(t, mpich, "cray.c", filepath.Join(root, "gtl", "lib", c.transport), "-shared", "-DTRANSPORT", "-Wl,--as-needed")
			}
			launcher := mpich.With("CRAY_MPICH_DIR="+prefix, "MPICH_GPU_SUPPORT_ENABLED="+c.gpuSupport)
			// Without this variable, Hydra looks like Cray's launchers.
			output := runSuite(t, launcher, c.library, func() { assert.NoError(t, os.Unsetenv("MPI_LOCALNRANKS")) })
			assert.Contains(t, output, c.want)
		})
	}
}

// A real launcher's library would be found beside it, so this job is a lone process with a launcher's variables.
func TestOtherNamesOnTheLoadersPath(t *testing.T) {
	const folderVariable = "STAND_IN_FOLDER"
	if os.Getenv(folderVariable) != "" {
		require.NoError(t, mpi.Run(t.Context(), transport.Barrier))
		return
	}
	mpich := mpitest.MPICH(t)
	for _, name := range []string{"libmpi_ibm.so.3", "libmpi_ibm.so", "libmpi.so"} {
		folder := t.TempDir()
		compile(t, mpich, "cray.c", filepath.Join(folder, name), "-shared")
		rank := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		rank.Env = append(cxx.Loopback(), folderVariable+"="+folder, "LD_LIBRARY_PATH="+folder, "PATH=", "JSM_NAMESPACE_RANK=0")
		output, err := rank.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), "the stand-in starts", name)
	}
}

func TestSrunWithoutPMINamesItsOption(t *testing.T) {
	output, err := mpitest.MPICH(t).Launch(t, 1, func() error {
		for _, variable := range []string{"PMI_RANK", "PMI_SIZE", "PMI_FD", "MPI_LOCALNRANKS", "MPI_LOCALRANKID"} {
			require.NoError(t, os.Unsetenv(variable))
		}
		t.Setenv("SLURM_PROCID", "0")
		t.Setenv("SLURM_STEP_NUM_TASKS", "4")
		_, err := mpi.Init()
		return err
	})
	assert.Error(t, err)
	assert.Contains(t, output, "Give srun --mpi=pmi2")
}
