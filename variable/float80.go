package variable

import (
	"encoding/binary"
	"math"
	"math/big"
)

// Float80 is C's long double on x86-64:
//
//	0 significand u64, with its leading bit | 8 exponent, 15 bits, and sign | 10 padding
type Float80 [16]byte

const (
	float80Bias        = 16383
	float80MaxExponent = 0x7fff // the exponent of infinities and NaN
)

// Big returns f exactly, or nil if it is a NaN.
func (f Float80) Big() *big.Float {
	significand := binary.LittleEndian.Uint64(f[:])
	top := binary.LittleEndian.Uint16(f[8:])
	exponent := int(top & float80MaxExponent)
	negative := top > float80MaxExponent
	if exponent == float80MaxExponent {
		if significand<<1 != 0 {
			return nil
		}
		return new(big.Float).SetInf(negative)
	}
	x := new(big.Float).SetUint64(significand)
	x.SetMantExp(x, max(exponent, 1)-float80Bias-63)
	if negative {
		x.Neg(x)
	}
	return x
}

// Float64 returns the float64 nearest to f.
func (f Float80) Float64() float64 {
	x := f.Big()
	if x == nil {
		return math.NaN()
	}
	nearest, _ := x.Float64()
	return nearest
}
