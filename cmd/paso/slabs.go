package main

import (
	"iter"

	"github.com/paso/paso/selection"
)

// slabBytes is how much of an array a command holds at a time.
const slabBytes = 4 << 20

// slabs cuts c into regions of at most slabBytes, or of one element. Their cells,
// one slab after the other, are those of c in row-major order.
func (c region) slabs(elementSize int) iter.Seq[region] {
	return func(yield func(region) bool) {
		for part := range selection.All(c.count...).Slabs(slabBytes / max(elementSize, 1)) {
			if !yield(c.part(part)) {
				return
			}
		}
	}
}

// part returns some of the cells that c takes, which are numbered from the origin. There must be at least one.
func (c region) part(cells selection.Box) region {
	part := region{box: cells.Clone(), stride: c.stride, count: cells.Count, dropped: c.dropped}
	for axis, stride := range c.stride {
		part.box.Start[axis] = c.box.Start[axis] + cells.Start[axis]*stride
		part.box.Count[axis] = (cells.Count[axis]-1)*stride + 1
	}
	return part
}

// size returns how many cells are taken.
func (c region) size() int { return selection.Box{Count: c.count}.Size() }
