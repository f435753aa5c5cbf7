package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/raw"
)

func TestRowCopiesMatchANaiveLoop(t *testing.T) {
	for _, move := range []func(dst, src Rows, count, size int){CopyRows, StreamRows} {
		for size := 1; size < 400; size++ {
			count, start, dstStep, srcStep := 1+size%11, size*7%64, size+size%3, size+size%5
			src, got := noise(count*srcStep), make([]byte, count*dstStep+128)
			want := slices.Clone(got)
			for i := range count {
				copy(want[start+i*dstStep:][:size], src[i*srcStep:])
			}
			move(Rows{got[start:], dstStep}, Rows{src, srcStep}, count, size)
			require.Equal(t, want, got, "rows of %d bytes", size)
		}
	}
}

func TestTransposesMatchANaiveLoop(t *testing.T) {
	for _, move := range []func(dst, src Rows, rows, columns, size int){Transpose, transposeGo} {
		rapid.Check(t, func(t *rapid.T) {
			size := rapid.SampledFrom([]int{2, 4, 8, 16, 1, 12, 40}).Draw(t, "size")
			extent, slack := rapid.OneOf(rapid.IntRange(1, 40), rapid.IntRange(250, 270)), rapid.IntRange(0, 9)
			rows, columns := extent.Draw(t, "rows"), extent.Draw(t, "columns")
			start, dstStep, srcStep := slack.Draw(t, "start"), rows*size+slack.Draw(t, "dst"), columns*size+slack.Draw(t, "src")
			src, got := noise(rows*srcStep), make([]byte, columns*dstStep+128)
			want := slices.Clone(got)
			for i := range rows {
				for j := range columns {
					copy(want[start+j*dstStep+i*size:][:size], src[i*srcStep+j*size:])
				}
			}
			move(Rows{got[start:], dstStep}, Rows{src, srcStep}, rows, columns, size)
			require.True(t, slices.Equal(want, got))
		})
	}
}

func TestRowsMustLieInTheirSlice(t *testing.T) {
	short, long := Rows{make([]byte, 1023, 2048), 64}, Rows{make([]byte, 1024), 64}
	require.Panics(t, func() { CopyRows(short, long, 16, 64) })
	require.Panics(t, func() { Transpose(short, long, 16, 16, 4) })
	require.Panics(t, func() { Transpose(long, short, 16, 16, 4) })
}

func TestSumRoundsAsItsTwinDoes(t *testing.T) {
	random, wide, narrow := rand.New(rand.NewPCG(1, 2)), make([]float64, 1024), make([]float32, 1024)
	for i := range wide {
		wide[i], narrow[i] = random.NormFloat64(), float32(random.NormFloat64())
	}
	floats := map[element.Type][]byte{element.Float32: raw.Bytes(narrow), element.Float64: raw.Bytes(wide)}
	for n := element.Int8; n <= element.Float64; n++ {
		data, ok := floats[n]
		if !ok {
			data = noise(1024)
		}
		var got, want lanes
		sumLanes(n, &got, data)
		sumLanesGo(n, &want, data)
		require.Equal(t, want, got, "number %d", n)
	}
}
