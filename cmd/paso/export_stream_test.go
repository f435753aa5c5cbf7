package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
)

const watcher = `
try:
    for batch in pa.ipc.open_stream(sys.stdin.buffer):
        print(batch["step"].to_pylist(), batch["u"].to_numpy_ndarray()[:, :2].tolist(), flush=True)
    print("end")
except (OSError, pa.ArrowInvalid):
    print("broken")
`

// watched pipes an export to pyarrow, and returns a function that gives the watcher's next line.
func watched(ctx context.Context, t *testing.T, args ...string) (line func() string, done <-chan result) {
	python := exec.CommandContext(t.Context(), testenv.PyArrow(t), "-c", pyarrowImports+watcher)
	stdin, err := python.StdinPipe()
	require.NoError(t, err)
	stdout, err := python.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, python.Start())
	t.Cleanup(func() { _ = python.Wait() }) // the test's end may kill it
	ended := make(chan result, 1)
	go func() {
		var stderr strings.Builder
		status := run(ctx, append([]string{"export", "-o", "-"}, args...), stdin, &stderr)
		assert.NoError(t, stdin.Close())
		ended <- result{status: status, stderr: stderr.String()}
	}()
	lines := bufio.NewScanner(stdout)
	return func() string { lines.Scan(); return lines.Text() }, ended
}

func TestExportSendsEachLiveStepAtOnce(t *testing.T) {
	for _, c := range []struct {
		ending, last, stderr string
		status               int
	}{
		{"close", "end", "", exitGood},
		{"interrupt", "broken", "interrupted", exitInterrupted},
		{"new variable", "broken", `variable "late" first appears in step 2`, exitUnusable},
		{"new shape", "broken", `variable "u" changes its shape from [2] to [3] in step 2`, exitUnusable},
	} {
		t.Run(c.ending, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			live := filepath.Join(t.TempDir(), "live")
			line, done := watched(ctx, t, "--engine=SST", live)
			io := engine.DeclareIO("test", engine.NetworkInterface("127.0.0.1"))
			require.NoError(t, io.SetEngine("SST"))
			w, err := io.Open(t.Context(), live, engine.Write)
			require.NoError(t, err)
			s := stepWriter{t, io, w}
			for n, want := range []string{"[0] [[0.0, 1.0]]", "[1] [[1.0, 2.0]]"} {
				s.step(func() { putCells(s, "u", counting(n, 2), engine.Shape(2)) })
				require.Equal(t, want, line())
			}
			switch c.ending {
			case "close":
				require.NoError(t, w.Close(t.Context()))
			case "interrupt":
				interrupt()
			case "new variable":
				s.step(func() { putCells(s, "late", []int8{1}) })
			case "new shape":
				s.step(func() { putCells(s, "u", counting(0, 3), engine.Shape(3)) })
			}
			got := <-done
			assert.Equal(t, c.last, line())
			assert.Equal(t, c.status, got.status)
			assert.Contains(t, got.stderr, c.stderr)
			assert.NoError(t, w.Close(t.Context()))
		})
	}
}

func TestExportOfDamageIsNoCleanEnd(t *testing.T) {
	in := dataset(t, "u")
	line, done := watched(t.Context(), t, in, "--steps=1:")
	assert.Equal(t, []string{"[1, 2] [[60, 117], [60, 117]]", "end"}, []string{line(), line()})
	assert.Equal(t, result{}, <-done)

	flip(t, in, "u", 2)
	line, done = watched(t.Context(), t, in)
	assert.Equal(t, "broken", line())
	assert.Equal(t, exitDamaged, (<-done).status)
	assert.Equal(t, exitDamaged, paso(t.Context(), "export", in, "-o", in+".npy").status)
	assert.NoFileExists(t, in+".npy")
}

func TestExportToAClosedPipeEndsQuietly(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Missing(t, "pipes that report EPIPE")
	}
	large := writtenSteps(t, 2, func(s stepWriter, n int) { putCells(s, "u", counting(n, 1<<18), engine.Shape(1<<18)) })
	for _, in := range []string{dataset(t, "u"), large} {
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		var stderr strings.Builder
		assert.Equal(t, exitGood, run(t.Context(), []string{"export", in, "-o", "-"}, writer, &stderr))
		assert.Empty(t, stderr.String())
		require.NoError(t, writer.Close())
	}
}
