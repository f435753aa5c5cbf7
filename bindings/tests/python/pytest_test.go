package python

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// testCase is what pytest reports of one test.
type testCase struct {
	Module  string `xml:"classname,attr"`
	Name    string `xml:"name,attr"`
	Skipped string `xml:"skipped"`
}

// pytest runs the suite on the installed wheel, from outside the checkout. ADIOS2's SST
// would call other hosts, so it runs in a network namespace.
func pytest(t *testing.T, base string) []testCase {
	python := bindingtest.PythonWithPaso(t, base)
	report := filepath.Join(t.TempDir(), "report.xml")
	command := testenv.LoopbackCommand(t, python.Program("python"), "-m", "pytest", "-q", "-p", "no:cacheprovider",
		"--basetemp", t.TempDir(), "--junitxml", report, testenv.Root("bindings", "python", "tests"))
	command.Dir = t.TempDir()
	path := []string{filepath.Join(python.Prefix, "bin"), filepath.Join(base, "bin"), os.Getenv("PATH")}
	command.Env = slices.Concat(cxx.Loopback(), command.Env, []string{"PYTHONPATH=", "PATH=" + strings.Join(path, ":")})
	bindingtest.Output(t, command)

	text, err := os.ReadFile(report)
	require.NoError(t, err)
	var results struct {
		Cases []testCase `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal(text, &results))
	require.NotEmpty(t, results.Cases)
	return results.Cases
}

func TestPytest(t *testing.T) {
	var skipped []string
	for _, test := range pytest(t, testenv.Python(t)) {
		name := test.Module + "." + test.Name
		if test.Skipped != "" && !strings.Contains(strings.ToLower(name), "gpu") {
			skipped = append(skipped, name+": "+test.Skipped)
		}
	}
	if len(skipped) > 0 {
		testenv.Missing(t, "more, for these:\n"+strings.Join(skipped, "\n"))
	}
}

// The next two have NumPy alone, so pytest skips the tests that need another package.

func TestPytestOnTheOldestPythonAndNumPy(t *testing.T) {
	pytest(t, testenv.Prefix(t, "PASO_PYTHON_OLDEST", "Python 3.10 with NumPy 1.22, pytest and hypothesis"))
}

func TestPytestOnTheNewestPython(t *testing.T) {
	pytest(t, testenv.Prefix(t, "PASO_PYTHON_NEWEST", "the newest Python with NumPy, pytest and hypothesis"))
}
