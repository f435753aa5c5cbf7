package compress

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/machine/raw"
)

// zfpCase is an array and a mode.
type zfpCase struct {
	element     element.Type
	count       []int
	name, value string
}

func (c zfpCase) array() Array {
	t := zfpTypes[c.element]
	return Array{Type: c.element, ElementSize: t.parts * t.scalar.Size(), Count: c.count}
}

// values returns a field that is smooth along the array's own axes.
func (c zfpCase) values() []byte {
	t, data := zfpTypes[c.element], make([]byte, c.array().Size())
	for i := range len(data) / t.scalar.Size() {
		x, rest := float64(i%t.parts), i/t.parts
		for _, n := range slices.Backward(c.count) {
			x, rest = math.Sin(x+0.05*float64(rest%n)+1), rest/n
		}
		switch t.part {
		case element.Int32:
			raw.Slice[int32](data)[i] = int32(x * 1e6)
		case element.Int64:
			raw.Slice[int64](data)[i] = int64(x * 1e15)
		case element.Float32:
			raw.Slice[float32](data)[i] = float32(x)
		default:
			raw.Slice[float64](data)[i] = x
		}
	}
	return data
}

func (c zfpCase) tryEncode(t testing.TB, block lazy.Bytes, threads int) ([]byte, error) {
	encoder, err := NewEncoder("zfp", map[string]string{c.name: c.value})
	require.NoError(t, err)
	var out Output
	if err := encoder.Encode(&out, block, c.array(), threads); err != nil {
		return nil, err
	}
	return out.Read(0, make([]byte, out.Size()))
}

func (c zfpCase) encode(t testing.TB) []byte {
	frame, err := c.tryEncode(t, lazy.InMemory(c.values()), 2)
	require.NoError(t, err, "%v", c)
	return frame
}

// zfpReadOnly returns data as Bytes that must be Read.
func zfpReadOnly(data []byte) lazy.Bytes {
	return lazy.Bytes{Size: len(data), Read: func(offset int, buffer []byte) ([]byte, error) {
		return buffer[:copy(buffer, data[offset:][:len(buffer)])], nil
	}}
}

// zfpDecodeAll goes backwards, so that no segment can lean on the one before it.
func zfpDecodeAll(frame lazy.Bytes, a Array, threads int) (values []byte, segments int, err error) {
	d, err := Open(frame, a)
	if err != nil {
		return nil, 0, err
	}
	values = make([]byte, a.Size())
	for at := len(values); at > 0 && err == nil; segments++ {
		var end int
		if at, end, err = d.Segment(at - 1); err == nil {
			err = d.Decode(values[at:end:end], at, threads)
		}
	}
	return values, segments, err
}

func TestZFPSegmentsAndThreads(t *testing.T) {
	// Segments of many slabs, of one, and of several pieces.
	for _, count := range [][]int{{100001}, {333, 301}, {9, 101, 103}, {5, 161, 163}, {3, 3, 1, 101, 103}} {
		for _, c := range []zfpCase{{element.Float64, count, "accuracy", "1e-4"}, {element.Float64, count, "rate", "20.3"}, {element.Complex64, count, "precision", "24"}} {
			frame, values := c.encode(t), c.values()
			for _, threads := range []int{1, 7} {
				again, err := c.tryEncode(t, zfpReadOnly(values), threads)
				require.NoError(t, err)
				require.True(t, bytes.Equal(frame, again), "%v on %d threads", c, threads)
			}
			got, segments, err := zfpDecodeAll(lazy.InMemory(frame), c.array(), 1)
			require.NoError(t, err, "%v", c)
			assert.Greater(t, segments, 1, "%v", c)
			again, _, err := zfpDecodeAll(zfpReadOnly(frame), c.array(), 8)
			require.NoError(t, err)
			require.True(t, bytes.Equal(got, again), "%v", c)
			if c.element == element.Float64 {
				require.True(t, slices.EqualFunc(raw.Slice[float64](values), raw.Slice[float64](got),
					func(a, b float64) bool { return math.Abs(a-b) <= 1e-4 }), "%v", c)
			}
		}
	}
}

