package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const plainUserVariable = "PASO_TEST_AS_PLAIN_USER"

// AsPlainUser calls test without the rights of root, for whom nothing is write-protected.
// For root it starts a new process, which runs the test again up to this call.
func AsPlainUser(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	switch {
	case os.Geteuid() > 0:
		test(t)
	case os.Getenv(plainUserVariable) != "":
		if err := becomeNobody(); err != nil {
			Missing(t, "a plain user: "+err.Error())
		}
		test(t)
	default:
		runAgain(t, plainUserVariable, "as a plain user", func(words ...string) *exec.Cmd {
			return exec.CommandContext(t.Context(), words[0], words[1:]...)
		})
	}
}

// runAgain runs the test in a new process that has a variable set, and takes over its result.
func runAgain(t *testing.T, variable, where string, command func(words ...string) *exec.Cmd) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	// The child's time ends a little before this process's, so that its stacks are shown.
	var timeout time.Duration
	if deadline, ok := t.Deadline(); ok {
		timeout = time.Until(deadline) * 9 / 10
	}
	child := command(program, "-test.v", "-test.timeout="+timeout.String(), "-test.run="+pattern)
	child.Env = append(os.Environ(), variable+"=1")
	output, err := child.CombinedOutput()
	switch {
	case err != nil || !strings.Contains(string(output), ": "+t.Name()+" ("):
		t.Fatalf("%s: %v\n%s", where, err, output)
	case strings.Contains(string(output), "--- SKIP"):
		Missing(t, fmt.Sprintf("more %s:\n%s", where, output))
	}
}
