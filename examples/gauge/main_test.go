package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/variable/lattice"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serial(dir string, sweeps int) settings {
	return settings{path: filepath.Join(dir, "gauge.bp"), beta: 6, seed: 1, ranks: 1, size: 4, sweeps: sweeps, every: 50}
}

func output(t *testing.T, s settings) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, run(t.Context(), s, &out))
	return out.String()
}

func load[T any](t *testing.T, s settings, name string) []T {
	t.Helper()
	sites, shape, err := engine.Load[T](t.Context(), s.path, name)
	require.NoError(t, err)
	require.Equal(t, []int{4, 4, 4, 4}, shape)
	return sites
}

func assertSameCheckpoint(t *testing.T, want, got settings) {
	t.Helper()
	assert.True(t, assert.ObjectsAreEqual(load[lattice.Gauge](t, want, "gauge"), load[lattice.Gauge](t, got, "gauge")), "links")
	assert.Equal(t, load[rand.PCG](t, want, "rng"), load[rand.PCG](t, got, "rng"))
}

func TestRestartsOnOtherRanksEqualTheUnbrokenRun(t *testing.T) {
	unbroken, broken := serial(t.TempDir(), 9), serial(t.TempDir(), 0)
	var printed string
	for i, ranks := range []int{2, 3, 4} {
		broken.ranks, broken.sweeps, broken.every, broken.restart = ranks, 3*(i+1), 2, i > 0
		printed += output(t, broken)
		broken.seed++ // a restart must take its generators from the checkpoint
	}
	assert.Equal(t, output(t, unbroken), printed)
	assertSameCheckpoint(t, unbroken, broken)
}

func TestRestartUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		broken := serial(mpitest.Dir(t), 4)
		printed, err := launcher.Launch(t, 4, func() error { return run(t.Context(), broken, os.Stdout) })
		require.NoError(t, err, printed)
		unbroken := serial(t.TempDir(), 6)
		broken.ranks, broken.sweeps, broken.restart = 3, 6, true
		assert.Regexp(t, `^sweep 5: .*\nsweep 6: .*\n$`, output(t, broken))
		output(t, unbroken)
		assertSameCheckpoint(t, unbroken, broken)
	})
}

// At beta 6 a large lattice has 0.5937, and one this small a little more. At
// strong coupling the series begins beta/18 + beta^2/216.
func TestPlaquetteHasItsKnownValues(t *testing.T) {
	const warmUp, measured = 20, 80
	for beta, want := range map[float64]float64{6: 0.596, 1: 1.0/18 + 1.0/216} {
		s := serial(t.TempDir(), warmUp+measured)
		s.beta = beta
		var mean, last float64
		for _, line := range strings.Split(output(t, s), "\n")[warmUp:s.sweeps] {
			_, err := fmt.Sscanf(line, "sweep %d: plaquette %g", new(int), &last)
			require.NoError(t, err)
			mean += last / measured
		}
		assert.InDelta(t, want, mean, 0.006, "beta %v", beta)

		stored, _, err := lattice.Plaquette([]int{4, 4, 4, 4}, load[lattice.Gauge](t, s, "gauge"))
		require.NoError(t, err)
		assert.InDelta(t, last, stored, 1e-12)
	}
}

func TestRefusalsKeepTheCheckpoint(t *testing.T) {
	first := serial(t.TempDir(), 1)
	output(t, first)
	want := load[rand.PCG](t, first, "rng")
	for message, change := range map[string]func(*settings){
		"--restart":          func(s *settings) { s.restart = false },
		"has beta 6, not 5":  func(s *settings) { s.beta = 5 },
		"lattice [4 4 4 4]":  func(s *settings) { s.size = 2 },
		"size must be even":  func(s *settings) { s.size = 5 },
		"beta must be above": func(s *settings) { s.beta = 0 },
		"ranks from 1":       func(s *settings) { s.ranks = 5 },
		"gauge.bp.absent":    func(s *settings) { s.path += ".absent" },
	} {
		s := first
		s.restart, s.ranks, s.sweeps = true, 2, 2
		change(&s)
		assert.ErrorContains(t, run(t.Context(), s, io.Discard), message)
	}
	assert.Equal(t, want, load[rand.PCG](t, first, "rng"))
}
