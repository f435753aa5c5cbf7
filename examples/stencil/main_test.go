package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/selection"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func small(dir string) settings {
	return settings{path: filepath.Join(dir, "stencil.bp"), space: "host", size: 37, steps: 2, iterations: 3}
}

func TestEveryGridEqualsTheSerialRun(t *testing.T) { checkEveryGrid(t, "host") }

func TestEveryGridOnAGPU(t *testing.T) {
	if _, err := cuda.Count(); err != nil {
		t.Skip(err)
	}
	checkEveryGrid(t, "cuda")
}

func checkEveryGrid(t *testing.T, space string) {
	for _, c := range []struct {
		px, py, size int
		want         string
	}{
		{0, 0, 37, "37 x 37 cells on 16 ranks"},
		{1, 1, 37, "on 1 ranks"},
		{5, 2, 37, "on 10 ranks"},
		{4, 4, 3, "3 x 3 cells"}, // tiles that are thinner than the boundary, and empty ones
	} {
		s := small(t.TempDir())
		s.space, s.px, s.py, s.size = space, c.px, c.py, c.size
		var out strings.Builder
		require.NoError(t, run(t.Context(), s, &out))
		assert.Regexp(t, c.want+`.*: \d+\.\d microseconds per iteration, equal to the serial run\n$`, out.String())

		_, shape, err := engine.Load[float64](t.Context(), s.path, "u", engine.AtStep(0))
		require.NoError(t, err)
		assert.Equal(t, []int{c.size, c.size}, shape)
		s.iterations++
		assert.ErrorContains(t, validate(t.Context(), s), "differs from the serial run")
	}
}

// The fourth-order Laplacian is exact for polynomials up to the fifth degree.
func TestSweepAddsTheLaplacian(t *testing.T) {
	tile := newTile(selection.All(3, 4))
	now, next := make([]float64, tile.cells), make([]float64, tile.cells)
	for i := range now {
		y, x := float64(i/tile.stride), float64(i%tile.stride)
		now[i] = x*x*x*x + y*y*y
	}
	tile.sweep(next, now, tile.interior)
	at := 3*tile.stride + 5
	assert.InDelta(t, 0.1*(12*5*5+6*3), next[at]-now[at], 1e-9)
}

func TestUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		s := small(mpitest.Dir(t))
		output, err := launcher.Launch(t, 4, func() error { return run(t.Context(), s, os.Stdout) })
		require.NoError(t, err, output)
		assert.Equal(t, 1, strings.Count(output, "on 4 ranks"), output)
		assert.NoError(t, validate(t.Context(), s))
	})
}

func TestBadArguments(t *testing.T) {
	s := small(t.TempDir())
	s.px = 2
	assert.ErrorContains(t, run(t.Context(), s, io.Discard), "px and py")
	s.size = maxSize + 1
	assert.ErrorContains(t, run(t.Context(), s, io.Discard), "size")
	assert.NoDirExists(t, s.path)
}

func TestOverlapPrintsThreeTimesAndWritesNothing(t *testing.T) {
	s := small(t.TempDir())
	s.px, s.py, s.overlap = 1, 2, true
	var out strings.Builder
	require.NoError(t, run(t.Context(), s, &out))
	assert.Regexp(t, `on 2 ranks: interior [\d.]+, exchange [\d.]+, both [\d.]+ microseconds: -?\d+% of the exchange is hidden\n$`, out.String())
	assert.NoDirExists(t, s.path)
}
