package variable_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/variable"
)

// label is a codec that is only registered.
type label[T any] struct {
	variable.Codec[T]
	name string
}

func TestCodecsKeepTheirOrder(t *testing.T) {
	type kelvin float64
	type celsius float64
	first, second := label[kelvin]{name: "first"}, label[kelvin]{name: "second"}
	before := len(variable.CodecsOf[kelvin]()) // of an earlier run of this test
	variable.RegisterCodecs[kelvin](first)
	variable.RegisterCodecs[kelvin](second)
	clear(variable.CodecsOf[kelvin]())
	assert.Equal(t, []variable.Codec[kelvin]{first, second}, variable.CodecsOf[kelvin]()[before:])
	assert.Empty(t, variable.CodecsOf[celsius]())
}

func TestPlainNumbersHaveNoCodec(t *testing.T) {
	variable.RegisterCodecs[float64](label[float64]{})
	assert.Empty(t, variable.CodecsOf[float64]())
}

func TestEncodingSize(t *testing.T) {
	assert.Equal(t, 8, variable.Encoding{Type: variable.Float64}.Size())
	assert.Equal(t, 48, variable.Encoding{Type: variable.Float32, Shape: []int{2, 3, 2}}.Size())
}
