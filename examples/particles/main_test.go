package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

// requireSerialResult compares every step with a run that has no ranks to cross and no output.
func requireSerialResult(t *testing.T, path string, steps int) {
	var all particles
	for step := range steps {
		all.advance(transport.Self(), step)
		want := map[int64]float64{}
		for i, position := range all.positions {
			if position < 1 {
				want[all.ids[i]] = position
			}
		}
		ids, _, err := engine.Load[int64](t.Context(), path, "id", engine.AtStep(step))
		require.NoError(t, err)
		positions, _, err := engine.Load[float64](t.Context(), path, "position", engine.AtStep(step))
		require.NoError(t, err)
		require.Len(t, ids, len(want), "step %d", step)
		got := map[int64]float64{}
		for i, id := range ids {
			got[id] = positions[i]
		}
		require.Equal(t, want, got, "step %d", step)
	}
}

func TestCountsChangeByRankAndStep(t *testing.T) {
	s := settings{path: filepath.Join(t.TempDir(), "run.bp"), ranks: 4, steps: 20}
	require.NoError(t, run(t.Context(), s, io.Discard))
	requireSerialResult(t, s.path, s.steps)

	r, err := engine.DeclareIO("test").Open(t.Context(), s.path, engine.ReadRandomAccess)
	require.NoError(t, err)
	ids, err := engine.InquireVariable[int64](r, "id")
	require.NoError(t, err)
	for step, want := range map[int]int{0: 1, 19: 4} {
		blocks, err := ids.Blocks(engine.AtStep(step))
		require.NoError(t, err)
		occupied := 0
		for _, block := range blocks {
			occupied += min(block.Box.Size(), 1)
		}
		assert.Equal(t, want, occupied, "ranks with particles in step %d", step)
	}
	require.NoError(t, r.Close(t.Context()))
}

func TestRestartOnOtherRanks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.bp")
	var out strings.Builder
	// The second job has more ranks than there are particles to read.
	for _, s := range []settings{{path, 2, 1}, {path, 5, 9}, {path, 3, 20}, {path, 1, 20}} {
		require.NoError(t, run(t.Context(), s, &out))
	}
	requireSerialResult(t, path, 20)
	assert.Equal(t, 20, strings.Count(out.String(), "\n"), "no step is computed twice")
	assert.True(t, strings.HasPrefix(out.String(), "step 0: 1 particles\nstep 1: 7 particles\n"), out.String())
}
