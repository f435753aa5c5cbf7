package kernel

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}

func TestCRCOfTheStandardCheckString(t *testing.T) {
	require.Equal(t, uint32(0xe3069283), CRC(0, []byte("123456789")))
}

func TestCRCAtEveryLength(t *testing.T) {
	all := noise(13_000)
	for n := range len(all) - 64 {
		data, seed := all[n%61:][:n], uint32(n)*0x9e3779b9
		want := crc32.Update(seed, castagnoli, data)
		require.Equal(t, want, CRC(seed, data), "%d bytes", n)
		require.Equal(t, want, updateGo(seed, data), "%d bytes", n)
	}
}

func TestChunkCRCs(t *testing.T) {
	const fence = 0xfeedface
	all := noise(200_003)
	for chunk := 1; chunk <= 1<<16; chunk *= 2 {
		for _, n := range []int{0, 1, chunk - 1, chunk, chunk + 1, 3 * chunk, 24_000, 200_000} {
			data := all[3:][:n]
			var want []uint32
			for piece := range slices.Chunk(data, chunk) {
				want = append(want, crc32.Checksum(piece, castagnoli))
			}
			want = append(want, fence)
			got := slices.Repeat([]uint32{fence}, len(want))
			ChunkCRCs(got, data, chunk)
			require.Equal(t, want, got, "%d bytes in chunks of %d", n, chunk)
		}
	}
}

func TestNothingEscapes(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		var (
			data   [5000]byte
			sums   [2]uint32
			bounds [32]byte
		)
		ChunkCRCs(sums[:], data[:], 4096)
		CRC(updateGo(0, data[:]), data[:])
		for n := element.Int8; n <= element.LongDouble; n++ {
			a, b := NewRange(n), NewRange(n)
			a.Add(data[:])
			b.Merge(&a)
			b.Append(bounds[:0])
		}
	}))
}

// cold is more than any cache holds.
const cold = 256 << 20

// benchmarkSizes runs work on each size. The start is as a file header or the
// allocator would leave it: aligned for elements, not for vectors.
func benchmarkSizes(b *testing.B, name string, sizes []int, work func(data []byte)) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			data := noise(size + 8)[8:]
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				work(data)
			}
		})
	}
}

func BenchmarkCRC(b *testing.B) {
	sizes := []int{16, 100, 255, 256, 500, 1024, 24_000}
	benchmarkSizes(b, "kernel", sizes, func(data []byte) { CRC(0, data) })
	benchmarkSizes(b, "stdlib", sizes, func(data []byte) { crc32.Update(0, castagnoli, data) })
}

func BenchmarkChunkCRCs(b *testing.B) {
	sizes := []int{1024, 4096, 24_000, 256 << 10, cold}
	sums := make([]uint32, cold/4096)
	benchmarkSizes(b, "kernel", sizes, func(data []byte) { ChunkCRCs(sums, data, 4096) })
	benchmarkSizes(b, "stdlib", sizes, func(data []byte) {
		for i := 0; i < len(data); i += 4096 {
			sums[i/4096] = crc32.Checksum(data[i:min(i+4096, len(data))], castagnoli)
		}
	})
}
