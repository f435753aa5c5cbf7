package selection

import (
	"math"
	"math/bits"
	"slices"
)

// fanOut is how many boxes, or nodes, one node of an Index surrounds.
const fanOut = 8

// Index finds among many boxes those that overlap another, in about the logarithm
// of their number. It never changes, so goroutines may share it.
//
// It is a packed R-tree: each level has the boxes that surround fanOut of the level below. Unless
// near boxes follow each other as it is, they are sorted along a Z-order curve through their middles.
type Index struct {
	boxes  *Boxes
	sorted []int32 // the numbers of the boxes that have cells
	levels []Boxes // the lowest first
}

// NewIndex returns the index of a list, which must not change afterwards.
func NewIndex(boxes *Boxes) *Index {
	if x := newIndex(boxes, withCells(boxes)); x.isTight() {
		return x
	}
	return newIndex(boxes, alongCurve(boxes))
}

func withCells(boxes *Boxes) []int32 {
	numbers := make([]int32, 0, boxes.Len())
	for i := range boxes.Len() {
		if !slices.Contains(boxes.At(i).Count, 0) {
			numbers = append(numbers, int32(i))
		}
	}
	return numbers
}

// isTight reports whether a sample of the boxes each overlap only a few nodes of the second level.
// Blocks are mostly written row by row, or along a curve, and then sorting them would treble the work.
func (x *Index) isTight() bool {
	const samples, few = 16, 16
	if len(x.levels) < 2 {
		return true
	}
	var found []int
	for i := range samples {
		found = x.levels[1].Overlapping(found, x.node(0, (2*i+1)*len(x.sorted)/(2*samples)))
	}
	return len(found) <= samples*few
}

func newIndex(boxes *Boxes, sorted []int32) *Index {
	x := &Index{boxes: boxes, sorted: sorted}
	for level := 0; x.width(level) > fanOut; level++ {
		x.levels = append(x.levels, x.surround(level))
	}
	return x
}

// width returns the number of nodes on a level. Those of level 0 are the boxes themselves.
func (x *Index) width(level int) int {
	if level == 0 {
		return len(x.sorted)
	}
	return x.levels[level-1].Len()
}

func (x *Index) node(level, i int) Box {
	if level == 0 {
		return x.boxes.At(int(x.sorted[i]))
	}
	return x.levels[level-1].At(i)
}

// surround returns the level above the given one.
func (x *Index) surround(level int) (above Boxes) {
	above.Grow(x.width(level)/fanOut+1, x.boxes.axes)
	for i := range x.width(level) {
		if i%fanOut == 0 {
			above.Append(x.node(level, i))
		} else {
			above.At(i / fanOut).widen(x.node(level, i))
		}
	}
	return above
}

// widen changes b so that it also holds other.
func (b Box) widen(other Box) {
	for axis, start := range other.Start {
		end := max(b.Start[axis]+b.Count[axis], start+other.Count[axis])
		b.Start[axis] = min(b.Start[axis], start)
		b.Count[axis] = end - b.Start[axis]
	}
}

// Overlapping is [Boxes.Overlapping], without the look at each box.
func (x *Index) Overlapping(found []int, box Box) []int {
	before := len(found)
	found = x.search(found, box, len(x.levels), 0)
	slices.Sort(found[before:])
	return found
}

func (x *Index) search(found []int, box Box, level, first int) []int {
	for i := first; i < min(first+fanOut, x.width(level)); i++ {
		switch {
		case !box.overlaps(x.node(level, i)):
		case level == 0:
			found = append(found, int(x.sorted[i]))
		default:
			found = x.search(found, box, level-1, i*fanOut)
		}
	}
	return found
}

// A place on the curve has curveBits, which are sorted digitBits at a time.
const curveBits, digitBits = 30, 10

// alongCurve returns the numbers of the boxes that have cells, with near boxes next to each other.
func alongCurve(boxes *Boxes) []int32 {
	grid := newCurveGrid(boxes)
	keys := make([]uint64, 0, boxes.Len()) // the place on the curve, then the box's number
	for i := range boxes.Len() {
		if box := boxes.At(i); !slices.Contains(box.Count, 0) {
			keys = append(keys, grid.place(box)<<32|uint64(i))
		}
	}
	// A radix sort takes a fifth of the time of slices.Sort on 100,000 boxes.
	spare := make([]uint64, len(keys))
	for shift := 32; shift < 32+curveBits; shift += digitBits {
		var next [1<<digitBits + 1]int
		for _, key := range keys {
			next[key>>shift%(1<<digitBits)+1]++
		}
		for digit := range 1 << digitBits {
			next[digit+1] += next[digit]
		}
		for _, key := range keys {
			digit := key >> shift % (1 << digitBits)
			spare[next[digit]] = key
			next[digit]++
		}
		keys, spare = spare, keys
	}
	sorted := make([]int32, len(keys))
	for i, key := range keys {
		sorted[i] = int32(uint32(key))
	}
	return sorted
}

// curveGrid has the axes along which the middles of some boxes differ.
type curveGrid []curveAxis

type curveAxis struct {
	axis, least int
	bits        int // that the distance from the least middle takes
}

func middle(box Box, axis int) int { return box.Start[axis] + box.Count[axis]/2 }

func newCurveGrid(boxes *Boxes) (grid curveGrid) {
	for axis := range boxes.axes {
		least, greatest := math.MaxInt, 0
		for i := range boxes.Len() {
			at := middle(boxes.At(i), axis)
			least = min(least, at)
			greatest = max(greatest, at)
		}
		if greatest > least {
			grid = append(grid, curveAxis{axis, least, bits.Len(uint(greatest - least))})
		}
	}
	return grid
}

// place interleaves the leading bits of a box's middle on each axis.
func (g curveGrid) place(box Box) (place uint64) {
	for turn, a := range g {
		leading := uint64(middle(box, a.axis)-a.least) << (64 - a.bits)
		for bit := curveBits - 1 - turn; bit >= 0 && leading != 0; bit -= len(g) {
			place |= leading >> 63 << bit
			leading <<= 1
		}
	}
	return place
}
