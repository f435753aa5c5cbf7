package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

var cxxScenarios = []struct {
	name string
	// datasets matches those that the scenario writes, unless it writes none.
	datasets []string
	needsMPI bool
}{
	{name: "types", datasets: everyDataset},
	{name: "untyped", datasets: everyDataset},
	{name: "structs", datasets: everyDataset},
	{name: "shapes", datasets: everyDataset},
	{name: "ghosts", datasets: everyDataset},
	{name: "orders", datasets: everyDataset},
	{name: "deferred", datasets: everyDataset},
	{name: "spans", datasets: everyDataset},
	{name: "appended", datasets: everyDataset},
	{name: "old-style", datasets: everyDataset},
	{name: "followed", datasets: everyDataset},
	{name: "fstream", datasets: everyDataset},
	{name: "attributes", datasets: everyDataset},
	{name: "operators", datasets: everyDataset},
	{name: "configured", datasets: everyDataset},
	{name: "mistakes", datasets: everyDataset},
	{name: "habits", datasets: []string{"loose.bp", "removed.bp", "copy.bp", "unclosed.bp"}},
	{name: "followers", datasets: everyDataset},
	{name: "uneven", datasets: []string{"uneven.nc"}},
	{name: "inquiries", datasets: everyDataset},
	{name: "growing", datasets: everyDataset},
	{name: "subsets", datasets: everyDataset, needsMPI: true},
	{name: "file-stream", datasets: everyDataset},
	{name: "inline"},
	{name: "null"},
	{name: "printing"},
}

var everyDataset = []string{"*.bp"}

// One test has all that needs the C++ program, which takes a while to compile.
// Stock's SST calls outside hosts, so it runs where there are none.
func TestCxxProgramsDoAsOnStock(t *testing.T) {
	bindingtest.MPICH(t)
	sanitized := bindingtest.Sanitized(t)
	testenv.OnLoopback(t, func(t *testing.T) {
		sources, err := filepath.Glob("cxx/*.cpp")
		require.NoError(t, err)
		// Stock's core has the functions that print its enums.
		program := bindingtest.Stock(t).Compile(t, sources[0], append(sources[1:], "-ladios2_core")...)
		theirs := asBuilt(t, program)
		switched := underPaso(t, program)
		rebuilt := asBuilt(t, sanitized.ADIOS2().Compile(t, sources[0], sources[1:]...))

		for name, ours := range map[string]runner{"switched": switched, "rebuilt": rebuilt} {
			for ranks := 1; ranks <= 2; ranks++ {
				t.Run(fmt.Sprintf("%s on %d", name, ranks), func(t *testing.T) {
					agreeOnCxxScenarios(t, theirs, ours, ranks)
				})
			}
		}
		t.Run("faults", func(t *testing.T) { checkCxxFaults(t, rebuilt) })
		t.Run("url", func(t *testing.T) { checkCxxURL(t, switched) })
		t.Run("layouts", func(t *testing.T) { checkCxxLayouts(t, rebuilt) })
	})
}

func agreeOnCxxScenarios(t *testing.T, theirs, ours runner, ranks int) {
	for _, scenario := range cxxScenarios {
		if scenario.needsMPI && ranks == 1 {
			continue
		}
		t.Run(scenario.name, func(t *testing.T) { agree(t, theirs, ours, scenario.name, ranks, scenario.datasets...) })
	}
	t.Run("stream", func(t *testing.T) {
		want := stream(t, theirs, theirs, ranks)
		assert.Equal(t, want, stream(t, ours, theirs, ranks), "from paso to stock")
		assert.Equal(t, want, stream(t, theirs, ours, ranks), "from stock to paso")
		assert.Equal(t, want, stream(t, ours, ours, ranks), "from paso to paso")
	})
}

// stream runs both ends of a stream, and returns what they print.
func stream(t *testing.T, writer, reader runner, ranks int) string {
	t.Helper()
	dir := t.TempDir()
	writing := writer.start(t, dir, ranks, "stream", "write")
	read := reader.run(t, dir, ranks, "stream", "read")
	return writing.finish(t) + read
}

func checkCxxFaults(t *testing.T, ours runner) {
	for scenario, calls := range map[string]int{"stale": 9, "null-pointers": 5} {
		t.Run(scenario, func(t *testing.T) {
			output := ours.run(t, t.TempDir(), 1, scenario, "write")
			assert.Equal(t, calls, strings.Count(output, ": exception: "), output)
		})
	}
	t.Run("lenient", func(t *testing.T) {
		dir := t.TempDir()
		ours.run(t, dir, 1, "lenient", "write")
		const structs = "0.5 -2 7 \n-4 -5 -6 \n"
		want := "steps 2 \n" +
			"[ 0 1 2 3 ] \n[ 1 2 ] \n" + structs +
			"[ 10 11 12 13 ] \n[ 21 22 ] \n" + structs +
			"other error 1 \nasking again throws runtime_error \n"
		assert.Equal(t, want, ours.run(t, dir, 1, "lenient", "read"))
	})
	t.Run("missing", func(t *testing.T) {
		output := ours.run(t, t.TempDir(), 1, "missing", "write")
		for _, feature := range []string{"HDF5", "DataMan", "SSC", "sz", "mgard"} {
			assert.Regexp(t, regexp.MustCompile(`(?im)^`+feature+`: exception: .*\b`+feature+`\b`), output)
		}
	})
	t.Run("damaged", func(t *testing.T) {
		dir := t.TempDir()
		ours.run(t, dir, 1, "damaged", "write")
		flipMiddleBit(t, filepath.Join(dir, "damaged.bp", "data.0"))
		output := ours.run(t, dir, 1, "damaged", "read")
		assert.Regexp(t, `^step 0: no exception \nstep 1: exception: .*step 1.*pressure.*\nstep 2: no exception \n$`, output)
	})
}

func checkCxxURL(t *testing.T, ours runner) {
	dir := t.TempDir()
	ours.run(t, dir, 1, "url", "write")
	url := strings.Replace(webtest.Serve(t, dir).URL, "://", "://me:SECRET@", 1) + "/damaged.bp?sig=SECRET"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "url"), []byte(url), 0o644))
	for ranks := 1; ranks <= 2; ranks++ {
		output := ours.run(t, dir, ranks, "url", "read")
		assert.Equal(t, 3*ranks, strings.Count(output, "was read"), output)
		assert.Regexp(t, `second Open: exception: .*is open already`, output)
		assert.Regexp(t, `Append: exception: .*site's own tool`, output)
		assert.NotContains(t, output, "SECRET")
	}
}

func checkCxxLayouts(t *testing.T, ours runner) {
	dir := t.TempDir()
	assert.Equal(t, "another layout throws invalid_argument \n", ours.run(t, dir, 1, "layouts", "write"))
	want := "shapes [ 3 2 ] [ 2 3 ] \nall [ 0 1 2 3 4 5 ] \nsecond row [ 1 3 5 ] \n"
	assert.Equal(t, want, ours.run(t, dir, 1, "layouts", "read"))
}

func flipMiddleBit(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)/2] ^= 1
	require.NoError(t, os.WriteFile(path, data, 0o644))
}
