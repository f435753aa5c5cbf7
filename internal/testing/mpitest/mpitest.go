// Package mpitest runs tests under real MPI launchers, on loopback.
//
//	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
//		dir := mpitest.Dir(t)
//		launcher.Run(t, 3, func(ctx context.Context, comm transport.Comm) error { ... })
//		// Only the test's own process gets here, and may look at what is in dir.
//	})
package mpitest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// Patience is how long a job may take before it counts as hung.
const Patience = 2 * time.Minute

// What a rank is told by the test that started it.
const (
	testVariable = "PASO_MPITEST_NAME"
	dirVariable  = "PASO_MPITEST_DIR"
)

// Launcher is the mpirun of one installation.
type Launcher struct {
	Prefix string
	// Env has settings to add to the environment of a job.
	Env []string
	// Flags has more options for mpirun.
	Flags []string
	// wrapper is a command to run mpirun under.
	wrapper []string
}

// MPICH returns the launcher that comes with stock ADIOS2.
func MPICH(t testing.TB) Launcher {
	t.Helper()
	return Launcher{Prefix: testenv.ADIOS2(t)}
}

// OpenMPI returns the launcher of Open MPI. That refuses loopback where there
// is another interface, so each job has a network namespace with no other, and
// its ranks cannot reach the test's own sockets.
func OpenMPI(t testing.TB) Launcher {
	t.Helper()
	prefix := testenv.Prefix(t, "PASO_OPENMPI", "Open MPI 5")
	return Launcher{Prefix: prefix, wrapper: ownNetwork(t), Env: []string{
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,sm",
		"PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"PRTE_MCA_hwloc_default_binding_policy=none", // or jobs side by side would all take the first cores
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
	}}
}

// MVAPICH returns the launcher of MVAPICH, with a network namespace as for Open MPI.
func MVAPICH(t testing.TB) Launcher {
	t.Helper()
	prefix := testenv.Prefix(t, "PASO_MVAPICH", "MVAPICH 4.1")
	return Launcher{Prefix: prefix, wrapper: ownNetwork(t)}
}

// IntelMPI returns the launcher of Intel MPI, with a network namespace as for Open MPI.
func IntelMPI(t testing.TB) Launcher {
	t.Helper()
	prefix := testenv.Prefix(t, "PASO_INTEL_MPI", "Intel MPI")
	return Launcher{Prefix: prefix, wrapper: ownNetwork(t), Env: []string{
		"I_MPI_FABRICS=shm", "I_MPI_HYDRA_BOOTSTRAP=fork", "PATH=" + filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH"),
	}}
}

// ownNetwork returns a command that runs another where there is only loopback.
func ownNetwork(t testing.TB) []string {
	t.Helper()
	unshare := "-n"
	if os.Getuid() != 0 {
		unshare = "-rn"
	}
	wrapper := []string{"unshare", unshare, "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if output, err := exec.Command(wrapper[0], append(wrapper[1:], "true")...).CombinedOutput(); err != nil {
		testenv.Missing(t, fmt.Sprintf("a network namespace for MPI (%v: %s)", err, output))
	}
	return wrapper
}

// Each runs a subtest for MPICH and one for Open MPI.
func Each(t *testing.T, test func(t *testing.T, launcher Launcher)) {
	t.Run("MPICH", func(t *testing.T) { test(t, MPICH(t)) })
	t.Run("OpenMPI", func(t *testing.T) { test(t, OpenMPI(t)) })
}

// With returns the launcher with more settings of the form NAME=value.
func (l Launcher) With(env ...string) Launcher {
	l.Env = slices.Concat(l.Env, env)
	return l
}

// Command returns the command that runs a program on n ranks. The job is
// interrupted when the test ends, or after Patience.
func (l Launcher) Command(t testing.TB, n int, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	words := slices.Concat(l.wrapper, []string{filepath.Join(l.Prefix, "bin", "mpirun")}, l.Flags, []string{"-n", strconv.Itoa(n), program}, args)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = append(cxx.Loopback(), l.Env...)
	// An interrupted mpirun ends its ranks, which a killed one cannot.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 5 * time.Second
	return command
}

// IsRank reports whether this process is a rank that Run or Launch started.
func IsRank() bool { return os.Getenv(testVariable) != "" }

var dirs, launched sync.Map // by *testing.T

// Dir returns a temporary folder that the test shares with the ranks that it
// starts. Give it the t that Run gets.
func Dir(t *testing.T) string {
	if IsRank() {
		return os.Getenv(dirVariable)
	}
	dir, known := dirs.Load(t)
	if !known {
		dir = t.TempDir()
		dirs.Store(t, dir)
	}
	return dir.(string)
}

// Run calls rank on n MPI ranks, and fails the test if any returns an error or
// fails an assertion on t.
//
// Each rank is a new process that runs the test again up to this call, and no
// further. So a test or subtest has one Run, and what must happen only once
// before it belongs under !IsRank().
func (l Launcher) Run(t *testing.T, n int, rank func(ctx context.Context, comm transport.Comm) error) {
	t.Helper()
	output, err := l.Launch(t, n, func() error { return mpi.Run(t.Context(), rank) })
	require.NoError(t, err, "%s", output)
}

// Launch is Run for ranks that start MPI themselves or are meant to fail. It
// returns what the job printed, and the launcher's verdict.
func (l Launcher) Launch(t *testing.T, n int, main func() error) (string, error) {
	t.Helper()
	if IsRank() {
		be(t, main)
	}
	_, again := launched.LoadOrStore(t, true)
	require.False(t, again, "a second job needs a subtest of its own")
	program, err := os.Executable()
	require.NoError(t, err)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	command := l.With(testVariable+"="+t.Name(), dirVariable+"="+Dir(t)).Command(t, n, program, "-test.v", "-test.run="+pattern)
	output, err := command.CombinedOutput()
	if done := strings.Count(string(output), finished); err == nil && done != n {
		err = fmt.Errorf("%d of %d ranks got to the end", done, n)
	}
	return string(output), err
}

const finished = "mpitest: the rank has finished"

// be is the rest of a rank's life.
func be(t *testing.T, main func() error) {
	require.Equal(t, os.Getenv(testVariable), t.Name(), "a test that starts a job cannot have subtests that do")
	result := make(chan error, 1)
	go func() {
		// An assertion that ends the goroutine, or a panic, leaves no result.
		defer close(result)
		defer func() {
			if value := recover(); value != nil {
				fmt.Fprintf(os.Stderr, "panic: %v\n%s", value, debug.Stack())
			}
		}()
		result <- main()
	}()
	err, returned := <-result
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if err != nil || !returned || t.Failed() {
		os.Exit(1)
	}
	fmt.Println(finished)
	os.Exit(0)
}
