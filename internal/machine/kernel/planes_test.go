package kernel

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlanesHoldOneByteOfEachElement(t *testing.T) {
	const fence = 0xa5
	for size := 1; size <= 17; size++ {
		for _, count := range []int{0, 1, 31, 32, 33, 64, 127, 1000} {
			data := noise(count*size + 1)[1:]
			planes, want := make([][]byte, size), make([][]byte, size)
			for j := range planes {
				planes[j], want[j] = bytes.Repeat([]byte{fence}, count+40), bytes.Repeat([]byte{fence}, count+40)
				for i := range count {
					want[j][i] = data[i*size+j]
				}
			}
			SplitPlanes(planes, data)
			require.Equal(t, want, planes, "%d elements of %d bytes", count, size)

			tail := bytes.Repeat([]byte{fence}, 600)
			joined := append(make([]byte, len(data), len(data)+len(tail)), tail...) //nolint:makezero // room, then the fence
			JoinPlanes(planes, joined[:len(data)+size-1])
			require.Equal(t, append(data, tail...), joined, "%d elements of %d bytes", count, size)
		}
	}
	require.Panics(t, func() { SplitPlanes([][]byte{make([]byte, 32), make([]byte, 31)}, make([]byte, 64)) })
}

func TestTransposeBits(t *testing.T) {
	for length := range 150 {
		data := noise(length + 1)[1:]
		want := bytes.Clone(data)
		clear(want[:length&^7])
		for i := range length &^ 7 {
			for bit := range 8 {
				want[i&^7+bit] |= data[i] >> bit & 1 << (i % 8)
			}
		}
		TransposeBits(data)
		require.Equal(t, want, data)
	}
}

func BenchmarkPlanes(b *testing.B) {
	data := noise(256 << 10)
	for size := 2; size <= 16; size *= 2 {
		planes := make([][]byte, size)
		for j := range planes {
			planes[j] = make([]byte, len(data)/size+64*j)[64*j:]
		}
		for name, move := range map[string]func([][]byte, []byte){"split": SplitPlanes, "join": JoinPlanes} {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					move(planes, data)
				}
			})
		}
	}
}
