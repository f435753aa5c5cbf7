package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
)

// requireStatus runs a command that must fail so, and returns what it printed.
func requireStatus(t *testing.T, status int, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	exit, exited := errors.AsType[*exec.ExitError](err)
	require.True(t, exited, "%v\n%s", err, output)
	require.Equal(t, status, exit.ExitCode(), "%s", output)
	return string(output)
}

func TestTheProgramTakesOverTheProcess(t *testing.T) {
	paso := bindingtest.MPICH(t)
	command := paso.Run(t, "sh", "-c", `echo $$ "$@"; exit 7`, "sh", "--help", "a b")
	output := requireStatus(t, 7, command)
	assert.Equal(t, fmt.Sprintln(command.Process.Pid, "--help a b"), output)

	killed := paso.Run(t, "sh", "-c", "kill -USR1 $$")
	require.Error(t, killed.Run())
	assert.Equal(t, syscall.SIGUSR1, killed.ProcessState.Sys().(syscall.WaitStatus).Signal())
}

func TestTheProgramInheritsWhatTheShellSet(t *testing.T) {
	script := `trap '' INT HUP; ulimit -Sn 200; exec "$0" run sh -c 'kill -INT $$; kill -HUP $$; ulimit -Sn'`
	assert.Equal(t, "200\n", bindingtest.Output(t, bindingtest.Command(t, "sh", "-c", script, bindingtest.MPICH(t).Paso())))
}

func TestStatusesAreThoseOfAShell(t *testing.T) {
	paso := bindingtest.MPICH(t)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("text", []byte("exit 5"), 0o644))
	require.NoError(t, os.WriteFile("script", []byte("exit 5"), 0o755))
	require.NoError(t, os.WriteFile("garbage", make([]byte, 100), 0o755))

	assert.Equal(t, "paso: ./absent: no such file or directory\n", requireStatus(t, StatusNotFound, paso.Run(t, "./absent")))
	requireStatus(t, StatusNotFound, paso.Run(t, "absent-from-path"))
	assert.Equal(t, "paso: ./text: permission denied\n", requireStatus(t, StatusCannotRun, paso.Run(t, "./text")))
	requireStatus(t, StatusCannotRun, paso.Run(t, "./garbage"))
	requireStatus(t, StatusCannotRun, paso.Run(t, t.TempDir()))
	requireStatus(t, 5, paso.Run(t, "./script"))
	assert.Contains(t, requireStatus(t, 2, bindingtest.Command(t, paso.Paso(), "run", "--")), "usage")
}

func TestPasoWithoutItsLibrariesSaysHowToBuildThem(t *testing.T) {
	err := Exec([]string{"false"})
	notStarted, ok := errors.AsType[*Error](err)
	require.True(t, ok)
	assert.Equal(t, StatusCannotRun, notStarted.Status)
	assert.ErrorContains(t, err, "cmake -S bindings")
}

func TestALinkToPasoFindsTheLibraries(t *testing.T) {
	link := filepath.Join(t.TempDir(), "paso")
	require.NoError(t, os.Symlink(bindingtest.MPICH(t).Paso(), link))
	bindingtest.Output(t, bindingtest.Command(t, link, "run", "--", link, "run", "--", "true"))
}

func TestOtherProgramsAreLeftAlone(t *testing.T) {
	paso := bindingtest.MPICH(t)
	library := filepath.Join(t.TempDir(), "libstorage.so")
	bindingtest.Output(t, exec.Command("gcc", "-shared", "-fPIC", "testdata/thread_storage.c", "-o", library))
	command := paso.Run(t, "cat", "/proc/self/maps")
	command.Env = append(command.Env, "LD_PRELOAD="+library)
	loaded := bindingtest.Output(t, command)
	assert.Contains(t, loaded, library)
	assert.NotRegexp(t, `libadios2|libstdc|libmpi|libpaso[.-]`, loaded)
}
