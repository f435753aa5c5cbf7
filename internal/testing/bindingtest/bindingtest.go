// Package bindingtest builds the bindings for tests, and compiles programs against them or stock ADIOS2.
//
//	paso := bindingtest.MPICH(t)
//	program := bindingtest.Stock(t).Compile(t, "testdata/heat.cpp")
//	output := bindingtest.Output(t, paso.Run(t, program, "out.bp"))
//
// Builds are kept in the user's cache folder and shared by all the test processes of a
// checkout. A test that lacks cmake, a compiler or a peer is skipped.
package bindingtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
)

// Patience is how long a program may run. It turns a hang into a failure.
const Patience = 2 * time.Minute

const sanitizers = "address,undefined"

// Install is an installation of the bindings. Tests must not change what is in it.
type Install struct {
	Prefix string

	mpi       string // the prefix of its MPI, if it has one
	sanitized bool
}

// MPICH returns the bindings for the MPI of stock ADIOS2.
func MPICH(t testing.TB) Install {
	t.Helper()
	return install(t, "mpich", Install{mpi: testenv.ADIOS2(t)})
}

// OpenMPI returns the bindings for Open MPI.
func OpenMPI(t testing.TB) Install {
	t.Helper()
	return install(t, "openmpi", Install{mpi: testenv.Prefix(t, "PASO_OPENMPI", "Open MPI 5")})
}

// Serial returns the bindings without MPI.
func Serial(t testing.TB) Install {
	t.Helper()
	return install(t, "serial", Install{})
}

// Sanitized is MPICH under the address and undefined-behaviour sanitizers.
// Only programs from its own ADIOS2 and CompileLibpaso run on it.
func Sanitized(t testing.TB) Install {
	t.Helper()
	return install(t, "sanitized", Install{mpi: testenv.ADIOS2(t), sanitized: true})
}

// ExcuseMPICH is the environment entry that keeps the address sanitizer from reporting MPICH's own
// faults. It turns off the search for leaks.
func ExcuseMPICH() string {
	suppressions := testenv.Root("internal", "testing", "bindingtest", "testdata", "mpich.supp")
	return `ASAN_OPTIONS=detect_leaks=0:suppressions="` + suppressions + `"`
}

// Paso returns the path of the paso command.
func (i Install) Paso() string { return filepath.Join(i.Prefix, "bin", "paso") }

// Run returns the command that runs a program under paso run.
func (i Install) Run(t testing.TB, program string, args ...string) *exec.Cmd {
	return Command(t, i.Paso(), slices.Concat([]string{"run", "--", program}, args)...)
}

// Command returns a command that keeps MPICH on loopback, and is killed when the test ends or after Patience.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Env = cxx.Loopback()
	command.WaitDelay = 5 * time.Second
	return command
}

// Output runs a command that must succeed, and returns its standard output and error together.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
	return string(output)
}

// Need skips the test unless these programs are on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program)
		}
	}
}

// warningsAreErrors is true in CI. Elsewhere a newer compiler's warnings should not fail the tests.
func warningsAreErrors() bool { return os.Getenv("PASO_WERROR") != "" }
