package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/paso/paso/variable"
)

// A bound is the value of --min or --max. It keeps its digits until the variable's type is known.
type bound struct {
	text  string
	value *big.Float // nil if the flag was not given
}

// String, Set and Type make a bound a flag's value.
func (b *bound) String() string { return b.text }
func (b *bound) Type() string   { return "number" }

func (b *bound) Set(text string) (err error) {
	const bits = 256
	if b.value, _, err = big.ParseFloat(text, 10, bits, big.ToNearestEven); err != nil {
		return fmt.Errorf("%q is not a number", text)
	}
	b.text = text
	return nil
}

// or returns the bound or, if there is none, the infinity of the given sign.
func (b bound) or(sign int) *big.Float {
	if b.value == nil {
		return new(big.Float).SetInf(sign < 0)
	}
	return b.value
}

// integers returns the first and the last T within the bounds. If there is none, the first is above the last.
func integers[T ~int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](least, greatest bound) (T, T) {
	lowest, highest := T(0), ^T(0)
	if highest < 0 {
		lowest = T(1) << (8*binary.Size(lowest) - 1)
		highest = ^lowest
	}
	bottom, top := new(big.Float).SetInt64(int64(lowest)), new(big.Float).SetUint64(uint64(highest))
	low, high := least.or(-1), greatest.or(+1)
	if low.Cmp(top) > 0 || high.Cmp(bottom) < 0 {
		return highest, lowest
	}
	// inward rounds x, which is within T's range, up or down.
	inward := func(x *big.Float, by int64) T {
		n, accuracy := x.Int(nil)
		if int64(accuracy) == -by {
			n.Add(n, big.NewInt(by))
		}
		if n.IsInt64() {
			return T(n.Int64())
		}
		return T(n.Uint64())
	}
	if low.Cmp(bottom) > 0 {
		lowest = inward(low, +1)
	}
	if high.Cmp(top) < 0 {
		highest = inward(high, -1)
	}
	return lowest, highest
}

// A real bound becomes the nearest number of the variable's type, so that 0.1 finds what is
// printed as 0.1. But one that is too small or too large for the type does not let in 0 or infinity.
func reals[T float32 | float64](least, greatest bound, nearest func(*big.Float) (T, big.Accuracy), next func(x, towards T) T) (T, T) {
	round := func(b bound, sign int) T {
		x, accuracy := nearest(b.or(sign))
		if int(accuracy) == sign && (x == 0 || math.IsInf(float64(x), 0)) {
			return next(x, T(math.Inf(-sign)))
		}
		return x
	}
	return round(least, -1), round(greatest, +1)
}

func float32s(least, greatest bound) (float32, float32) {
	return reals(least, greatest, (*big.Float).Float32, math.Nextafter32)
}

func float64s(least, greatest bound) (float64, float64) {
	return reals(least, greatest, (*big.Float).Float64, math.Nextafter)
}

func float80s(least, greatest bound) (variable.Float80, variable.Float80) {
	return nearestFloat80(least.or(-1)), nearestFloat80(greatest.or(+1))
}

func nearestFloat80(x *big.Float) (f variable.Float80) {
	const bias, infinite = 16383, 0x7fff
	var fraction big.Float // from a half up to 1
	exponent := new(big.Float).SetPrec(64).Set(x).MantExp(&fraction) - 1 + bias
	significand, _ := fraction.SetMantExp(fraction.Abs(&fraction), 64).Uint64()
	switch {
	case x.IsInf() || exponent >= infinite:
		significand, exponent = 1<<63, infinite
	case x.Sign() == 0:
		exponent = 0
	case exponent < 1:
		significand, exponent = significand>>(1-exponent), 0
	}
	if x.Signbit() {
		exponent |= 1 << 15
	}
	binary.LittleEndian.PutUint64(f[:], significand)
	binary.LittleEndian.PutUint16(f[8:], uint16(exponent))
	return f
}
