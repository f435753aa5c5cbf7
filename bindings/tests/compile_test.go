package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// programsVariable names the folder of compiled programs, which a test that runs again in a network namespace shares.
const programsVariable = "PASO_TEST_PROGRAMS"

func TestMain(m *testing.M) {
	if os.Getenv(programsVariable) == "" {
		folder, err := os.MkdirTemp("", "paso-programs")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(folder)              //nolint:errcheck // a leftover does no harm
		_ = os.Setenv(programsVariable, folder) // which fails only for a bad name
	}
	m.Run()
}

var compiling sync.Mutex

// compile runs a compiler once for these arguments, and returns the path of its output.
// It runs in the folder of programs, so that Fortran's module files stay out of the repository.
func compile(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(compiler); err != nil {
		testenv.Missing(t, compiler)
	}
	compiling.Lock()
	defer compiling.Unlock()
	folder := os.Getenv(programsVariable)
	output := filepath.Join(folder, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, compiler, args))))
	if _, err := os.Stat(output); err == nil {
		return output
	}
	cmd := exec.CommandContext(t.Context(), compiler, append([]string{"-o", output}, args...)...)
	cmd.Dir = folder
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, said)
	return output
}

// sources returns the files below bindings/tests that match a pattern.
func sources(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(testenv.Root("bindings", "tests", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

// prefixFlags let a compiler, and then the loader, find the headers and libraries under a prefix.
func prefixFlags(prefix string) []string {
	lib := filepath.Join(prefix, "lib")
	return []string{"-isystem", filepath.Join(prefix, "include"), "-L" + lib, "-Wl,-rpath," + lib}
}

// stockFlags build a program against stock and its MPI. The libraries come after them.
func stockFlags(t *testing.T) []string {
	t.Helper()
	return append(prefixFlags(testenv.ADIOS2(t)), "-DADIOS2_USE_MPI")
}

// sanitizedFlags build a program against paso's headers and its sanitized libraries, with stock's MPI.
func sanitizedFlags(t *testing.T) []string {
	t.Helper()
	dropIn := filepath.Join(bindingtest.InstallSanitized(t), "lib", "paso", "adios2")
	flags := append(prefixFlags(dropIn), "-fsanitize=address,undefined")
	return append(flags, stockFlags(t)...)
}
