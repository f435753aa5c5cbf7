// Package bpblocks gives tests a decoded BP variable as a plain list of blocks.
package bpblocks

import (
	"bytes"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Variable is a bpformat.Collector.
type Variable struct {
	variable.Info
	Blocks []Block
	boxes  selection.Boxes
}

// Block is one block of a Variable.
type Block struct {
	Box selection.Box
	bpformat.Place
	// Bytes is its value or its statistics.
	Bytes []byte
}

// Destination empties v, for a decoder to fill.
func (v *Variable) Destination() bpformat.Destination {
	*v = Variable{}
	return bpformat.Destination{Info: &v.Info, Boxes: &v.boxes, Hint: new(int), Collector: v}
}

// NewShape implements bpformat.Collector.
func (*Variable) NewShape(axes int) []int { return make([]int, axes) }

// Grow implements bpformat.Collector.
func (*Variable) Grow(_, _, _ int) {}

// ShareStats implements bpformat.Collector.
func (*Variable) ShareStats([]byte) {}

// AddPlace implements bpformat.Collector.
func (v *Variable) AddPlace(place bpformat.Place, stored []byte) {
	v.Blocks = append(v.Blocks, Block{v.boxes.At(len(v.Blocks)), place, bytes.Clone(stored)})
}

// AddRun implements bpformat.Collector.
func (v *Variable) AddRun(first bpformat.Place, step, count int, stats []byte) {
	for i := range count {
		v.AddPlace(first, stats[i*len(stats)/count:][:len(stats)/count])
		first.Location += step
	}
}
