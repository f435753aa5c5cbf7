package catalog

import (
	"math/bits"
	"math/rand/v2"

	"github.com/paso/paso/selection"
)

// A footprint stands for how many boxes lie on each cell. Each coordinate has a random number, a box
// has the product over its axes of the difference of those at its ends, and a list has the sum of its boxes.
// So boxes that tile another have its footprint, and others do with a chance below 2^-55.
// That takes a quarter of the time of a search for gaps and overlaps, and no memory.
type footprint uint64

const prime = 1<<61 - 1

var axisSeeds = func() (seeds [selection.MaxDims]uint64) {
	for axis := range seeds {
		seeds[axis] = rand.Uint64()
	}
	return seeds
}()

// numberAt is the mixing step of SplitMix64.
func numberAt(axis, coordinate int) uint64 {
	x := axisSeeds[axis] + uint64(coordinate)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return (x ^ x>>31) >> 3
}

// reduced returns x modulo prime.
func reduced(x uint64) uint64 {
	x = x&prime + x>>61
	if x >= prime {
		x -= prime
	}
	return x
}

func footprintOf(start, count []int) footprint {
	product := uint64(1)
	for axis, n := range count {
		difference := reduced(numberAt(axis, start[axis]+n) + prime - numberAt(axis, start[axis]))
		high, low := bits.Mul64(product, difference)
		product = reduced(high<<3 + low>>61 + low&prime)
	}
	return footprint(product)
}

func footprintOfAll(boxes *selection.Boxes) footprint {
	var sum uint64
	for i := range boxes.Len() {
		box := boxes.At(i)
		sum = reduced(sum + uint64(footprintOf(box.Start, box.Count)))
	}
	return footprint(sum)
}

var origin [selection.MaxDims]int

// IsTiled reports whether v is known to have each cell of its shape in just one block, and no others.
func (v *Variable) IsTiled() bool {
	return v.layout != nil && len(v.Shape) > 0 && v.layout.footprint() == footprintOf(origin[:], v.Shape)
}
