package blosc

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/blosctest"
	"github.com/paso/paso/internal/testing/testenv"
)

func noise(size int) []byte {
	data, random := make([]byte, size), rand.New(rand.NewPCG(5, uint64(size)))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func TestNoiseIsToldFromWhatCompresses(t *testing.T) {
	for _, size := range []int{4096, 5003, 65536, 1 << 20} {
		data := noise(size)
		require.True(t, isNoise(data), size)
		for _, period := range []int{256, 1000, 1021, 2048, size / 3, size / 2} {
			require.False(t, isNoise(bytes.Repeat(data[:period], size/period+1)[:size]), "%d bytes with the period %d", size, period)
		}
		for i := range data {
			data[i] &= 127
		}
		require.False(t, isNoise(data), size)
	}
}

func TestBloscLZ(t *testing.T) {
	far := append([]byte{1, 'a', 'b', 7 << 5}, append(bytes.Repeat([]byte{255}, 33), 0, 0)...)
	for _, c := range []struct {
		stream []byte
		want   string
	}{
		{[]byte{1<<5 | 2, 'a', 'b', 'c', 3 << 5, 1, 0, 'd'}, "abcbcbcbd"},
		{append(far, 1<<5|31, 255, 0, 234), "a" + string(bytes.Repeat([]byte("b"), 1+9+33*255)) + "abb"},
	} {
		got := make([]byte, len(c.want))
		size, err := expandBloscLZ(got, c.stream)
		require.NoError(t, err)
		require.Equal(t, c.want, string(got[:size]))

		_, err = expandBloscLZ(got[1:], c.stream)
		require.Error(t, err)
		_, err = expandBloscLZ(got, c.stream[:len(c.stream)-1])
		require.Error(t, err)
	}
	_, err := expandBloscLZ(make([]byte, 9), []byte{0, 'a', 1 << 5, 1})
	require.Error(t, err, "a repeat from before the start")
}

// Blosc 1 has rules of its own for what to split and to shuffle by bits.
func TestBlosc1Chunks(t *testing.T) {
	chunk := func(flags byte, stream []byte) []byte {
		size := byte(len(stream))
		return append([]byte{2, 1, flags, 2, size, 0, 0, 0, size, 0, 0, 0, 24 + size, 0, 0, 0, 20, 0, 0, 0, size, 0, 0, 0}, stream...)
	}
	requireHolds(t, []byte("adbecf"), chunk(flagByteShuffle, []byte("abcdef")))
	requireHolds(t, noise(18), chunk(flagBitShuffle, noise(18)))
	lowestBits := append([]byte{0xff}, make([]byte, 15)...)
	requireHolds(t, bytes.Repeat([]byte{1, 0}, 8), chunk(flagBitShuffle, lowestBits))
}

func TestStreamMustHoldExactlyItsPart(t *testing.T) {
	for _, codec := range codecsByName {
		for _, size := range []int{999, 1001, 64 << 10} {
			stream, err := new(encoder).compress(make([]byte, size), bytes.Repeat([]byte("abc"), size)[:size], Options{Codec: codec, Level: 2})
			require.NoError(t, err)
			block := append([]byte{byte(len(stream)), byte(len(stream) >> 8), 0, 0}, stream...)
			err = new(decoder).readStreams([][]byte{make([]byte, 1000)}, block, formats[codec])
			require.ErrorIs(t, err, errs.ErrDamaged, "codec %d, %d bytes", codec, size)
		}
	}
}

func TestDecodingABlockAllocatesNothing(t *testing.T) {
	testenv.CountsAllocations(t)
	data := blosctest.Field[float32](1<<15, 0, 1e-3)
	for name, codec := range codecsByName {
		for shuffle := range BitShuffle + 1 {
			chunk := compress(t, Options{Codec: codec, Level: 1, Shuffle: shuffle}, append(data, make([]byte, 4096)...), 4, 1)
			c, err := Open(inMemory(chunk), 0, len(chunk))
			require.NoError(t, err)
			d, dst := new(decoder), make([]byte, c.blockSize)
			// The zstd library fills its own pools over the first calls, so it takes many to see the steady state.
			require.Zero(t, testing.AllocsPerRun(50, func() { err = c.decodeBlock(d, dst, 0) }), "%s, shuffle %d", name, shuffle)
			require.NoError(t, err)
		}
	}
}

// The files in testdata are seedData as C-Blosc2 2.23 compresses it, with the
// codec and the shuffle that their names give, in elements of 4 bytes and blocks of 1024.
var seedData = blosctest.Mixture(2500)

func FuzzChunk(f *testing.F) {
	names, err := filepath.Glob("testdata/*.blosc")
	require.NoError(f, err)
	require.NotEmpty(f, names)
	for _, name := range names {
		chunk, err := os.ReadFile(name)
		require.NoError(f, err)
		data, err := expand(chunk)
		require.NoError(f, err, name)
		require.Equal(f, seedData, data, name)
		f.Add(chunk)
	}
	f.Fuzz(func(t *testing.T, chunk []byte) {
		before := bytes.Clone(chunk)
		_, err := expand(chunk)
		for _, kind := range []error{nil, errTooLarge, errs.ErrDamaged, errors.ErrUnsupported} {
			if errors.Is(err, kind) {
				require.True(t, bytes.Equal(before, chunk))
				return
			}
		}
		t.Fatal(err)
	})
}
