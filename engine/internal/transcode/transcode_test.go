package transcode_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

func convert[D, S any](x S) (y D, err error) {
	stored, _ := variable.TypeOf[S]()
	wanted, _ := variable.TypeOf[D]()
	codec, err := transcode.BetweenNumbers(stored, wanted)
	if err == nil {
		err = codec.Decode(raw.Bytes(raw.One(&y)), raw.Bytes(raw.One(&x)))
	}
	return y, err
}

func fits[D, S any](t *testing.T, x S, want D) {
	t.Helper()
	got, err := convert[D](x)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func refused[D, S any](t *testing.T, x S, kind error) {
	t.Helper()
	_, err := convert[D](x)
	assert.ErrorIs(t, err, kind)
}

func TestNumbersAreConvertedOrRefused(t *testing.T) {
	fits(t, float32(0.5), 0.5)
	fits(t, 0.1, float32(0.1))
	fits(t, math.Inf(-1), float32(math.Inf(-1)))
	fits(t, -128.0, int8(-128))
	fits(t, int64(255), uint8(255))
	fits(t, uint64(math.MaxInt64), int64(math.MaxInt64))
	fits(t, -float64(1<<63), int64(math.MinInt64))
	fits(t, int16(3), complex64(3))
	fits(t, complex64(1+2i), 1+2i)

	refused[float32](t, 1e300, errs.ErrOutOfRange)
	refused[complex64](t, 1e300i, errs.ErrOutOfRange)
	refused[int8](t, 300, errs.ErrOutOfRange)
	refused[int32](t, 0.5, errs.ErrOutOfRange)
	refused[int64](t, math.NaN(), errs.ErrOutOfRange)
	refused[int64](t, float64(1<<63), errs.ErrOutOfRange)
	refused[uint64](t, float64(1<<64), errs.ErrOutOfRange)
	refused[uint64](t, int8(-1), errs.ErrOutOfRange)
	refused[int64](t, uint64(1<<63), errs.ErrOutOfRange)
	refused[float64](t, 1i, errs.ErrInvalid)
}

func TestLayoutOfAStruct(t *testing.T) {
	type vector struct{ X, Y float32 }
	type particle struct {
		Kind     uint8 `paso:"kind"`
		Stress   [2][3]float64
		_        [4]byte
		Velocity vector
	}
	layout, err := transcode.LayoutOf(reflect.TypeFor[particle]())
	require.NoError(t, err)
	assert.Equal(t, &variable.Layout{Name: "particle", Size: 72, Fields: []variable.Field{
		{Name: "kind", Type: variable.Uint8, Count: 1},
		{Name: "Stress", Type: variable.Float64, Offset: 8, Count: 6},
		{Name: "Velocity.X", Type: variable.Float32, Offset: 60, Count: 1},
		{Name: "Velocity.Y", Type: variable.Float32, Offset: 64, Count: 1},
	}}, layout)

	for _, other := range []reflect.Type{
		reflect.TypeFor[struct{}](), reflect.TypeFor[struct{ Name string }](), reflect.TypeFor[struct{ Alive bool }](),
		reflect.TypeFor[struct{ Next *int }](), reflect.TypeFor[struct{ _ []int }](), reflect.TypeFor[struct{ Corners [2]vector }](),
	} {
		_, err := transcode.LayoutOf(other)
		assert.ErrorIs(t, err, errs.ErrInvalid, other)
	}
}
