package zfp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
)

// job is an array and a way to encode it.
type job struct {
	Type    Type
	Extents []int
	Mode    Mode
}

func (j job) count() int {
	n := 1
	for _, extent := range j.Extents {
		n *= extent
	}
	return n
}

func (j job) codec(t testing.TB) *Codec {
	c, err := New(j.Type, j.Extents, j.Mode)
	require.NoError(t, err)
	return c
}

// fill returns the job's array with the values that at gives.
func (j job) fill(at func(i int) float64) []byte {
	data := make([]byte, j.count()*j.Type.Size())
	for i := range j.count() {
		switch x := at(i); j.Type {
		case Int32:
			raw.Slice[int32](data)[i] = int32(x)
		case Int64:
			raw.Slice[int64](data)[i] = int64(x)
		case Float32:
			raw.Slice[float32](data)[i] = float32(x)
		case Float64:
			raw.Slice[float64](data)[i] = x
		}
	}
	return data
}

// waves returns a smooth field below 1 with some noise on it.
func (j job) waves(noise float64) func(int) float64 {
	random := rand.New(rand.NewPCG(1, 2))
	return func(i int) float64 {
		x := 0.0
		for axis, n := range j.Extents {
			x = math.Sin(x + float64(i%n)*0.03*float64(axis+1) + 1)
			i /= n
		}
		return x*(1-noise)*0.99 + noise*(2*random.Float64()-1)
	}
}

// encodeInPieces encodes an array so many blocks at a time.
func encodeInPieces(c *Codec, data []byte, blocks int) ([]byte, error) {
	var (
		bits   Bits
		pieces []Piece
	)
	for first := 0; first < c.Blocks(); first += blocks {
		if err := c.Encode(&bits, data[first/c.SlabBlocks()*c.SlabBytes():], first, min(first+blocks, c.Blocks())); err != nil {
			return nil, err
		}
		pieces = append(pieces, bits.Piece(func(size int) []byte { return bytes.Repeat([]byte{0xff}, size) }))
	}
	parts, _ := Join(pieces, 2)
	return bytes.Join(parts, nil), nil
}

func (j job) decode(t testing.TB, stream []byte, threads int) []byte {
	c, values := j.codec(t), bytes.Repeat([]byte{0xff}, j.count()*j.Type.Size())
	_, err := c.Decode(values, stream, 0, 0, c.Blocks(), threads)
	require.NoError(t, err)
	return values
}

// libzfp is a running testdata/libzfp.cpp.
type libzfp struct {
	in  io.Writer
	out *bufio.Reader
}

func startLibzfp(t testing.TB) libzfp {
	program, err := cxx.Build(t.Context(), testenv.ADIOS2(t), os.DirFS("testdata"), "libzfp.cpp", "-lzfp")
	require.NoError(t, err)
	command := exec.Command(program)
	in, err := command.StdinPipe()
	require.NoError(t, err)
	out, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		require.NoError(t, in.Close())
		require.NoError(t, command.Wait())
	})
	return libzfp{in, bufio.NewReader(out)}
}

func (l libzfp) do(t testing.TB, operation string, j job, data []byte) (result []byte, took time.Duration) {
	_, err := fmt.Fprintf(l.in, "%s %d %d %g %d %d %s\n%s", operation, j.Type, j.Mode.Limit, j.Mode.Value,
		len(data), len(j.Extents), strings.Trim(fmt.Sprint(j.Extents), "[]"), data)
	require.NoError(t, err)
	var size int
	_, err = fmt.Fscanln(l.out, &size, &took)
	require.NoError(t, err)
	result = make([]byte, size)
	_, err = io.ReadFull(l.out, result)
	require.NoError(t, err)
	return result, took
}

var (
	types  = []Type{Int32, Int64, Float32, Float64}
	shapes = [][]int{{1}, {2}, {7}, {64}, {8, 8}, {5, 6}, {3, 13}, {8, 4, 8}, {7, 5, 6}, {2, 9, 3}, {4, 8, 4, 4}, {5, 3, 6, 7}}
	modes  = []Mode{
		{Accuracy, 0}, {Accuracy, 1e-9}, {Accuracy, 1e-3}, {Accuracy, 0.7}, {Accuracy, 300},
		{Rate, 0.3}, {Rate, 1}, {Rate, 3.3}, {Rate, 8}, {Rate, 17.1}, {Rate, 31}, {Rate, 64}, {Rate, 200},
		{Precision, 0}, {Precision, 1}, {Precision, 7}, {Precision, 16}, {Precision, 17}, {Precision, 33}, {Precision, 64},
	}
)

