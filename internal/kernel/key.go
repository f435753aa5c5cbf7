package kernel

import "encoding/binary"

// key is an element recoded so that values of every type compare as unsigned
// integers do: the sign bit is flipped, and so is the rest of a negative float.
type key element

func (k key) less(other key) bool {
	return k.high < other.high || k.high == other.high && k.low < other.low
}

func (n Number) signBit() uint64 { return 1 << (8*sizes[n] - 1) }

// key recodes the value in the low bytes of bits. n is not Float80.
func (n Number) key(bits uint64) key {
	sign := n.signBit()
	mask := sign<<1 - 1
	bits &= mask
	switch {
	case n <= Int64:
		return key{low: bits ^ sign}
	case n <= Uint64:
		return key{low: bits}
	case bits > sign: // negative, and not -0
		return key{low: bits ^ mask}
	}
	return key{low: bits | sign}
}

// element undoes the recoding. Bits beyond the size of n have no meaning.
func (n Number) element(k key) element {
	sign := n.signBit()
	switch {
	case n == Float80 && k.high&sign80 != 0:
		return element{k.low, k.high ^ sign80}
	case n == Float80, n >= Float32 && k.low&sign == 0:
		return element{^k.low, ^k.high}
	case n >= Uint8 && n <= Uint64:
		return element(k)
	}
	return element{low: k.low ^ sign}
}

// A Float80 is a 64-bit significand whose top bit is the integer part, then 15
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
