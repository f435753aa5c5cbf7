package variable

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func storedAs[T any](t *testing.T, want Type) {
	t.Helper()
	got, ok := TypeOf[T]()
	goType := reflect.TypeFor[T]()
	assert.Equal(t, want, got, goType)
	assert.Equal(t, want.IsValid(), ok, goType)
	if want.Size() > 0 {
		assert.EqualValues(t, goType.Size(), got.Size(), goType)
	}
}

func TestTypeOf(t *testing.T) {
	type kelvin float64
	storedAs[int8](t, Int8)
	storedAs[int16](t, Int16)
	storedAs[int32](t, Int32)
	storedAs[int64](t, Int64)
	storedAs[int](t, Int64)
	storedAs[uint8](t, Uint8)
	storedAs[bool](t, Uint8)
	storedAs[uint16](t, Uint16)
	storedAs[uint32](t, Uint32)
	storedAs[uint64](t, Uint64)
	storedAs[uint](t, Uint64)
	storedAs[float32](t, Float32)
	storedAs[float64](t, Float64)
	storedAs[kelvin](t, Float64)
	storedAs[Float80](t, LongDouble)
	storedAs[complex64](t, Complex64)
	storedAs[complex128](t, Complex128)
	storedAs[string](t, String)
	storedAs[Character](t, Char)

	storedAs[[16]byte](t, 0)
	storedAs[[]float64](t, 0)
	storedAs[*int](t, 0)
	storedAs[uintptr](t, 0)
	storedAs[any](t, 0)
	storedAs[struct{ x float64 }](t, 0)
}

func TestNumbersOutsideTheEnumerations(t *testing.T) {
	for _, unknown := range []Type{0, Struct + 1, 255} {
		assert.False(t, unknown.IsValid() || unknown.IsOrdered())
		assert.Zero(t, unknown.Size())
		assert.Regexp(t, `^Type\(\d+\)$`, unknown.String())
	}
	assert.Equal(t, []string{"Kind(0)", "global value", "joined array", "Kind(6)"},
		[]string{Kind(0).String(), GlobalValue.String(), JoinedArray.String(), Kind(6).String()})
}

func TestElementSize(t *testing.T) {
	assert.Equal(t, 16, Info{Type: Complex128}.ElementSize())
	assert.Equal(t, 24, Info{Type: Struct, Layout: &Layout{Size: 24}}.ElementSize())
	assert.Zero(t, Info{Type: Struct}.ElementSize())
}
