package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/adios1"
	"github.com/paso/paso/internal/testing/testenv"
)

func assertAsStock(t *testing.T, args ...string) {
	want, status := stock(t, args...)
	require.Zero(t, status, args)
	assert.Equal(t, want, succeeds(t, args...), args)
}

func TestADIOS1AgainstStock(t *testing.T) {
	for _, name := range []string{"gkeyll_adios1_frame.bp", "gkeyll_adios1_small.bp"} {
		path := testenv.Shared(t, "data", "others", name)
		assertAsStock(t, "-la", "-d", path)
		assertAsStock(t, "-lD", path)
		assertAsStock(t, "-V", path)
	}
}

func TestADIOS1Listing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	require.NoError(t, os.WriteFile(path, adios1.Sample(false), 0o644))
	assert.Equal(t, `  double         //time    2*scalar = 1 / 101
  double         /a/T      2*{4, 3} = 1 / 112
  float complex  complex   2*[1]*{1} = (0,i0) / (0,i0)
  double         infinite  2*[1]*{3} = 1 / 102
  double         packed    2*{2, 3} = 1 / 2
  double         timed     2*{2, 3} = 0 / 0
`, succeeds(t, "-l", path))
}

const writeNaN = `
import sys, adios2, numpy as np
nan, inf = np.nan, np.inf
adios = adios2.Adios()
io = adios.declare_io("test")
io.set_engine(sys.argv[2])
arrays = {"first": [[nan, 1, 2]], "last": [[1, 2, nan]], "all": [[nan, nan]], "infinite": [[inf, inf]],
          "early": [[nan, 1], [3, 4]], "late": [[3, 4], [1, nan]], "hole": [[nan, nan], [3, 4]]}
with adios2.Stream(io, sys.argv[1], "w") as stream:
    for value in (nan, 1.0):
        stream.begin_step()
        stream.write("value", np.float64(value))
        for name, blocks in arrays.items():
            for dtype in "fd":
                for i, block in enumerate(blocks):
                    n = len(block)
                    stream.write(name + dtype, np.array(block, dtype), [n * len(blocks)], [i * n], [n])
        stream.end_step()
`

func TestNaNAgainstStock(t *testing.T) {
	python := filepath.Join(testenv.ADIOS2(t), "bin", "python")
	for _, format := range []string{"BP5", "BP4"} {
		path := filepath.Join(t.TempDir(), "nan.bp")
		output, err := exec.CommandContext(t.Context(), python, "-c", writeNaN, path, format).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assertAsStock(t, "-lD", path)
	}
}

func TestEmptyListsAgainstStock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "empty.bp")
	io := engine.DeclareIO("test")
	require.NoError(t, engine.DefineAttributeArray(io, "numbers", []float64{}))
	require.NoError(t, engine.DefineAttributeArray[string](io, "texts", nil))
	w, err := io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	require.NoError(t, w.Close(t.Context()))
	assert.Equal(t, "  double   numbers  attr   = {}\n  string   texts    attr   = {}\n", succeeds(t, "-la", path))
	assertAsStock(t, "-la", path)
}
