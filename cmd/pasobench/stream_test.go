package main

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

func TestStreamRunsStockInANamespace(t *testing.T) {
	out, err := execute("stream", "--adios2", testenv.ADIOS2(t), "--dir", t.TempDir(), "--runs=1", "tiny-default")
	require.NoError(t, err)
	for _, column := range []int{2, 4} {
		seconds := cells(t, out, "tiny-default", column)
		require.Len(t, seconds, 1, out)
		assert.Positive(t, seconds[0])
	}
}

func TestSmallStepIsSetAgainstTheRoundTrip(t *testing.T) {
	rows, err := chooseStreams([]string{"tiny-delayed", "tenfold"})
	require.NoError(t, err)
	require.Len(t, rows, 2)
	times := streamTimes{rows[0].adios2[0]: {4}, rows[0].other[0]: {1}, rows[1].other[0]: {3}}
	assert.Equal(t, "A step of tiny-delayed costs **0.50** round trips, and 2.00 with ADIOS2.\n", times.roundTrips(rows, 0.002))
	assert.Contains(t, times.table(rows, 1), "| attributes-tenfold | | | paso to paso, defaults | 3.0000 | | 30000 | 100.0 |")
}

func TestOnlyLoopbackMayBeUp(t *testing.T) {
	lo := net.Interface{Name: "lo", Flags: net.FlagUp | net.FlagLoopback}
	assert.NoError(t, onlyLoopback([]net.Interface{lo, {Name: "tunl0"}}))
	assert.ErrorContains(t, onlyLoopback([]net.Interface{lo, {Name: "eth0", Flags: net.FlagUp}}), "eth0")
}

func TestStreamRowHasTheBetterPreloadMode(t *testing.T) {
	rows, err := chooseStreams([]string{"bulk-tcp", "stock-writer"})
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Len(t, pairsOf(rows), 6, "rows share ADIOS2's pairs")
	r := rows[0]
	times := streamTimes{r.adios2[0]: {1, 5, 6}, r.adios2[1]: {3, 4, 9}, r.other[0]: {2, 2, 1}}
	assert.Contains(t, times.table(rows[:1], 3),
		"| bulk-tcp | DataTransport=WAN SpeculativePreloadMode=On | 4.0000 | paso to paso, SharedMemory=Off | 2.0000 | 2.0x |")
	_, err = chooseStreams([]string{"huge"})
	assert.ErrorContains(t, err, `no row "huge"`)
}

func TestLatencyTimesEveryStepOfEachRoute(t *testing.T) {
	out, err := execute("latency", "--steps=7", "--dir", t.TempDir())
	require.NoError(t, err)
	for _, l := range latencyRoutes {
		assert.Equal(t, []float64{7}, cells(t, out, l.name, 3), out)
	}
	assert.Equal(t, 3.0, percentile([]float64{4, 1, 3, 2}, 75))
	assert.Equal(t, 4.0, percentile([]float64{4, 1, 3, 2}, 99))
}
