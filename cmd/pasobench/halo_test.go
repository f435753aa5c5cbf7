package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/mpitest"
)

func TestHaloFillsTheSameCellsAsC(t *testing.T) {
	for _, c := range []haloCase{{10, 1, 2, []int{9, 7}}, {10, 0, 1, []int{5, 6, 40}}, {10, 2, 1, []int{5, 6, 7}}} {
		t.Run(fmt.Sprint(c.axis), func(t *testing.T) {
			launcher := mpitest.MPICH(t)
			output, err := launcher.Launch(t, 2, func() error {
				text, err := execute(append([]string{"halo", "rank"}, c.arguments()...)...)
				_, _ = os.Stdout.WriteString(text)
				return err
			})
			require.NoError(t, err, output)
			peer, err := cxx.Build(t.Context(), launcher.Prefix, peerSource, "peer/halo_peer.c", "-O2")
			require.NoError(t, err)
			s, err := c.sample(t.Context(), launcher.Prefix, []string{peer})
			require.NoError(t, err)
			assert.Contains(t, output, fmt.Sprintf(" %.0f\n", s.check))
		})
	}
}

func TestHaloLineHasTheFaceAndTheRatio(t *testing.T) {
	var r row
	r.samples[adios2Side], r.samples[pasoSide] = []sample{{seconds: 4e-6}}, []sample{{seconds: 5e-6}}
	assert.Equal(t, "| 16 x 99 x 32 | 1 | 2 | 8 | 4.00 | 5.00 | 1.25 |\n", haloCase{1, 1, 2, []int{16, 99, 32}}.line(r))
}
