package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestStreamsCrossTheDelayedLink(t *testing.T) {
	c, err := newComparison(t.Context(), testenv.ADIOS2(t), t.TempDir(), 1)
	require.NoError(t, err)
	if probe, err := newNamespace(); err != nil {
		t.Skip("this user cannot make a network namespace:", err)
	} else {
		require.NoError(t, probe.Close())
	}
	l, err := newLink(t.Context())
	require.NoError(t, err)
	defer l.close()
	roundTrip, err := l.roundTrip(t.Context())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, roundTrip, 2*linkDelay.Seconds())

	const steps = 10
	for _, p := range pairsOf(rowsOf(attributesFlow(steps), delayedRoute)) {
		s, err := c.stream(t.Context(), p, l, filepath.Join(t.TempDir(), "live"))
		require.NoError(t, err, p)
		assert.EqualValues(t, steps*(steps-1)/2, s.check, p)
	}
}
