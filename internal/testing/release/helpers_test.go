package release

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

const module = "github.com/paso/paso"

// shell is where programs run, and what they get on top of this process's environment.
type shell struct {
	dir string
	env []string
}

func checkout(env ...string) shell { return shell{testenv.Root(), env} }

func (s shell) command(t *testing.T, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = s.dir
	command.Env = append(command.Environ(), s.env...)
	return command
}

// run returns the standard output of a program that must succeed.
func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := s.command(t, program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", command, out, &stderr)
	return string(out)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Root(path...))
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}
