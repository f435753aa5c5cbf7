package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// TestMain lets the example start this test program as its analysis.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "analyse" {
		main()
		return
	}
	goleak.VerifyTestMain(m)
}

// Far from the edges the spot keeps its heat, and the square of its width grows by 4t.
func TestStreamAndFileShowTheSpreadingSpot(t *testing.T) {
	const steps, width2 = 3, 0.05 * 0.05
	var stream, file strings.Builder
	require.NoError(t, run(t.Context(), nil, settings{engine: "SST", steps: steps}, &stream))
	require.NoError(t, run(t.Context(), nil, settings{engine: "BP5", steps: steps}, &file))
	assert.Equal(t, file.String(), stream.String())
	for _, config := range []string{"../heat/compressed.xml", "../heat/stream.yaml"} {
		var configured strings.Builder
		require.NoError(t, run(t.Context(), nil, settings{config: config, steps: steps}, &configured))
		assert.Equal(t, stream.String(), configured.String(), config)
	}

	lines := strings.Split(strings.TrimSpace(stream.String()), "\n")
	require.Len(t, lines, steps)
	for step, line := range lines {
		var number int
		var peak, heat float64
		_, err := fmt.Sscanf(line, "step %d peak %g heat %g", &number, &peak, &heat)
		require.NoError(t, err, line)
		time := float64(step+1) * iterationsPerStep * 0.2 / cols / cols
		assert.Equal(t, step, number)
		assert.InEpsilon(t, 100*width2/(width2+4*time), peak, 0.005)
		assert.InEpsilon(t, 100*math.Pi*width2, heat, 0.001)
	}
}

func TestFailureStopsBothHalves(t *testing.T) {
	assert.Error(t, run(t.Context(), nil, settings{engine: "SSD", steps: 1}, io.Discard))
	assert.ErrorIs(t, run(t.Context(), []string{"both"}, settings{}, io.Discard), errUsage)
}
