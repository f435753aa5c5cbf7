// Package region has the cells of an array that a command works on.
package region

import (
	"iter"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// A Region is every so many cells of a box.
type Region struct {
	Box    selection.Box
	Stride []int
	// Count has how many cells are taken along each axis, and Dropped whether a single number chose the one.
	Count   []int
	Dropped []bool
}

// Selectors has a Get read r.
func (r Region) Selectors() []engine.Selector {
	return []engine.Selector{engine.In(r.Box), engine.Stride(r.Stride...)}
}

// Size returns how many cells are taken.
func (r Region) Size() int { return selection.Box{Count: r.Count}.Size() }

// Part returns some of the cells that r takes, which are numbered from the origin. There must be at least one.
func (r Region) Part(cells selection.Box) Region {
	part := Region{Box: cells.Clone(), Stride: r.Stride, Count: cells.Count, Dropped: r.Dropped}
	for axis, stride := range r.Stride {
		part.Box.Start[axis] = r.Box.Start[axis] + cells.Start[axis]*stride
		part.Box.Count[axis] = (cells.Count[axis]-1)*stride + 1
	}
	return part
}

// Slabs cuts r as selection.Box.Slabs cuts a box.
func (r Region) Slabs(limit int) iter.Seq[Region] {
	return func(yield func(Region) bool) {
		for part := range selection.All(r.Count...).Slabs(limit) {
			if !yield(r.Part(part)) {
				return
			}
		}
	}
}
