package bindingtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// Python is a virtual environment, which also has the packages of the installation that it is made from.
type Python struct {
	Prefix string
	Base   string
}

// NewPython returns an environment without paso.
func NewPython(t testing.TB, base string) Python {
	t.Helper()
	python := Python{Prefix: t.TempDir(), Base: base}
	Output(t, exec.Command(filepath.Join(base, "bin", "python"), "-m", "venv", "--system-site-packages", "--without-pip", python.Prefix))
	return python
}

// PythonWithPaso returns an environment that has the wheel installed.
func PythonWithPaso(t testing.TB, base string) Python {
	t.Helper()
	python := NewPython(t, base)
	Output(t, python.Install(t, Wheel(t)))
	return python
}

// Program returns the path of one of the environment's commands.
func (p Python) Program(name string) string { return filepath.Join(p.Prefix, "bin", name) }

// Install returns the command that has pip install a package, with nothing from an index.
func (p Python) Install(t testing.TB, arguments ...string) *exec.Cmd {
	pip := []string{"-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir"}
	return exec.CommandContext(t.Context(), p.Program("python"), append(pip, arguments...)...)
}

// Wheel returns the path of the wheel.
func Wheel(t testing.TB) string {
	t.Helper()
	return distribution(t, "*.whl")
}

// Sdist returns the path of the source distribution.
func Sdist(t testing.TB) string {
	t.Helper()
	return distribution(t, "*.tar.gz")
}

// distribution builds both from the checkout, unless that was done from the same sources.
func distribution(t testing.TB, pattern string) string {
	t.Helper()
	python := filepath.Join(testenv.Python(t), "bin", "python")
	Need(t, "cc")
	folder := filepath.Join(checkoutCache(t), "python")
	unlock := lock(t, folder+".lock")
	defer unlock()

	sources, err := sourceDigest()
	require.NoError(t, err)
	stamp := filepath.Join(folder, fmt.Sprintf("%x", sources))
	if _, err := os.Stat(stamp); err != nil {
		require.NoError(t, os.RemoveAll(folder))
		Output(t, exec.Command(python, "-m", "build", "--no-isolation", "--sdist", "--wheel", "--outdir", folder, testenv.Root("bindings", "python")))
		require.NoError(t, os.WriteFile(stamp, nil, 0o644))
	}
	found, err := filepath.Glob(filepath.Join(folder, pattern))
	require.NoError(t, err)
	require.Len(t, found, 1)
	return found[0]
}
