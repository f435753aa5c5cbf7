package bindingtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// Sample returns the source of a program that writes three doubles from each rank to out.bp.
// The extension is c, cpp or F90. The Fortran one is serial.
func Sample(extension string) string {
	return testenv.Root("internal", "testing", "bindingtest", "testdata", "write."+extension)
}

// RequireWrites runs a command in a new folder, and demands that it leaves the out.bp of a Sample
// on that many ranks. That must have checksums, which shows that paso wrote it.
func (i Install) RequireWrites(t testing.TB, command *exec.Cmd, ranks int) {
	t.Helper()
	command.Dir = t.TempDir()
	Output(t, command)
	path := filepath.Join(command.Dir, "out.bp")
	want := fmt.Sprintf("%s: no damage found in 1 step, %d bytes of arrays\n", path, 3*8*ranks)
	require.Equal(t, want, Output(t, Command(t, i.Paso(), "verify", path)))
}