func TestZFPIndexLayout(t *testing.T) {
	c := zfpCase{element.Float64, []int{40000}, "accuracy", "0.5"}
	frame, err := c.tryEncode(t, lazy.InMemory(make([]byte, c.array().Size())), 1)
	require.NoError(t, err)
	want := "\x07\x01\x00\x00" + "\x01\x00\x00\x00\x00\x00\x00\x00" + "\x40\x9c\x00\x00\x00\x00\x00\x00" +
		"\x0a\x00\x00\x00" + "\x01\x00\x01" + "\x01\x08accuracy\x030.5" + string(make([]byte, 1256))
	index := raw.Bytes([]uint64{0, 8192, 8192, 8192, 2})
	require.Equal(t, want+string(index)+"\xae\xe1\x54\xa9"+"pasoZFP1", string(frame))
}

// zfpStockFrame returns what ADIOS2 2.12.1 made of sin(i/9), as 2x3x4x5 float32 at an accuracy of 0.25.
func zfpStockFrame(t testing.TB) []byte {
	frame, err := os.ReadFile("testdata/zfp_stock.frame")
	require.NoError(t, err)
	return frame
}

func TestZFPKeptFrame(t *testing.T) {
	got, _, err := zfpDecodeAll(lazy.InMemory(zfpStockFrame(t)), Array{Type: element.Float32, ElementSize: 4, Count: []int{2, 3, 4, 5}}, 1)
	require.NoError(t, err)
	for i, x := range raw.Slice[float32](got) {
		assert.InDelta(t, math.Sin(float64(i)/9), x, 0.25)
	}
}

func TestZFPDeclines(t *testing.T) {
	late := make([]float64, 100000)
	late[99999] = math.NaN()
	for name, test := range map[string]struct {
		zfpCase
		values []byte
	}{
		"NaN":                {zfpCase{element.Float64, []int{100000}, "rate", "8"}, raw.Bytes(late)},
		"one element":        {zfpCase{element.Float64, []int{1, 1}, "rate", "8"}, make([]byte, 8)},
		"too wide a range":   {zfpCase{element.Float64, []int{4}, "accuracy", "1e-3"}, raw.Bytes([]float64{1e30, 1, 2, 3})},
		"inexact integers":   {zfpCase{element.Int32, []int{4}, "accuracy", "0.1"}, raw.Bytes([]int32{1, 0, 0, 0})},
		"no bit for a block": {zfpCase{element.Int32, []int{4}, "rate", "0.1"}, make([]byte, 16)},
	} {
		_, err := test.tryEncode(t, lazy.InMemory(test.values), 2)
		assert.ErrorIs(t, err, errRaw, name)
	}
}

func TestZFPParameters(t *testing.T) {
	for _, wrong := range []map[string]string{
		nil, {"rate": "8", "accuracy": "1"}, {"rate": "0"}, {"rate": "65"}, {"precision": "0"}, {"precision": "1.5"},
		{"accuracy": "-1"}, {"accuracy": "nan"}, {"tolerance": "1"},
	} {
		_, err := NewEncoder("ZFP", wrong)
		assert.ErrorIs(t, err, errs.ErrInvalid, "%v", wrong)
	}
	encoder, err := NewEncoder("ZFP", map[string]string{"Accuracy": "1e-3", "backend": "serial"})
	require.NoError(t, err)
	assert.NoError(t, encoder.Accepts(element.Complex64, 6))
	assert.ErrorContains(t, encoder.Accepts(1, 1), "only float32")
}

