package python

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

const firstScript = `
import numpy, paso
with paso.open("run.bp", "w") as run:
    with run.step() as step:
        step["T"] = numpy.arange(6.0).reshape(2, 3)
with paso.open("run.bp") as run:
    print(run["T"][-1, 1, ::2])
`

// assertWorks uses the package and both commands in a folder of their own, with neither Go nor a compiler at hand.
func assertWorks(t *testing.T, python bindingtest.Python) {
	t.Helper()
	folder := t.TempDir()
	run := func(program string, arguments ...string) string {
		command := bindingtest.Command(t, python.Program(program), arguments...)
		command.Dir = folder
		command.Env = []string{}
		return bindingtest.Output(t, command)
	}
	assert.Equal(t, "[3. 5.]\n", run("python", "-c", firstScript))
	assert.Contains(t, run("bpls", "-l", "run.bp"), "{2, 3} = 0 / 5")
	assert.Contains(t, run("paso", "verify", "run.bp"), "no damage found")
}

// newRepository commits the files of the checkout to a new repository, in a folder with a space in its name.
func newRepository(t *testing.T) string {
	t.Helper()
	list := exec.Command("git", "ls-files", "-z", "--deduplicate", "--cached", "--others", "--exclude-standard")
	list.Dir = testenv.Root()
	listed, err := list.Output()
	if err != nil || len(listed) == 0 {
		testenv.Missing(t, "git, and a checkout of paso")
	}
	repository := filepath.Join(t.TempDir(), "my paso")
	for name := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		text, err := os.ReadFile(testenv.Root(name))
		if os.IsNotExist(err) || strings.Contains(name, "/testdata/") {
			continue
		}
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Join(repository, filepath.Dir(name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(repository, name), text, 0o666))
	}
	commit := exec.Command("sh", "-ec", "git init -q; git add -A; git -c user.name=test -c user.email=test commit -q --no-gpg-sign -m test")
	commit.Dir = repository
	bindingtest.Output(t, commit)
	return repository
}

func TestInstallFromAWheelNeedsNoTools(t *testing.T) {
	python := bindingtest.NewPython(t, testenv.Python(t))
	install := python.Install(t, bindingtest.Wheel(t))
	install.Env = []string{"PATH=" + t.TempDir()}
	bindingtest.Output(t, install)
	assertWorks(t, python)
}

func TestInstallFromAnSdist(t *testing.T) {
	python := bindingtest.NewPython(t, testenv.Python(t))
	bindingtest.Output(t, python.Install(t, bindingtest.Sdist(t)))
	assertWorks(t, python)
}

func TestInstallFromAGitURL(t *testing.T) {
	python := bindingtest.NewPython(t, testenv.Python(t))
	bindingtest.Need(t, "cc")
	url := "git+file://" + strings.ReplaceAll(newRepository(t), " ", "%20") + "#subdirectory=bindings/python"
	bindingtest.Output(t, python.Install(t, url))
	assertWorks(t, python)
}

func TestEditableInstall(t *testing.T) {
	python := bindingtest.NewPython(t, testenv.Python(t))
	bindingtest.Need(t, "cc")
	project := filepath.Join(newRepository(t), "bindings", "python")
	bindingtest.Output(t, python.Install(t, "--editable", project))
	assertWorks(t, python)

	require.NoError(t, os.WriteFile(filepath.Join(project, "src", "paso", "added.py"), []byte("print('edited')"), 0o666))
	assert.Equal(t, "edited\n", bindingtest.Output(t, bindingtest.Command(t, python.Program("python"), "-c", "import paso.added")))
}

func TestBuildSaysWhichToolIsMissing(t *testing.T) {
	python := bindingtest.NewPython(t, testenv.Python(t))
	for setting, want := range map[string]string{
		"PATH=" + t.TempDir(): "`go` is not on PATH. paso is written in Go. Install Go",
		"CC=no-such-compiler": "`no-such-compiler` is not on PATH. Install a C compiler",
	} {
		install := python.Install(t, testenv.Root("bindings", "python"))
		install.Env = append(os.Environ(), setting)
		output, err := install.CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), want)
		assert.NotContains(t, string(output), "Traceback")
	}
}
