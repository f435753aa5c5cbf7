package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// confinedVariable is set in a process that OnLoopback started.
const confinedVariable = "PASO_TEST_CONFINED"

// Confined reports whether this process runs under OnLoopback, and so cannot reach another host.
func Confined() bool {
	interfaces, err := net.Interfaces()
	leadsOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	return os.Getenv(confinedVariable) != "" && err == nil && !slices.ContainsFunc(interfaces, leadsOut)
}

// OnLoopback calls test in a network namespace that has only loopback. It starts
// a new process, which runs the test again up to this call.
func OnLoopback(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if os.Getenv(confinedVariable) != "" {
		test(t)
		return
	}
	runAgain(t, confinedVariable, "in its network namespace", func(words ...string) *exec.Cmd {
		return LoopbackCommand(t, words...)
	})
}

// LoopbackCommand returns a command that runs in a network namespace that has only loopback.
func LoopbackCommand(t *testing.T, words ...string) *exec.Cmd {
	t.Helper()
	unshare := "-n"
	if os.Getuid() != 0 {
		unshare = "-rn"
	}
	confine := func(command ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "unshare", append([]string{unshare, "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, command...)...)
	}
	if output, err := confine("true").CombinedOutput(); err != nil {
		Missing(t, fmt.Sprintf("a network namespace (%v: %s)", err, output))
	}
	command := confine(words...)
	command.Env = append(os.Environ(), confinedVariable+"=1")
	return command
}
