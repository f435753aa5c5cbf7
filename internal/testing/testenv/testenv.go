// Package testenv finds what some tests need from outside the repository.
//
// A test whose need is not met is skipped with the reason. With PASO_NO_SKIP
// set, as it is in CI, the test fails instead.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Missing skips or fails the test for want of something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("PASO_NO_SKIP") != "" {
		t.Fatalf("needs %s, and PASO_NO_SKIP is set", what)
	}
	t.Skipf("needs %s", what)
}

// Root returns a path below the root of the repository.
func Root(path ...string) string {
	return filepath.Join(root, filepath.Join(path...))
}

// rootVariable passes the root on to the processes that a test starts, whatever their folder.
const rootVariable = "PASO_TEST_ROOT"

// root is found before any test can leave its package's folder.
var root = findRoot()

func findRoot() string {
	if inherited := os.Getenv(rootVariable); inherited != "" {
		return inherited
	}
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			_ = os.Setenv(rootVariable, folder) // which fails only for a bad name
			return folder
		}
	}
	return "."
}

// Shared returns a path in the folder of sample data beside the repository.
func Shared(t testing.TB, path ...string) string {
	t.Helper()
	full := Root("..", "shared", filepath.Join(path...))
	if _, err := os.Stat(full); err != nil {
		Missing(t, "the sample data at "+full)
	}
	return full
}

// Prefix returns the installation that an environment variable names.
func Prefix(t testing.TB, variable, what string) string {
	t.Helper()
	prefix := os.Getenv(variable)
	if prefix == "" {
		Missing(t, what+": set "+variable+" to its prefix")
	}
	return prefix
}

// ADIOS2 returns the prefix of stock ADIOS2 2.12, built with MPICH.
func ADIOS2(t testing.TB) string {
	t.Helper()
	return Prefix(t, "PASO_ADIOS2", "stock ADIOS2 2.12")
}

// ADIOS211 returns the prefix of stock ADIOS2 2.11, built with MPICH.
func ADIOS211(t testing.TB) string {
	t.Helper()
	return Prefix(t, "PASO_ADIOS2_211", "stock ADIOS2 2.11")
}

// PyArrow returns the path of a Python that has pyarrow and NumPy.
func PyArrow(t testing.TB) string {
	t.Helper()
	return filepath.Join(Prefix(t, "PASO_PYARROW", "Python with pyarrow and NumPy"), "bin", "python")
}

// OpenPMD returns the prefix of openPMD-api and its Python, built on stock ADIOS2 2.12 without MPI.
func OpenPMD(t testing.TB) string {
	t.Helper()
	return Prefix(t, "PASO_OPENPMD", "openPMD-api 0.17 with Python")
}

// Python returns the prefix of a Python with all that the Python package is built, tested and timed with.
func Python(t testing.TB) string {
	t.Helper()
	return Prefix(t, "PASO_PYTHON", "the Python that .ci/run installs, with pytest, xarray and ADIOS2")
}

// SeaweedFS returns the path of weed, which is an S3 server among other things.
func SeaweedFS(t testing.TB) string {
	t.Helper()
	return filepath.Join(Prefix(t, "PASO_SEAWEEDFS", "SeaweedFS"), "bin", "weed")
}

// Fixture returns the path of a file or dataset that stock ADIOS2 wrote and
// that the repository keeps, such as "2.12.1/bp5_basic.bp".
func Fixture(name string) string { return Root("internal", "testing", "testenv", "testdata", name) }

// CountsAllocations skips a test under the race detector.
func CountsAllocations(t testing.TB) {
	if Race {
		t.Skip("the race detector allocates by itself, and empties pools")
	}
}
