package compress

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/testing/blosctest"
)

var (
	bloscMiB     = flag.Int("blosc.mib", 64, "the size of a field in BenchmarkBlosc")
	bloscRelease = flag.String("blosc.release", "2", "the major release of C-Blosc2 in BenchmarkBlosc")
)

// BenchmarkBlosc has paso and C-Blosc2 take turns, with the same parameters, and reports the
// best round of each. "read" is of the reader's own frames, and "read-C" is paso on those of C-Blosc2.
func BenchmarkBlosc(b *testing.B) {
	judge := blosctest.Start(b, blosctest.Releases[*bloscRelease](b))
	size := *bloscMiB << 20
	for _, field := range []struct {
		name        string
		elementSize int
		make        func(cells int, mean, noise float64) []byte
		mean, noise float64
	}{
		{"float32", 4, blosctest.Field[float32], 0, 1e-3},
		{"float64", 8, blosctest.Field[float64], 0, 1e-3},
		{"offset32", 4, blosctest.Field[float32], 300, 1e-2},
		{"offset64", 8, blosctest.Field[float64], 300, 1e-2},
	} {
		b.Run(field.name, func(b *testing.B) {
			data := field.make(size/field.elementSize, field.mean, field.noise)
			for _, race := range []bloscRace{{codec: "zstd", level: 1}, {codec: "zstd", level: 3}, {codec: "zstd", level: 5}, {codec: "lz4", level: 1}, {codec: "zlib", level: 1}} {
				race.judge, race.data, race.array = judge, data, bloscArray(data, field.elementSize)
				for race.threads = 1; race.threads <= 2; race.threads++ {
					b.Run(fmt.Sprintf("%s-%d/threads=%d", race.codec, race.level, race.threads), race.run)
				}
			}
		})
	}
}

type bloscRace struct {
	judge          *blosctest.Judge
	data           []byte
	array          Array
	codec          string
	level, threads int
}

func (r bloscRace) run(b *testing.B) {
	encoder, err := NewEncoder(r.codec, map[string]string{"clevel": strconv.Itoa(r.level)})
	require.NoError(b, err)
	r.judge.Threads = r.threads
	speeds := map[string]float64{}
	note := func(name string, took time.Duration) {
		speeds[name] = math.Max(speeds[name], float64(len(r.data))/1e6/took.Seconds())
	}
	var (
		out          Output
		ours, theirs []byte
		back         = bytes.Clone(r.data)
	)
	for b.Loop() {
		start := time.Now()
		out.Reset()
		require.NoError(b, encoder.Encode(&out, lazy.InMemory(r.data), r.array, r.threads))
		note("write", time.Since(start))
		ours = bytes.Join(out.parts, nil)
		note("read", r.read(b, back, ours))

		chunk := r.judge.Ask(b, r.data, "compress", r.codec, r.level, 1, r.array.ElementSize, 0)
		note("C write", r.judge.Took)
		r.judge.Ask(b, chunk, "expand", len(r.data))
		note("C read", r.judge.Took)
		theirs = bloscFrame(len(r.data), chunk)
		note("read-C", r.read(b, back, theirs))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(speeds["write"], "write-MB/s")
	b.ReportMetric(speeds["read"], "read-MB/s")
	b.ReportMetric(speeds["write"]/speeds["C write"], "write/C")
	b.ReportMetric(speeds["read"]/speeds["C read"], "read/C")
	b.ReportMetric(speeds["read-C"]/speeds["C read"], "read-C/C")
	b.ReportMetric(float64(len(r.data))/float64(len(ours)), "ratio")
	b.ReportMetric(float64(len(theirs))/float64(len(ours)), "ratio/C")
}

func (r bloscRace) read(b *testing.B, dst, frame []byte) time.Duration {
	clear(dst)
	start := time.Now()
	decoder, err := Open(lazy.InMemory(frame), r.array)
	require.NoError(b, err)
	cuts, err := bloscCuts(decoder, len(dst))
	require.NoError(b, err)
	require.NoError(b, parallel.Do(len(cuts)-1, r.threads, func(tasks *parallel.Tasks) (err error) {
		for i, ok := tasks.Next(); ok && err == nil; i, ok = tasks.Next() {
			err = decoder.Decode(dst[cuts[i]:cuts[i+1]], cuts[i], 1)
		}
		return err
	}))
	took := time.Since(start)
	require.True(b, bytes.Equal(r.data, dst))
	return took
}
