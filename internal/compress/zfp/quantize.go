package zfp

import (
	"math"

	"github.com/paso/paso/internal/machine/raw"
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
		return math.Float64frombits(1 << uint(exponent-leastExponent)) // subnormal, or 0
	}
	return math.Float64frombits(uint64(exponent+1023) << 52)
}

// largest returns the bits of the float of largest magnitude, with the exponent at the top. NaN beats all others.
func largest[I integer](floats []I) (top uint64) {
	shift := 65 - widthOf[I]()
	for ; len(floats) >= 4; floats = floats[4:] {
		top = max(top, max(uint64(floats[0])<<shift, uint64(floats[1])<<shift), max(uint64(floats[2])<<shift, uint64(floats[3])<<shift))
	}
	return top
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
	for i := 0; i+4 <= len(floats); i += 4 {
		to, from := ints[i:i+4], floats[i:i+4]
		to[0], to[1], to[2], to[3] = I(asFloat(from[0])*scale), I(asFloat(from[1])*scale), I(asFloat(from[2])*scale), I(asFloat(from[3])*scale)
	}
}

// dequantize undoes quantize, and puts each run of 4 floats where rows says. It rounds as libzfp does:
// the scale and the integer each to the values' own type, and then their product. There is no sum to fuse.
func dequantize[I integer](floats []I, ints *block[I], rows []int, exponent int) {
	scale := powerOfTwo(exponent - (widthOf[I]() - 2))
	if widthOf[I]() == 32 {
		scale := float32(scale)
		for r, at := range rows {
			to := (*[4]I)(floats[at : at+4])
			i := 4 * r & (maxValues - 4)
			to[0] = I(math.Float32bits(float32(ints[i]) * scale))
			to[1] = I(math.Float32bits(float32(ints[i+1]) * scale))
			to[2] = I(math.Float32bits(float32(ints[i+2]) * scale))
			to[3] = I(math.Float32bits(float32(ints[i+3]) * scale))
		}
		return
	}
	for r, at := range rows {
		to := (*[4]I)(floats[at : at+4])
		i := 4 * r & (maxValues - 4)
		to[0] = I(math.Float64bits(float64(ints[i]) * scale))
		to[1] = I(math.Float64bits(float64(ints[i+1]) * scale))
		to[2] = I(math.Float64bits(float64(ints[i+2]) * scale))
		to[3] = I(math.Float64bits(float64(ints[i+3]) * scale))
	}
}
