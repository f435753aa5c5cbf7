package tests

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
)

// A side is a way to run a program.
type side struct {
	mpirun string
	// wrapper comes before the program on the command line.
	wrapper []string
	env     []string
}

// asBuilt runs a program on the libraries that it was linked with.
func asBuilt(t *testing.T) side {
	t.Helper()
	return side{mpirun: filepath.Join(testenv.ADIOS2(t), "bin", "mpirun")}
}

// onStock is for programs that were built against stock.
func onStock(t *testing.T) side {
	t.Helper()
	return asBuilt(t)
}

// onPaso runs a program that was built against stock under "paso run".
func onPaso(t *testing.T) side {
	t.Helper()
	s := asBuilt(t)
	s.wrapper = []string{pasoCommand(t), "run", "--"}
	return s
}

// onSanitized is for programs that were built with sanitizedFlags.
func onSanitized(t *testing.T) side {
	t.Helper()
	s := asBuilt(t)
	// MPICH keeps memory to the end, and ADIOS2's interface has handles that nothing can free.
	s.env = []string{"ASAN_OPTIONS=detect_leaks=0", "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1"}
	return s
}

func pasoCommand(t *testing.T) string {
	t.Helper()
	return filepath.Join(bindingtest.Install(t), "bin", "paso")
}

// A process is a program that has started.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

// start starts a program in a folder. One rank runs without a launcher.
func (s side) start(t *testing.T, dir string, ranks int, program string, args ...string) *process {
	t.Helper()
	words := slices.Concat(s.wrapper, []string{program}, args)
	if ranks > 1 {
		words = slices.Concat([]string{s.mpirun, "-n", strconv.Itoa(ranks)}, words)
	}
	ctx, cancel := context.WithTimeout(t.Context(), stock.Patience)
	p := &process{cmd: exec.CommandContext(ctx, words[0], words[1:]...)}
	p.cmd.Dir = dir
	p.cmd.Env = append(cxx.Loopback(), s.env...)
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	// An interrupted mpirun ends its ranks, which a killed one cannot.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	p.cmd.WaitDelay = 5 * time.Second
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // finish has judged the outcome, or the test has failed before
	})
	require.NoError(t, p.cmd.Start())
	return p
}

// finish demands that the program succeeds, and returns what it printed.
func (p *process) finish(t *testing.T) string {
	t.Helper()
	err := p.cmd.Wait()
	require.NoError(t, err, "%s\n%s\n%s", p.cmd, &p.stdout, &p.stderr)
	return p.stdout.String()
}

// run demands that a program succeeds, and returns what it printed.
func (s side) run(t *testing.T, dir string, ranks int, program string, args ...string) string {
	t.Helper()
	return s.start(t, dir, ranks, program, args...).finish(t)
}
