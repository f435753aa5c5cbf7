package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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
		"--runs must":               {"compare", "--adios2=x", "--runs=0"},
		"write-bulk writes":         {"compare", "--adios2=x", "--cold", "write-bulk"},
		"--count is not":            {"compare", "--adios2=x", "--count=3", "read-tiny"},
		"with these flags":          {"compare", "--adios2=x", "--bp4", "blocks"},
		`Count is "0"`:              {"run", "write-blocks", path, "Count=0"},
		"no bare side":              {"bare", "read-blocks", path},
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
		rows = append(rows, row{workload{name: name, group: fileGroup, arrays: 4 * mib}, [sides][]sample{
			{{seconds: 9 * ratio}, {seconds: 0}, {seconds: ratio, memory: 30 * mib}},
			{{seconds: 1, memory: 10 * mib}, {seconds: 1, memory: mib}},
			{{seconds: 0.25}, {seconds: 0.75}},
		}})
	}
	rows = append(rows, row{workload{name: "read-blocks", group: blockGroup}, rows[0].samples})
	text := tables(rows, compareOptions{runs: 3})
	assert.Contains(t, text, "| read-many | 8.0000 | 1.0000 | 8.0x | 0.5000 | 2.00 | 30 | 10 | 6 |\n")
	assert.Contains(t, text, "Geometric mean of 2 ratios, leaving out read-last: **4.00x**. paso takes **2.00** times")
	assert.Contains(t, text, "| read-blocks | 2.0000 | 1.0000 | 2.00x | 30 | 10 |\n\nGeometric mean of 1 ratios: **2.00x**.")
}

// The comparison fails unless both libraries get the same sums, from each other's output too.
func TestBothSidesAgreeOnBlocksAndAttributes(t *testing.T) {
	out, err := execute("compare", "--adios2", testenv.ADIOS2(t), "--dir", t.TempDir(), "--runs=1", "--count=3", "blocks", "others")
	require.NoError(t, err)
	for _, w := range workloads {
		if w.group == blockGroup || w.group == otherGroup {
			assert.Len(t, cells(t, out, w.name, 2), 1, out)
		}
	}
}

func TestColdComparisonLeavesOutTheWriters(t *testing.T) {
	o := compareOptions{prefix: "x", runs: 1, ranks: 1, cold: true}
	chosen, err := o.choose([]string{"blocks"})
	require.NoError(t, err)
	assert.Len(t, chosen, 5)
	assert.False(t, slices.ContainsFunc(chosen, workload.writes))
}

func TestAnyNumberOfGoroutinesReadsTheSameCells(t *testing.T) {
	path := filepath.Join(t.TempDir(), "blocks.bp")
	_, err := execute("run", "write-blocks", path, "Count=1")
	require.NoError(t, err)
	cube := field(blockLen)
	cube[1] = 0 // the step
	for _, name := range []string{"read-goroutines-1", "read-goroutines"} {
		out, err := execute("run", name, path)
		require.NoError(t, err)
		var seconds, check float64
		_, err = fmt.Sscanf(out, name+" %g %g", &seconds, &check)
		require.NoError(t, err)
		assert.InEpsilon(t, goroutineGets*sumEvery(1, cube), check, 1e-9)
	}
}
