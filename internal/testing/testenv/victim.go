package testenv

import (
	"io"
	"os"
	"os/exec"
	"testing"
)

// KeepUntilKilled lets a process that is yet to start wait in AwaitKill.
func KeepUntilKilled(t testing.TB, child *exec.Cmd) {
	t.Helper()
	if _, err := child.StdinPipe(); err != nil { // which Wait closes
		t.Fatal(err)
	}
}

// AwaitKill blocks a process that its test will kill. It returns only if the test is gone.
func AwaitKill() {
	_, _ = io.Copy(io.Discard, os.Stdin)
}
