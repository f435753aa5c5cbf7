package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// A runner is a program and the way to start it.
type runner struct {
	mpirun string
	words  []string
}

// asBuilt runs a program on the libraries that it was linked with, stock's or paso's.
func asBuilt(t *testing.T, program string) runner {
	t.Helper()
	return runner{
		mpirun: filepath.Join(testenv.ADIOS2(t), "bin", "mpirun"),
		words:  []string{program},
	}
}

// underPaso runs a program that was built against stock under "paso run".
func underPaso(t *testing.T, program string) runner {
	t.Helper()
	r := asBuilt(t, program)
	r.words = []string{bindingtest.MPICH(t).Paso(), "run", "--", program}
	return r
}

// A process is a program that has started.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

// start starts the program in a folder. One rank runs without a launcher.
func (r runner) start(t *testing.T, dir string, ranks int, args ...string) *process {
	t.Helper()
	words := slices.Concat(r.words, args)
	if ranks > 1 {
		words = slices.Concat([]string{r.mpirun, "-n", strconv.Itoa(ranks)}, words)
	}
	p := &process{cmd: bindingtest.Command(t, words[0], words[1:]...)}
	p.cmd.Dir = dir
	// MPICH keeps memory to the end, and ADIOS2's interface has handles that nothing can free.
	p.cmd.Env = append(p.cmd.Env, bindingtest.ExcuseMPICH())
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	// An interrupted mpirun ends its ranks, which a killed one cannot.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	t.Cleanup(func() {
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

// run demands that the program succeeds, and returns what it printed.
func (r runner) run(t *testing.T, dir string, ranks int, args ...string) string {
	t.Helper()
	return r.start(t, dir, ranks, args...).finish(t)
}
