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
	"github.com/paso/paso/internal/mpitest"
	"github.com/paso/paso/selection"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func small(dir string) settings {
	return settings{path: filepath.Join(dir, "stencil.bp"), size: 37, steps: 2, iterations: 3}
}

func TestEveryGridEqualsTheSerialRun(t *testing.T) {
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
		s.px, s.py, s.size = c.px, c.py, c.size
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
	for i := range tile.now {
		y, x := float64(i/tile.stride), float64(i%tile.stride)
		tile.now[i] = x*x*x*x + y*y*y
	}
	tile.sweep(tile.interior)
	at := 3*tile.stride + 5
	assert.InDelta(t, 0.1*(12*5*5+6*3), tile.next[at]-tile.now[at], 1e-9)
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