func TestZFPRefusesDamage(t *testing.T) {
	for _, c := range []zfpCase{{element.Float32, []int{9, 10}, "accuracy", "0.01"}, {element.Int64, []int{9, 10}, "rate", "8"}} {
		frame := c.encode(t)
		for size := range len(frame) - 8 {
			_, _, err := zfpDecodeAll(lazy.InMemory(frame[:size]), c.array(), 1)
			require.ErrorIs(t, err, errs.ErrDamaged, "%v cut to %d", c, size)
		}
		for _, other := range []zfpCase{{element: c.element, count: []int{9, 11}}, {element: element.Int32, count: c.count}} {
			_, err := Open(lazy.InMemory(frame), other.array())
			require.ErrorIs(t, err, errs.ErrDamaged)
		}
		binary.LittleEndian.PutUint64(frame[12:], 1<<50)
		c.count = []int{9, 1 << 50}
		_, err := Open(lazy.InMemory(frame), c.array())
		require.ErrorContains(t, err, "too few")
	}

	c := zfpCase{element.Float64, []int{40000}, "accuracy", "0.5"}
	frame := c.encode(t)
	for i := len(frame) - zfpFooterSize - 16; i < len(frame); i++ {
		frame[i] ^= 1
		_, _, err := zfpDecodeAll(lazy.InMemory(frame), c.array(), 1)
		require.ErrorIs(t, err, errs.ErrDamaged, "byte %d of the index", i)
		frame[i] ^= 1
	}
}

func TestZFPRefusesAnIndexThatDoesNotFit(t *testing.T) {
	c := zfpCase{element.Float64, []int{40000}, "accuracy", "0.5"}
	sound := c.encode(t)
	for field := range 4 {
		for _, wrong := range []uint64{3, 1 << 40, math.MaxInt64, math.MaxUint64} {
			frame := slices.Clone(sound)
			index := frame[len(frame)-zfpFooterSize-16:]
			binary.LittleEndian.PutUint64(index[8*field:], wrong)
			binary.LittleEndian.PutUint32(index[40:], zfpChecksum(index[:40]))
			_, _, err := zfpDecodeAll(lazy.InMemory(frame), c.array(), 1)
			require.ErrorIs(t, err, errs.ErrDamaged, "field %d is %d", field, wrong)
		}
	}
}

// FuzzZFP takes the array from the frame, so that changed extents get past Open.
func FuzzZFP(f *testing.F) {
	for _, c := range []zfpCase{
		{element.Float64, []int{33000}, "accuracy", "4"}, {element.Float32, []int{5, 6, 7}, "rate", "3"}, {element.Int32, []int{9, 3}, "precision", "20"},
	} {
		f.Add(c.encode(f))
	}
	f.Add(zfpStockFrame(f))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if len(frame) < 64 || frame[0] != codeZFP || frame[4] > 5 {
			return
		}
		c := zfpCase{element: element.Type(frame[12+8*frame[4]])}
		for i := range int(frame[4]) {
			c.count = append(c.count, int(binary.LittleEndian.Uint16(frame[12+8*i:])))
			if size := c.array().Size(); size == 0 || size > 1<<20 {
				return
			}
		}
		one, _, err := zfpDecodeAll(lazy.InMemory(frame), c.array(), 1)
		two, _, again := zfpDecodeAll(zfpReadOnly(frame), c.array(), 2)
		require.Equal(t, fmt.Sprint(err), fmt.Sprint(again))
		require.True(t, err != nil || bytes.Equal(one, two))
	})
}

// BenchmarkZFP is for -cpu 1,2. A frame without its index is decoded as those of ADIOS2 are.
func BenchmarkZFP(b *testing.B) {
	c := zfpCase{element.Float64, []int{128, 128, 128}, "accuracy", "1e-6"}
	values, frame := c.values(), c.encode(b)
	index, err := findZFPIndex(lazy.InMemory(frame), 0)
	require.NoError(b, err)
	b.Run("encode", func(b *testing.B) {
		encoder, err := NewEncoder("zfp", map[string]string{c.name: c.value})
		require.NoError(b, err)
		b.SetBytes(int64(len(values)))
		for out := new(Output); b.Loop(); out.Reset() {
			require.NoError(b, encoder.Encode(out, lazy.InMemory(values), c.array(), runtime.GOMAXPROCS(0)))
		}
	})
	b.Run("decode-without-index", func(b *testing.B) {
		d, err := Open(lazy.InMemory(frame[:len(frame)-len(index)-4-len(zfpMagic)]), c.array())
		require.NoError(b, err)
		b.SetBytes(int64(len(values)))
		for b.Loop() {
			require.NoError(b, d.Decode(values, 0, runtime.GOMAXPROCS(0)))
		}
	})
}
