package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// The sampled cell shows where a rank puts its rows, and that it skips the ghosts as the peer does.
func TestTwoRanksWriteWhatThePeerWrites(t *testing.T) {
	c, err := newComparison(t.Context(), testenv.ADIOS2(t), t.TempDir(), 2)
	require.NoError(t, err)
	path := c.outputs[pasoSide]
	_, err = c.sample(t.Context(), pasoSide, workload{name: "write-ghost"}, path)
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(path, "data.1"))

	const last, side = 159 + ghostCells, edge + 2*ghostCells // the last cell of smallBox, in rank 1's array
	want := bulkSteps * field(slabLen(edge/2, ghostCells))[((last-edge/2)*side+last)*side+last]
	for _, reader := range []int{adios2Side, pasoSide} {
		s, err := c.sample(t.Context(), reader, workload{name: "read-box"}, path)
		require.NoError(t, err)
		assert.InDelta(t, want, s.check, 1e-8)
	}
}

// cells returns a column of a table's rows as numbers, by the first cell of the row.
func cells(t *testing.T, table, row string, column int) (numbers []float64) {
	t.Helper()
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "| "+row+" |") {
			n, err := strconv.ParseFloat(strings.TrimSpace(strings.Split(line, "|")[1+column]), 64)
			require.NoError(t, err, line)
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func TestCostOfEachWriterDoesNotGrowWithTheirNumber(t *testing.T) {
	const allocated, held, metadata = 5, 6, 7
	dir := t.TempDir()
	// The ranks of the second job share data files, and so hold their Puts.
	out, err := execute("ranks", "--ranks=32,320", "--steps=1", "--max-readers=3", "--dir", dir)
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 3, 1, 3}, cells(t, out, "read", 2))
	for _, column := range []int{allocated, held, metadata} {
		kib := cells(t, out, "write", column)
		require.Len(t, kib, 2)
		assert.Positive(t, kib[0], out)
		assert.Less(t, kib[1]/320, 3*kib[0]/32, out)
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAsyncTimesEachWayOfWriting(t *testing.T) {
	out, err := execute("async", "--mib=1", "--steps=2", "--gap=0", "--dir", t.TempDir())
	require.NoError(t, err)
	for _, row := range []string{"One memory copy", "AsyncWrite", "Plain write"} {
		assert.Len(t, cells(t, out, row, 1), 1, out)
	}
}
