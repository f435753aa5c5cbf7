package zfp

import "math/bits"

// A plane has one bit of each coefficient of a block, the first one's lowest. It is one
// word, or four for a block of four axes. Plane 0 has the highest bits.

// transpose mirrors four squares of 16 by 16 bits that lie side by side in t.
func transpose(t *[16]uint64) {
	for i := range 4 {
		a, c := exchange(t[i], t[i+8], 8, 0x00ff_00ff_00ff_00ff)
		b, d := exchange(t[i+4], t[i+12], 8, 0x00ff_00ff_00ff_00ff)
		t[i], t[i+4] = exchange(a, b, 4, 0x0f0f_0f0f_0f0f_0f0f)
		t[i+8], t[i+12] = exchange(c, d, 4, 0x0f0f_0f0f_0f0f_0f0f)
	}
	for i := 0; i <= 12; i += 4 {
		a, c := exchange(t[i], t[i+2], 2, 0x3333_3333_3333_3333)
		b, d := exchange(t[i+1], t[i+3], 2, 0x3333_3333_3333_3333)
		t[i], t[i+1] = exchange(a, b, 1, 0x5555_5555_5555_5555)
		t[i+2], t[i+3] = exchange(c, d, 1, 0x5555_5555_5555_5555)
	}
}

// exchange swaps the bits of b under the mask with those of a that lie shift higher.
func exchange(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
	differ := (a>>shift ^ b) & mask
	return a ^ differ<<shift, b ^ differ
}

// batch is how many planes are made at once.
const batch = 16

// lanes puts side by side the 16 bits of four coefficients that start at bit shift.
func lanes(a, b, c, d uint64, shift int) uint64 {
	shift &= 63
	return a>>shift&0xffff | b>>shift&0xffff<<16 | c>>shift&0xffff<<32 | d>>shift<<48
}

// toPlanes makes a batch of planes, from plane first on, of 16 or 64 coefficients.
// The batches of a block must be made in order, as 16 coefficients are transposed once, into t.
func toPlanes(planes, t *[batch]uint64, u *coefficients, values, first int) {
	shift := (48 - first) & 63
	switch values {
	case 16:
		if first == 0 {
			*t = [batch]uint64(u[:])
			transpose(t)
		}
		for i := range planes {
			planes[i] = t[15-i] >> shift & 0xffff
		}
	default:
		for i := range t {
			t[i] = lanes(u[i], u[i+16], u[i+32], u[i+48], shift)
		}
		transpose(t)
		for i := range planes {
			planes[i] = t[15-i]
		}
	}
}

// fromPlanes makes coefficients of their highest planes, with zeros for the other bits.
// It returns how many it has made: all those after them are zero, as most are in smooth data.
func fromPlanes(u *coefficients, planes []uint64, values int) int {
	if values == maxValues {
		for word := range 4 {
			fromPlanes64((*[64]uint64)(u[64*word:]), planes, word, 4)
		}
		return values
	}
	var ones uint64
	for _, plane := range planes {
		ones |= plane
	}
	if ones < 1<<16 {
		t := (*[batch]uint64)(u[:])
		*t = [batch]uint64{}
		for i, plane := range planes {
			t[^i&15] |= plane << (^i & 48)
		}
		transpose(t)
	} else {
		fromPlanes64((*[64]uint64)(u[:]), planes, 0, 1)
	}
	return bits.Len64(ones)
}

// fromPlanes64 uses one word, from at on, of planes that have step words each. There is at least one.
func fromPlanes64(u *[64]uint64, planes []uint64, at, step int) {
	for shift := 48; at < len(planes); shift -= batch {
		var t [batch]uint64
		for i := batch - 1; i >= 0 && at < len(planes); i-- {
			t[i] = planes[at]
			at += step
		}
		transpose(&t)
		if shift == 48 {
			for i := range t {
				u[i], u[i+16], u[i+32], u[i+48] = t[i]<<48, t[i]>>16<<48, t[i]>>32<<48, t[i]>>48<<48
			}
			continue
		}
		for i := range t {
			u[i] |= t[i] & 0xffff << (shift & 63)
			u[i+16] |= t[i] >> 16 & 0xffff << (shift & 63)
			u[i+32] |= t[i] >> 32 & 0xffff << (shift & 63)
			u[i+48] |= t[i] >> 48 << (shift & 63)
		}
	}
}
