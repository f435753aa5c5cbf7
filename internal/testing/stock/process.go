package stock

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
)

// Patience is how long a judge may run. It turns a hang into a failure.
const Patience = 2 * time.Minute

// Process is a running judge. It pauses after Open and after each step, so a
// test decides exactly what has happened when. Its methods belong to the test's
// goroutine, and it is stopped when the test ends.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
	stderr bytes.Buffer
}

func start(t testing.TB, env, command []string) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	p := &Process{t: t, cmd: exec.CommandContext(ctx, command[0], command[1:]...)}
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // Finish has judged the outcome, or the test has no use for it
	})
	p.cmd.Env = append(cxx.Loopback(), env...)
	p.cmd.Stderr = &p.stderr
	// An interrupted mpirun ends its ranks, which a killed one cannot.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	p.cmd.WaitDelay = 5 * time.Second

	var err error
	p.input, err = p.cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := p.cmd.StdoutPipe()
	require.NoError(t, err)
	p.output = bufio.NewScanner(stdout)
	require.NoError(t, p.cmd.Start())
	return p
}

// Await returns when the judge has done what it was last set to: at first its
// Open, and after Resume one step.
func (p *Process) Await() {
	p.t.Helper()
	if !p.nextPause() {
		p.wait()
		require.FailNow(p.t, "stock ADIOS2 has no further step")
	}
}

// Resume sets the judge to its next step, and does not wait for it.
func (p *Process) Resume() {
	p.t.Helper()
	_, err := io.WriteString(p.input, "\n")
	require.NoError(p.t, err)
}

// Step is Resume and then Await.
func (p *Process) Step() {
	p.t.Helper()
	p.Resume()
	p.Await()
}

// Free lets the judge go on to its end without pausing, and does not wait for it.
func (p *Process) Free() {
	_ = p.input.Close() // a pipe has nothing to lose
}

func (p *Process) drain() {
	for p.Free(); p.nextPause(); {
	}
}

// Finish lets the judge take its remaining steps, close and exit.
func (p *Process) Finish() {
	p.t.Helper()
	p.drain()
	p.wait()
}

// Kill ends a judge of one rank as kill -9 does.
func (p *Process) Kill() {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Kill())
}

// Failure is Finish for a judge that must fail by itself. It returns its complaint.
func (p *Process) Failure() string {
	p.t.Helper()
	p.drain()
	require.Error(p.t, p.cmd.Wait(), "stock ADIOS2 succeeded")
	return p.stderr.String()
}

// nextPause reports whether the judge paused before its output ended.
func (p *Process) nextPause() bool {
	for p.output.Scan() {
		if p.output.Text() == "paused" {
			return true
		}
		p.t.Log("stock ADIOS2:", p.output.Text())
	}
	return false
}

func (p *Process) wait() {
	p.t.Helper()
	err := p.cmd.Wait()
	require.NoError(p.t, err, "%s\n%s", p.cmd, &p.stderr)
}
