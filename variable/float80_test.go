package variable

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// float80 fills the padding too, as C leaves anything there.
func float80(signAndExponent uint16, significand uint64) Float80 {
	f := Float80{10: 0xa5, 15: 0xff}
	binary.LittleEndian.PutUint64(f[:], significand)
	binary.LittleEndian.PutUint16(f[8:], signAndExponent)
	return f
}

func TestFloat80(t *testing.T) {
	for _, c := range []struct {
		f       Float80
		digits  string // the first 21, as in C's float.h and printf
		nearest float64
	}{
		{float80(0x3fff, 1<<63), "1", 1},
		{float80(0x8000, 0), "-0", math.Copysign(0, -1)},
		{float80(0xc000, 0xc90fdaa22168c235), "-3.14159265358979323851", -math.Pi},
		{float80(0x3fff, 1<<63+1), "1.00000000000000000011", 1},
		{float80(0x7ffe, math.MaxUint64), "1.18973149535723176502e+4932", math.Inf(1)},
		{float80(1, 1<<63), "3.36210314311209350626e-4932", 0},
		{float80(0, 1), "3.64519953188247460253e-4951", 0},
		{float80(0xffff, 1<<63), "-Inf", math.Inf(-1)},
	} {
		assert.Equal(t, c.digits, c.f.Big().Text('g', 21))
		assert.Equal(t, math.Float64bits(c.nearest), math.Float64bits(c.f.Float64()), c.digits)
	}
	assert.Nil(t, float80(0x7fff, 3<<62).Big())
}

func TestFloat80HoldsEveryFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64Min(math.SmallestNonzeroFloat64).Draw(t, "x")
		fraction, exponent := math.Frexp(x)
		require.Equal(t, x, float80(uint16(exponent-1+16383), uint64(math.Ldexp(fraction, 64))).Float64())
	})
}
