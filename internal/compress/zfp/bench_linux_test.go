package zfp

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// BenchmarkAgainstLibzfp times one core. Its "x-libzfp" is libzfp's best CPU time over ours,
// for the same values and stream, in memory that both have touched before.
func BenchmarkAgainstLibzfp(b *testing.B) {
	lib := startLibzfp(b)
	for _, shape := range [][]int{{1 << 18}, {512, 512}, {64, 64, 64}, {32, 32, 16, 16}} {
		for _, scalar := range []Type{Float32, Float64} {
			for _, mode := range []Mode{{Accuracy, 1e-2}, {Accuracy, 1e-6}, {Rate, 8}, {Precision, 20}} {
				j := job{scalar, shape, mode}
				name := fmt.Sprintf("%dD/float%d/%s=%g", len(shape), 8*scalar.Size(), [...]string{"accuracy", "rate", "precision"}[mode.Limit], mode.Value)
				b.Run(name, func(b *testing.B) { benchmarkJob(b, lib, j) })
			}
		}
	}
}

func benchmarkJob(b *testing.B, lib libzfp, j job) {
	c, data := j.codec(b), j.fill(j.waves(1e-4))
	stream, _ := lib.do(b, "encode", j, data)
	race := func(operation string, input []byte, ours func() error) {
		b.Run(operation, func(b *testing.B) {
			best, theirBest := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for b.Loop() {
				start := cpuTime(b)
				require.NoError(b, ours())
				best = min(best, cpuTime(b)-start)
				b.StopTimer()
				_, took := lib.do(b, operation, j, input)
				theirBest = min(theirBest, took)
				b.StartTimer()
			}
			b.ReportMetric(float64(len(data))/1e6/best.Seconds(), "MB/s")
			b.ReportMetric(float64(len(data))/1e6/theirBest.Seconds(), "libzfp-MB/s")
			b.ReportMetric(float64(theirBest)/float64(best), "x-libzfp")
		})
	}
	if c.axes < maxAxes {
		var bits Bits
		race("encode", data, func() error { return c.Encode(&bits, data, 0, c.Blocks()) })
	}
	values := make([]byte, len(data))
	race("decode", stream, func() error {
		_, err := c.Decode(values, stream, 0, 0, c.Blocks(), 1)
		return err
	})
}

func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	require.NoError(b, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}
