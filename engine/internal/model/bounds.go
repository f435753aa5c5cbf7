package model

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/paso/paso/variable"
)

// Bounds is the min and max over blocks of one type, by their statistics. NaN is
// left out, unless there is nothing else. The zero Bounds has seen no block.
type Bounds struct {
	typ             variable.Type
	least, greatest []byte
	// unknown is set once a block with cells has had no statistics.
	unknown bool
}

// AddAll takes in the blocks of a variable. Of a global value only the first counts.
func (b *Bounds) AddAll(v *Variable) {
	blocks := v.Len()
	if v.Kind == variable.GlobalValue {
		blocks = min(blocks, 1)
	}
	if blocks > fewBlocks && b.addExtremes(v) {
		return
	}
	for i := range blocks {
		b.Add(v, i)
	}
}

// fewBlocks is the most for which looking for the extremes gains nothing.
const fewBlocks = 4

// addExtremes takes in only the two blocks that count, which is a tenth of the work. It
// declines unless the statistics are floats in one list, and none of them is NaN.
func (b *Bounds) addExtremes(v *Variable) bool {
	if v.Type != variable.Float64 && v.Type != variable.Float32 {
		return false
	}
	size := v.Type.Size()
	stats := v.statsList(2 * size)
	if stats == nil {
		return false
	}
	lowest, highest := 0, 0
	least, greatest := math.Inf(down), math.Inf(up)
	for i := range v.Len() {
		pair := stats[2*size*i:]
		low, high := floatOf(pair, size), floatOf(pair[size:], size)
		if math.IsNaN(low) || math.IsNaN(high) {
			return false
		}
		if i == 0 || low < least {
			least = low
			lowest = i
		}
		if i == 0 || high > greatest {
			greatest = high
			highest = i
		}
	}
	if slices.Contains(v.Boxes.At(lowest).Count, 0) || slices.Contains(v.Boxes.At(highest).Count, 0) {
		return false
	}
	b.widen(v.Type, stats[2*size*lowest:][:size], stats[2*size*highest+size:][:size])
	return true
}

func floatOf(element []byte, size int) float64 {
	if size == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(element)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(element))
}

// Add takes in block i of a variable.
func (b *Bounds) Add(v *Variable, i int) {
	least, greatest := v.Range(i)
	switch {
	case slices.Contains(v.Boxes.At(i).Count, 0):
	case !v.Type.IsOrdered() || len(least) != v.Type.Size():
		b.unknown = true
	// ADIOS2 may record NaN for one bound. The other is a value of the block all the same.
	case isNaN(v.Type, least):
		b.widen(v.Type, greatest, greatest)
	case isNaN(v.Type, greatest):
		b.widen(v.Type, least, least)
	default:
		b.widen(v.Type, least, greatest)
	}
}

// Merge takes in the blocks that other has seen.
func (b *Bounds) Merge(other *Bounds) {
	b.unknown = b.unknown || other.unknown
	if len(other.least) > 0 {
		b.widen(other.typ, other.least, other.greatest)
	}
}

// Values returns the bounds. They are not valid if no block had cells, or one with cells had no statistics.
func (b *Bounds) Values() (least, greatest variable.Value) {
	if b.unknown || len(b.least) == 0 {
		return variable.Value{}, variable.Value{}
	}
	return variable.NewValue(b.typ, b.least), variable.NewValue(b.typ, b.greatest)
}

// Bytes is Values in b's own memory. They are empty in place of not valid.
func (b *Bounds) Bytes() (least, greatest []byte) {
	if b.unknown {
		return nil, nil
	}
	return b.least, b.greatest
}

// Reset forgets the blocks, and keeps the memory.
func (b *Bounds) Reset() { *b = Bounds{least: b.least[:0], greatest: b.greatest[:0]} }

// The directions in which a bound moves.
const down, up = -1, +1

func (b *Bounds) widen(t variable.Type, least, greatest []byte) {
	isFirst := len(b.least) == 0
	if !isFirst && t != b.typ { // as in a dataset of ADIOS2's whose writer defined the name anew
		b.unknown = true
		return
	}
	b.typ = t
	if isFirst || liesBeyond(t, least, b.least, down) {
		b.least = append(b.least[:0], least...)
	}
	if isFirst || liesBeyond(t, greatest, b.greatest, up) {
		b.greatest = append(b.greatest[:0], greatest...)
	}
}

func isNaN(t variable.Type, element []byte) bool {
	switch t {
	case variable.Float64:
		return math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64(element)))
	case variable.Float32:
		return math.IsNaN(float64(math.Float32frombits(binary.LittleEndian.Uint32(element))))
	}
	return t == variable.LongDouble && variable.NewValue(t, element).IsNaN()
}

func liesBeyond(t variable.Type, element, bound []byte, direction int) bool {
	// Making Values took a quarter of a listing's time, so the common types go without.
	order := binary.LittleEndian
	switch t {
	case variable.Float64:
		return floatLiesBeyond(math.Float64frombits(order.Uint64(element)), math.Float64frombits(order.Uint64(bound)), direction)
	case variable.Float32:
		return floatLiesBeyond(math.Float32frombits(order.Uint32(element)), math.Float32frombits(order.Uint32(bound)), direction)
	}
	x, limit := variable.NewValue(t, element), variable.NewValue(t, bound)
	return limit.IsNaN() || !x.IsNaN() && x.Compare(limit) == direction
}

func floatLiesBeyond[F float32 | float64](x, bound F, direction int) bool {
	return math.IsNaN(float64(bound)) || !math.IsNaN(float64(x)) && cmp.Compare(x, bound) == direction
}