func eachJob(visit func(job)) {
	for _, scalar := range types {
		for _, shape := range shapes {
			for _, mode := range modes {
				visit(job{scalar, shape, mode})
			}
		}
	}
}

// samples returns arrays that libzfp encodes soundly.
func (j job) samples() [][]byte {
	scale := [...]float64{Int32: 1 << 29, Int64: 1 << 61, Float32: 10, Float64: 10}[j.Type]
	smooth, rough := j.waves(1e-4), j.waves(1)
	return [][]byte{
		j.fill(func(i int) float64 { return scale * smooth(i) }),
		j.fill(func(i int) float64 { return scale * rough(i) }),
		j.fill(func(i int) float64 { return math.Ldexp(scale*rough(i), -i*7%40) }),
		j.fill(func(i int) float64 { return float64(i%37/36) * -5 }),
		j.fill(func(i int) float64 { return float64(1 - 2*(i%2)) }),
	}
}

func TestStreamsAndValuesAreThoseOfLibzfp(t *testing.T) {
	lib := startLibzfp(t)
	eachJob(func(j job) {
		for n, data := range j.samples() {
			stream, _ := lib.do(t, "encode", j, data)
			want, _ := lib.do(t, "decode", j, stream)
			require.Equal(t, want, j.decode(t, stream, 1), "%v, sample %d", j, n)
			if len(j.Extents) == maxAxes {
				continue
			}
			c := j.codec(t)
			ours, err := encodeInPieces(c, data, 1+n)
			if j.Mode.Limit == Accuracy && !j.within(data, want) {
				require.ErrorIs(t, err, ErrUnfit, "%v, sample %d", j, n)
				continue
			}
			if err != nil { // the padding of a block may miss the tolerance where no value does
				require.True(t, c.bounded && c.Blocks()*c.values > j.count(), "%v, sample %d", j, n)
				continue
			}
			require.Equal(t, stream, ours, "%v, sample %d", j, n)
		}
	})
}

// Any bits are a stream. These reach the exponents, overflows and runs that sound values do not.
func TestNoiseDecodesAsInLibzfp(t *testing.T) {
	lib, random := startLibzfp(t), rand.New(rand.NewPCG(3, 4))
	eachJob(func(j job) {
		c := j.codec(t)
		for thinning := range 4 {
			words := make([]uint64, c.Blocks()*(max(66*c.values, c.fixedBits)/64+1))
			for i := range words {
				words[i] = random.Uint64()
				for range 2 * thinning * (i % 8 / 2) / 3 {
					words[i] &= random.Uint64()
				}
			}
			want, _ := lib.do(t, "decode", j, raw.Bytes(words))
			require.True(t, bytes.Equal(want, j.decode(t, raw.Bytes(words), 1)), "%v", j)
		}
	})
}

func TestThreadsDecodeAsLibzfp(t *testing.T) {
	lib := startLibzfp(t)
	for _, shape := range [][]int{{50001}, {301, 403}, {70, 65, 67}, {33, 33, 33, 21}} {
		j := job{Float32, shape, Mode{Accuracy, 1e-3}}
		stream, _ := lib.do(t, "encode", j, j.fill(j.waves(0.01)))
		want, _ := lib.do(t, "decode", j, stream)
		require.True(t, bytes.Equal(want, j.decode(t, stream, 3)), "%v", j)
	}
}

// within reports whether got is within the job's accuracy of want.
func (j job) within(want, got []byte) bool {
	for i := range j.count() {
		var off float64
		switch j.Type {
		case Int32:
			off = float64(raw.Slice[int32](want)[i]) - float64(raw.Slice[int32](got)[i])
		case Int64:
			off = float64(raw.Slice[int64](want)[i] - raw.Slice[int64](got)[i])
		case Float32:
			off = float64(raw.Slice[float32](want)[i]) - float64(raw.Slice[float32](got)[i])
		case Float64:
			off = raw.Slice[float64](want)[i] - raw.Slice[float64](got)[i]
		}
		if !(math.Abs(off) <= j.Mode.Value) {
			return false
		}
	}
	return true
}
