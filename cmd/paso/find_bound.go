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

// boundsAs returns the least and the greatest number of an ordered type that lie within the bounds.
func boundsAs(t variable.Type, least, greatest bound) (low, high variable.Value) {
	switch t {
	case variable.Float32:
		x, y := reals(least, greatest, (*big.Float).Float32, math.Nextafter32)
		return valueOf(t, x), valueOf(t, y)
	case variable.Float64:
		x, y := reals(least, greatest, (*big.Float).Float64, math.Nextafter)
		return valueOf(t, x), valueOf(t, y)
	case variable.LongDouble:
		return valueOf(t, nearestFloat80(least.or(-1))), valueOf(t, nearestFloat80(greatest.or(+1)))
	}
	first, last := integers(t, least.or(-1), greatest.or(+1))
	return valueOf(t, first), valueOf(t, last)
}

// valueOf returns the first bytes of a number as a value of type t.
func valueOf[N float32 | float64 | uint64 | variable.Float80](t variable.Type, number N) variable.Value {
	data, _ := binary.Append(nil, binary.LittleEndian, number) // cannot fail for these types
	return variable.NewValue(t, data[:t.Size()])
}

func isUnsigned(t variable.Type) bool { return variable.Uint8 <= t && t <= variable.Uint64 }

// integers returns the bits of the first and the last integer of type t from low to high.
// If there is none, the first is above the last.
func integers(t variable.Type, low, high *big.Float) (first, last uint64) {
	last = math.MaxUint64 >> (64 - 8*t.Size())
	if !isUnsigned(t) {
		last /= 2
		first = ^last
	}
	bottom, top := new(big.Float).SetInt64(int64(first)), new(big.Float).SetUint64(last)
	if low.Cmp(top) > 0 || high.Cmp(bottom) < 0 {
		return last, first
	}
	if low.Cmp(bottom) > 0 {
		first = roundTowards(low, +1)
	}
	if high.Cmp(top) < 0 {
		last = roundTowards(high, -1)
	}
	return first, last
}

// roundTowards returns the bits of x rounded up if sign is 1, or down if it is -1.
func roundTowards(x *big.Float, sign int64) uint64 {
	n, accuracy := x.Int(nil)
	if int64(accuracy) == -sign {
		n.Add(n, big.NewInt(sign))
	}
	if n.IsInt64() {
		return uint64(n.Int64())
	}
	return n.Uint64()
}

// reals rounds both bounds. Each becomes the nearest number of the variable's type, so that 0.1 finds what is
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

func nearestFloat80(x *big.Float) (f variable.Float80) {
	const bias = 16383
	const infinite = 0x7fff // the exponent of an infinity
	var fraction big.Float  // from a half up to 1
	exponent := new(big.Float).SetPrec(64).Set(x).MantExp(&fraction) - 1 + bias
	significand, _ := fraction.SetMantExp(fraction.Abs(&fraction), 64).Uint64()
	switch {
	case x.IsInf() || exponent >= infinite:
		significand = 1 << 63
		exponent = infinite
	case x.Sign() == 0:
		exponent = 0
	case exponent < 1:
		significand >>= 1 - exponent
		exponent = 0
	}
	if x.Signbit() {
		exponent |= 1 << 15
	}
	binary.LittleEndian.PutUint64(f[:], significand)
	binary.LittleEndian.PutUint16(f[8:], uint16(exponent))
	return f
}
