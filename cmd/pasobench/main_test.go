package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// TestMain lets the comparisons start this test program as pasobench.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && slices.Contains([]string{"run", "bare", "stream", "latency"}, os.Args[1]) {
		main()
		return
	}
	os.Exit(m.Run())
}

func execute(args ...string) (string, error) {
	var out bytes.Buffer
	cmd := rootCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.Execute()
	return out.String(), err
}

func TestCheckIsTheSumOfWhatWasWritten(t *testing.T) {
	const steps = tinySteps * (tinySteps - 1) / 2
	for _, side := range []string{"run", "bare"} {
		path := filepath.Join(t.TempDir(), "tiny.bp")
		_, err := execute(side, "write-tiny", path)
		require.NoError(t, err)
		for name, want := range map[string]int{"read-tiny": 2 * steps, "read-series": steps, "read-last": tinySteps - 1} {
			out, err := execute(side, name, path)
			require.NoError(t, err)
			assert.Regexp(t, fmt.Sprintf(`^%s \d+\.\d{6} %d\n$`, name, want), out, side)
		}
		require.NoError(t, os.RemoveAll(path))
	}
}

func TestEachSideReadsTheOthersOutput(t *testing.T) {
	c, err := newComparison(t.Context(), testenv.ADIOS2(t), t.TempDir(), 1)
	require.NoError(t, err)
	w, err := findWorkload("read-many")
	require.NoError(t, err)
	require.NoError(t, c.crossCheck(t.Context(), w))
	r, err := c.measure(t.Context(), w, 1)
	require.NoError(t, err)
	for side := range sides {
		assert.InDelta(t, manySteps*field(manyLen)[manyLen-1], r.samples[side][0].check, 1e-8)
		assert.Greater(t, r.memory(side), w.arrays)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	for want, args := range map[string][]string{
		`no workload "read"`:        {"run", "read", path},
		"Key=Value":                 {"run", "write-many", path, "Threads"},
		"Nonsense":                  {"run", "write-many", path, "Nonsense=1"},
		path:                        {"run", "read-last", path},
		"--adios2":                  {"compare", "--adios2="},
		"3 ranks":                   {"compare", "--adios2=x", "--ranks=3"},
		"read-tiny is for one rank": {"compare", "--adios2=x", "--ranks=2", "read-tiny"},
		"--steps at least 2":        {"async", "--steps=1"},
		"--ranks, --steps":          {"ranks", "--ranks=4,0"},
		"at least 5":                {"compare", "--adios2=x", "--runs=4"},
	} {
		_, err := execute(args...)
		assert.ErrorContains(t, err, want)
	}
}

func TestTableHasMediansAndTheGeometricMean(t *testing.T) {
	const mib = 1 << 20
	var rows []row
	for i, name := range []string{"read-tiny", "read-many", "read-last"} {
		ratio := []float64{2, 8, 1000}[i]
		rows = append(rows, row{workload{name: name, arrays: 4 * mib}, [sides][]sample{
			{{seconds: 9 * ratio}, {seconds: 0}, {seconds: ratio, memory: 30 * mib}},
			{{seconds: 1, memory: 10 * mib}, {seconds: 1, memory: mib}},
			{{seconds: 0.25}, {seconds: 0.75}},
		}})
	}
	lines := strings.Split(table(rows, 3), "\n")
	assert.Equal(t, "| read-many | 8.0000 | 1.0000 | 8.0x | 0.5000 | 30 | 10 | 6 |", lines[3])
	assert.Equal(t, "Geometric mean of 2 ratios, leaving out read-last: **4.00x**.", lines[7])
}
