package variable

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func valueOf[T any](t require.TestingT, x T) Value {
	stored, _ := TypeOf[T]()
	data, err := binary.Append(nil, binary.LittleEndian, x)
	require.NoError(t, err)
	v := NewValue(stored, data)
	require.Equal(t, data, v.Bytes())
	return v
}

type number interface {
	~int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func behavesAs[T number](t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.Make[T]().Draw(t, "x"), rapid.Make[T]().Draw(t, "y")
		v := valueOf(t, x)
		require.Equal(t, float64(x), v.Float64())
		require.Equal(t, complex(float64(x), 0), v.Complex128())
		require.Equal(t, int64(x), v.Int64())
		require.Equal(t, uint64(x), v.Uint64())
		require.Equal(t, cmp.Compare(x, y), v.Compare(valueOf(t, y)))
		if v.Type() == Float32 || v.Type() == Float64 {
			require.Equal(t, fmt.Sprintf("%g", any(x)), v.String())
		} else {
			require.Equal(t, fmt.Sprint(x), v.String())
		}
	})
}

func TestValueBehavesAsTheGoNumber(t *testing.T) {
	for _, test := range []func(*testing.T){
		behavesAs[int8], behavesAs[int16], behavesAs[int32], behavesAs[int64], behavesAs[Character],
		behavesAs[uint8], behavesAs[uint16], behavesAs[uint32], behavesAs[uint64], behavesAs[float32], behavesAs[float64],
	} {
		t.Run("", test)
	}
}

func TestCompareIsExactBeyondFloat64(t *testing.T) {
	assert.Equal(t, -1, valueOf(t, int64(1<<62)).Compare(valueOf(t, int64(1<<62+1))))
	assert.Equal(t, 1, valueOf(t, uint64(1<<63+1)).Compare(valueOf(t, uint64(1<<63))))
	assert.Equal(t, 1, valueOf(t, float80(0x3fff, 1<<63+1)).Compare(valueOf(t, float80(0x3fff, 1<<63))))
	assert.Equal(t, -1, valueOf(t, int8(-1)).Compare(valueOf(t, uint8(255))))
}

func TestComplexStringAndNaN(t *testing.T) {
	assert.Equal(t, 1.5-2i, valueOf(t, complex64(1.5-2i)).Complex128())
	assert.Equal(t, "(0.1+0.2i)", valueOf(t, complex64(0.1+0.2i)).String())
	assert.Equal(t, 0.1-3i, valueOf(t, 0.1-3i).Complex128())

	word := NewValue(String, []byte("K"))
	assert.Equal(t, "K", word.String())
	assert.Equal(t, 1, word.Compare(NewValue(String, nil)))
	assert.False(t, word.IsNaN())

	for _, nan := range []Value{valueOf(t, math.NaN()), valueOf(t, float32(math.NaN())), valueOf(t, float80(0x7fff, 3<<62))} {
		assert.True(t, nan.IsNaN())
		assert.Equal(t, "NaN", nan.String())
		assert.Equal(t, -1, nan.Compare(valueOf(t, float80(0xffff, 1<<63))))
	}
}

func TestInvalidValues(t *testing.T) {
	for _, v := range []Value{{}, NewValue(Int32, make([]byte, 3)), NewValue(Struct, nil), NewValue(99, make([]byte, 1))} {
		assert.False(t, v.IsValid())
		assert.True(t, math.IsNaN(v.Float64()))
		assert.Empty(t, v.String())
	}
}

func TestAttributeElements(t *testing.T) {
	a := Attribute{Type: Int16, Data: []byte{1, 0, 0xff, 0xff}}
	assert.Equal(t, 2, a.Len())
	assert.Equal(t, valueOf(t, int16(-1)), a.At(1))
}
