package kernel

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/raw"
)

type ordered interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func bounds(n element.Type, data []byte) []byte {
	r := NewRange(n)
	r.Add(data)
	return r.Append(nil)
}

func bytesOf[T ordered](values ...T) []byte { return raw.Bytes(values) }

func TestRange(t *testing.T) {
	inf, nan, tiny := math.Inf(1), math.NaN(), math.SmallestNonzeroFloat64
	minusZero := math.Copysign(0, -1)
	testType[int8](t, "int8", element.Int8, math.MinInt8, math.MaxInt8, -1)
	testType[int16](t, "int16", element.Int16, math.MinInt16, math.MaxInt16, -1)
	testType[int32](t, "int32", element.Int32, math.MinInt32, math.MaxInt32, -1)
	testType[int64](t, "int64", element.Int64, math.MinInt64, math.MaxInt64, -1)
	testType[uint8](t, "uint8", element.Uint8, 0, math.MaxUint8, 1<<7)
	testType[uint16](t, "uint16", element.Uint16, 0, math.MaxUint16, 1<<15)
	testType[uint32](t, "uint32", element.Uint32, 0, math.MaxUint32, 1<<31)
	testType[uint64](t, "uint64", element.Uint64, 0, math.MaxUint64, 1<<63)
	testType(t, "float32", element.Float32, -math.MaxFloat32, math.MaxFloat32,
		float32(inf), float32(-inf), float32(nan), float32(minusZero), math.Float32frombits(0xff800001))
	testType(t, "float64", element.Float64, -math.MaxFloat64, math.MaxFloat64,
		inf, -inf, nan, minusZero, tiny, -tiny, math.Float64frombits(0xfff0<<48|1))
}

func testType[T ordered](t *testing.T, name string, n element.Type, lowest, largest T, special ...T) {
	t.Run(name+"/empty", func(t *testing.T) {
		require.Equal(t, bytesOf(largest, lowest), bounds(n, nil))
	})
	t.Run(name+"/every place", func(t *testing.T) { testEveryPlace[T](t, n) })
	t.Run(name+"/model", rapid.MakeCheck(func(t *rapid.T) {
		// A few values, often repeated, make all-NaN and all-zero arrays likely.
		value := rapid.OneOf(rapid.Make[T](), rapid.SampledFrom(append(special, 0, lowest, largest)))
		palette := rapid.SliceOfN(value, 1, 6).Draw(t, "palette")
		length := rapid.IntRange(1, 300).Draw(t, "length")
		values := rapid.SliceOfN(rapid.SampledFrom(palette), length, length).Draw(t, "values")
		shift := rapid.IntRange(0, 31).Draw(t, "shift")
		data := append(make([]byte, shift), raw.Bytes(values)...)[shift:]
		want := model(n, values)
		require.Equal(t, want, bounds(n, data))

		cut := n.Size() * rapid.IntRange(0, length).Draw(t, "cut")
		head, rest := NewRange(n), NewRange(n)
		head.Add(data[:cut])
		rest.Add(data[cut:])
		merged := rest
		merged.Merge(&head)
		require.Equal(t, want, merged.Append(nil), "merged")
		rest.Add(data[:cut])
		require.Equal(t, want, rest.Append(nil), "added out of order")

		lo, hi := minMax(n, data)
		twinLo, twinHi := minMaxGo(n, data)
		require.Equal(t, []key{keyOf(n, twinLo), keyOf(n, twinHi)}, []key{keyOf(n, lo), keyOf(n, hi)}, "twin")
	}))
}

func model[T ordered](n element.Type, values []T) []byte {
	numbers := slices.DeleteFunc(slices.Clone(values), func(x T) bool { return math.IsNaN(float64(x)) })
	switch {
	case len(numbers) == 0 && n == element.Float32:
		return bytesOf[uint32](0x7fc00000, 0x7fc00000)
	case len(numbers) == 0:
		return bytesOf[uint64](0x7ff8<<48, 0x7ff8<<48)
	}
	for i, x := range numbers {
		if x == 0 {
			numbers[i] = 0
		}
	}
	return bytesOf(slices.Min(numbers), slices.Max(numbers))
}

// testEveryPlace moves the bounds through arrays that are fenced with values
// beyond them, so it shows an element skipped and an element too many.
func testEveryPlace[T ordered](t *testing.T, n element.Type) {
	size, want := n.Size(), bytesOf[T](2, 4)
	fence := raw.Bytes(slices.Repeat([]T{1, 5}, 200))
	for length := 2; length*size <= 330; length++ {
		shift := length * 7 % 32
		data := append(make([]byte, shift), fence...)[shift+32:][:length*size]
		for place := range length {
			values := slices.Repeat([]T{3}, length)
			values[place], values[(place+1)%length] = 2, 4
			copy(data, raw.Bytes(values))
			if got := bounds(n, data); !slices.Equal(want, got) {
				require.Equal(t, want, got, "at %d of %d", place, length)
			}
		}
	}
}

func float80(top uint16, significand uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, significand), uint64(top))
}

func TestFloat80(t *testing.T) {
	zero, nan := float80(0, 0), float80(0x7fff, 3<<62)
	lowest, largest := float80(0xfffe, math.MaxUint64), float80(0x7ffe, math.MaxUint64)
	ascending := [][]byte{
		float80(0xffff, 1<<63), lowest, float80(0xc000, 1<<63), float80(0xbfff, 1<<63+1), float80(0xbfff, 1<<63),
		float80(0x8000, 1), zero, float80(0, 1), float80(1, 1<<63),
		float80(0x3fff, 1<<63), float80(0x3fff, 1<<63+1), float80(0x4000, 1<<63), largest, float80(0x7fff, 1<<63),
	}
	unnormal := float80(0x4000, 1)
	for i, lo := range ascending {
		for _, hi := range ascending[i:] {
			require.Equal(t, slices.Concat(lo, hi), bounds(element.LongDouble, slices.Concat(nan, hi, unnormal, lo)))
		}
	}
	require.Equal(t, slices.Concat(largest, lowest), bounds(element.LongDouble, nil))
	require.Equal(t, slices.Concat(nan, nan), bounds(element.LongDouble, float80(0xffff, 1<<63+1)))

	minusZero := float80(0x8000, 0)
	minusZero[15] = 0xaa // compilers leave anything in the padding
	require.Equal(t, slices.Concat(zero, zero), bounds(element.LongDouble, minusZero))
}

func BenchmarkRange(b *testing.B) {
	names := []string{"", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"}
	for n := element.Int8; n <= element.Float64; n++ {
		r := NewRange(n)
		benchmarkSizes(b, names[n], []int{1024, 24_000, 256 << 10, cold}, r.Add)
		benchmarkSizes(b, names[n]+"-twin", []int{256 << 10}, func(data []byte) { minMaxGo(n, data) })
	}
}
