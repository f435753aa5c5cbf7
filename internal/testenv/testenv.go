// Package testenv finds what some tests need from outside the repository.
//
// A test whose need is not met is skipped with the reason. With PASO_NO_SKIP
// set, as it is in CI, the test fails instead.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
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
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", filepath.Join(path...))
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

// Fixture returns the path of a file or dataset that stock ADIOS2 wrote and
// that the repository keeps, such as "2.12.1/bp5_basic.bp".
func Fixture(name string) string { return Root("internal", "testenv", "testdata", name) }
