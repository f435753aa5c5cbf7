package main

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/mpitest"
)

// TestMain lets the story start this test program as restart.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "run" {
		main()
		return
	}
	os.Exit(m.Run())
}

// small has checkpoints after steps 2 and 5, and rows that 3 ranks share unevenly.
func small(t *testing.T) settings {
	return settings{dir: t.TempDir(), ranks: 2, killAt: never, size: 22, steps: 8, iterations: 3, every: 3}
}

func TestStory(t *testing.T) {
	var out bytes.Buffer
	log.SetOutput(&out)
	defer log.SetOutput(os.Stderr)
	require.NoError(t, run(t.Context(), nil, small(t)), &out)
	assert.Regexp(t, `(?s)killed in the middle of step 7.*left 7 whole steps.*ranks: 3, first step: 6.*All 8 steps`, out.String())
}

func TestUnderMPI(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	unbroken := small(t)
	require.NoError(t, run(t.Context(), []string{"run"}, unbroken))
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		dir := t.TempDir()
		args := []string{"run", "--dir", dir, "--size=22", "--steps=8", "--iterations=3", "--every=3"}
		out, err := launcher.Command(t, 3, self, append(args, "--kill-at=5")...).CombinedOutput()
		require.Error(t, err, "%s", out)
		out, err = launcher.Command(t, 2, self, args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "ranks: 2, first step: 3")
		require.NoError(t, compare(t.Context(), filepath.Join(unbroken.dir, outputName), filepath.Join(dir, outputName), 8))
		steps, _, err := engine.Load[int64](t.Context(), filepath.Join(dir, outputName), "step", engine.StepRange(0, 8))
		require.NoError(t, err)
		assert.Equal(t, []int64{0, 1, 2, 3, 4, 5, 6, 7}, steps)
	})
}

func TestCompareSeesAnotherRun(t *testing.T) {
	a, b := small(t), small(t)
	b.iterations++
	require.NoError(t, run(t.Context(), []string{"run"}, a))
	require.NoError(t, run(t.Context(), []string{"run"}, b))
	assert.ErrorContains(t, compare(t.Context(), filepath.Join(a.dir, outputName), filepath.Join(b.dir, outputName), 8), "differ in U at step 0")
}

func TestACheckpointThatDoesNotFitIsRefused(t *testing.T) {
	s := small(t)
	output := filepath.Join(s.dir, outputName)
	require.NoError(t, run(t.Context(), []string{"run"}, s))

	other := s
	other.size--
	require.ErrorContains(t, run(t.Context(), []string{"run"}, other), "has shape [22 22], but --size is 21")
	report, err := engine.DeclareIO("test").Verify(t.Context(), output)
	require.NoError(t, err)
	assert.Equal(t, s.steps, report.Steps, "the output was rewound")

	require.NoError(t, os.RemoveAll(output))
	assert.ErrorContains(t, run(t.Context(), []string{"run"}, s), "has 0 steps, but the checkpoint comes after 6")
}
