package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func TestOnlyATerminalGetsEscapes(t *testing.T) {
	path := hostile(t)
	assert.Contains(t, succeeds(t, "-adS", path), "\"\x1bc\" + 2 spaces\n")
	for _, flags := range []string{"-lad", "-adS", "-adDf%c"} {
		var screen bytes.Buffer
		terminal := sink{bufio.NewWriter(&screen), true}
		o, err := parseOptions([]string{flags, path})
		require.NoError(t, err)
		require.NoError(t, list(t.Context(), o, &console{out: terminal, stdout: terminal}))
		require.NoError(t, terminal.Flush())
		assert.Contains(t, screen.String(), `\x1b[2J`)
		assert.False(t, strings.ContainsAny(screen.String(), "\x1b\a\x7f\u009b"), "%q", screen.String())
	}
}

func TestCutDataset(t *testing.T) {
	whole := succeeds(t, "-tlad", fixture("basic"))
	for _, name := range []string{"md.0", "data.0", "mmd.0"} {
		path := copyFixture(t, "basic")
		content, err := os.ReadFile(filepath.Join(path, name))
		require.NoError(t, err)
		// A data file may end in padding, which nothing needs.
		for size := len(bytes.TrimRight(content, "\x00")) - 1; size >= 0; size -= 13 {
			require.NoError(t, os.Truncate(filepath.Join(path, name), int64(size)))
			for _, flags := range []string{"-lad", "-ladD", "-tlad"} {
				got := bpls(t, flags, path)
				require.NotZero(t, got.status, "%s of %d bytes", name, size)
				require.Contains(t, got.stderr, path)
				if flags == "-tlad" && name != "mmd.0" && size > len(content)*9/10 {
					require.True(t, strings.HasPrefix(got.stdout, whole[:strings.Index(whole, "Step 2")]), got.stdout)
				}
			}
		}
	}
}

// running returns a writer that has finished two steps, and a function that writes one more.
func running(t *testing.T) (w *engine.Engine, step func()) {
	sim := engine.DeclareIO("sim")
	v, err := engine.DefineVariable[int32](sim, "v", engine.Shape(1))
	require.NoError(t, err)
	w, err = sim.Open(t.Context(), filepath.Join(t.TempDir(), "live.bp"), engine.Write)
	require.NoError(t, err)
	step = func() {
		require.NoError(t, w.BeginStep(t.Context()))
		require.NoError(t, v.Put(w, []int32{0x01020300 + int32(w.CurrentStep())}))
		require.NoError(t, w.EndStep(t.Context()))
	}
	step()
	step()
	return w, step
}

func TestChangedByteIsNotPrinted(t *testing.T) {
	w, step := running(t)
	step()
	require.NoError(t, w.Close(t.Context()))
	file := filepath.Join(w.Name(), "data.0")
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, bytes.Replace(content, []byte{1, 3, 2, 1}, []byte{9, 3, 2, 1}, 1), 0o666))

	got := bpls(t, "-tdyf%x", w.Name())
	const heading = "; int32_t  v     {1}\n"
	assert.Equal(t, "Step 0:\n"+heading+"1020300 \n\nStep 1:\n"+heading+"\nStep 2:\n"+heading+"1020302 \n\n", got.stdout)
	assert.Contains(t, got.stderr, `step 1, variable "v"`)
	assert.Equal(t, exitFailed, got.status)
}

func TestWaitsOnlyWhenAsked(t *testing.T) {
	w, step := running(t)
	const line = "  int32_t  v     {1}\n"
	assert.Equal(t, "  int32_t  v     2*{1}\n", succeeds(t, w.Name()))
	assert.Equal(t, "Step 0:\n"+line+"Step 1:\n"+line, succeeds(t, "-t", w.Name()))

	impatient := bpls(t, "-t", "--timeout", "0.01", w.Name())
	assert.Equal(t, result{"Step 0:\n" + line + "Step 1:\n" + line, "bpls: " + w.Name() + ": no further step came in 10ms\n", exitFailed}, impatient)

	from, to := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(t.Context(), []string{"-t", "--timeout", "-1", w.Name()}, to, io.Discard)
		assert.NoError(t, to.Close())
	}()
	_, err := io.ReadFull(from, make([]byte, len(impatient.stdout)))
	require.NoError(t, err)
	step()
	require.NoError(t, w.Close(t.Context()))
	rest, err := io.ReadAll(from)
	require.NoError(t, err)
	assert.Equal(t, "Step 2:\n"+line, string(rest))
	assert.Zero(t, <-status)
}

// The rows of this array straddle the pieces in which it is read.
func TestDumpInPieces(t *testing.T) {
	const size = slabBytes/8 + 1001
	path, sim := filepath.Join(t.TempDir(), "large.bp"), engine.DeclareIO("sim")
	v, err := engine.DefineVariable[int64](sim, "v", engine.Shape(1<<40))
	require.NoError(t, err)
	cells, want := make([]int64, size), make([]string, size)
	for i := range cells {
		cells[i], want[i] = int64(i), strconv.Itoa(i)
	}
	w, err := sim.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, v.Put(w, cells, engine.In(selection.All(size))))
	require.NoError(t, w.Close(t.Context()))

	lines := strings.Split(strings.TrimSpace(succeeds(t, "-dyn5", "-c", strconv.Itoa(size), path)), "\n")[2:]
	assert.Len(t, lines, (size+4)/5)
	assert.True(t, strings.TrimSpace(strings.Join(lines, " ")) == strings.Join(want, " "))
}
