package kernel

import (
	"encoding/binary"

	"github.com/paso/paso/internal/base/element"
)

// key is an element recoded so that values of every type compare as unsigned
// integers do: the sign bit is flipped, and so is the rest of a negative float.
type key bitPattern

func (k key) less(other key) bool {
	return k.high < other.high || k.high == other.high && k.low < other.low
}

func signBit(typ element.Type) uint64 { return 1 << (8*typ.Size() - 1) }

// keyOf recodes the value in the low bytes of bits. typ is not LongDouble.
func keyOf(typ element.Type, bits uint64) key {
	sign := signBit(typ)
	mask := sign<<1 - 1
	bits &= mask
	switch {
	case typ <= element.Int64:
		return key{low: bits ^ sign}
	case typ <= element.Uint64:
		return key{low: bits}
	case bits > sign: // negative, and not -0
		return key{low: bits ^ mask}
	}
	return key{low: bits | sign}
}

// bitsOf undoes keyOf. Bits beyond the size of typ have no meaning.
func bitsOf(typ element.Type, k key) bitPattern {
	sign := signBit(typ)
	switch {
	case typ == element.LongDouble && k.high&sign80 != 0:
		return bitPattern{k.low, k.high ^ sign80}
	case typ == element.LongDouble, typ >= element.Float32 && k.low&sign == 0:
		return bitPattern{^k.low, ^k.high}
	case typ >= element.Uint8 && typ <= element.Uint64:
		return bitPattern(k)
	}
	return bitPattern{low: k.low ^ sign}
}

// A LongDouble is a 64-bit significand whose top bit is the integer part, then 15
// bits of exponent and the sign, then six bytes of padding.
const (
	integer80  = 1 << 63
	exponent80 = 0x7fff
	sign80     = 0x8000
)

func (r *Range) addFloat80(data []byte) {
	for ; len(data) >= 16; data = data[16:] {
		if k, ok := key80(binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint16(data[8:])); ok {
			r.include(k, k)
		}
	}
}

// key80 reports false for NaN, and for the encodings that the x87 refuses to
// order: those with an exponent but no integer bit.
func key80(significand uint64, top uint16) (key, bool) {
	exponent := top & exponent80
	switch {
	case exponent == exponent80 && significand != integer80, exponent != 0 && significand < integer80:
		return key{}, false
	case significand == 0:
		top = 0
	case exponent == 0 && significand >= integer80:
		top++ // a pseudo-denormal has the value it would have with exponent 1
	}
	if top&sign80 != 0 {
		return key{^significand, ^top}, true
	}
	return key{significand, top | sign80}, true
}
