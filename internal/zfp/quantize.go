package zfp

import (
	"math"

	"github.com/paso/paso/internal/raw"
)

func widthOf[I integer]() int { return 8 * raw.Size[I]() }

func asFloat[I integer](bits I) float64 {
	if widthOf[I]() == 32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}

func powerOfTwo(exponent int) float64 {
	if exponent < -1022 {
		return math.Ldexp(1, exponent)
	}
	return math.Float64frombits(uint64(exponent+1023) << 52)
}

// largest returns the bits of the float of largest magnitude, with the exponent at the top. NaN beats all others.
func largest[I integer](floats []I) uint64 {
	var even, odd uint64
	for ; len(floats) >= 2; floats = floats[2:] {
		even = max(even, uint64(floats[0])<<(65-widthOf[I]()))
		odd = max(odd, uint64(floats[1])<<(65-widthOf[I]()))
	}
	return max(even, odd)
}

// haveRoom reports whether the transform can add these integers without overflow.
func haveRoom[I integer](values []I) bool {
	var magnitudes I
	for _, v := range values {
		magnitudes |= max(v, -v)
	}
	return magnitudes>>(widthOf[I]()-2) == 0
}

// quantize scales floats that are below 2^exponent to integers with two bits of room.
func quantize[I integer](ints, floats []I, exponent int) {
	ints = ints[:len(floats)]
	shift := widthOf[I]() - 2 - exponent
	if shift > 1023 {
		// No float64 is that power of two. Here libzfp overflows, and stores noise.
		for i, v := range floats {
			ints[i] = I(math.Ldexp(asFloat(v), shift))
		}
		return
	}
	scale := powerOfTwo(shift)
	for i, v := range floats {
		ints[i] = I(asFloat(v) * scale)
	}
}

// dequantize undoes quantize in place. It rounds as libzfp does: the scale and the
// integer each to the values' own type, and then their product. There is no sum to fuse.
func dequantize[I integer](values []I, exponent int) {
	scale := powerOfTwo(exponent - (widthOf[I]() - 2))
	if widthOf[I]() == 32 {
		scale := float32(scale)
		for i, v := range values {
			values[i] = I(math.Float32bits(float32(v) * scale))
		}
		return
	}
	for i, v := range values {
		values[i] = I(math.Float64bits(float64(v) * scale))
	}
}
