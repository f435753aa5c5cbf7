package bpformat

import (
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Destination is the caller's memory for a decoded variable, so that decoding allocates
// nothing. It must be empty at first, and holds nothing of use after an error.
//
// The blocks are ordered by writer, and then as they were put. Axes are in row-major
// order, whatever the order of the dataset.
type Destination struct {
	// Info gets the description. A local value's Shape is the number of writers, and a joined
	// array's is that of all its blocks stacked. Layout is shared and must not be changed.
	Info *variable.Info
	// Boxes gets the box of each block. In a global array it is as stored, and may reach outside
	// the shape. In a joined array it follows the block before, and in a local array it starts at
	// the origin. A local value has the one cell at its writer, and a global value has no axes.
	Boxes *selection.Boxes
	// Hint lets the next variable be found sooner, if it is kept from one call to the next.
	Hint *int
	Collector
}

// Collector holds the rest of a [Destination].
type Collector interface {
	// NewShape returns the memory for the Shape.
	NewShape(axes int) []int
	// Grow makes room for more blocks, each with so many axes and bytes.
	Grow(blocks, axes, bytes int)
	// ShareStats may come before the first block. It gives the statistics of all blocks, which AddPlace then need not copy.
	ShareStats(stats []byte)
	// AddPlace completes the first block that has only its box. It must copy bytes, which are
	// a value, its text, or the least element of an array's block and then the greatest.
	// Statistics are empty if they were not stored, or are known to be wrong: for an
	// empty block, a type with no order, and ADIOS2's char.
	AddPlace(place Place, bytes []byte)
	// AddRun is AddPlace for count blocks that differ only in their Location, which grows by step, and their statistics.
	AddRun(first Place, step, count int, stats []byte)
}

// Place says where a block's bytes are.
type Place struct {
	// Location is the offset in the writer's data for this step. It is NoLocation
	// for a value, and for a derived array that has no data.
	Location int
	// Size is the number of bytes stored: the cells times the element size,
	// unless Operator is set. It is 0 for a value.
	Size int
	// Writer is the rank that wrote the block.
	Writer int
	// Operator says that the stored bytes are the output of an operator.
	Operator bool
}

// AddValue adds a writer's block of a value.
func (d *Destination) AddValue(writer int, value []byte) {
	if d.Info.Kind == variable.LocalValue {
		box := d.Boxes.Add(1)
		box.Start[0] = writer
		box.Count[0] = 1
	} else {
		d.Boxes.Add(0)
	}
	d.AddPlace(Place{Location: NoLocation, Writer: writer}, value)
}
