package model

import (
	"slices"

	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Place says where a block's bytes are. Only its back end knows what a Location means.
type Place struct {
	// Location is NoData for a value, and for a derived array whose data was not stored.
	// The blocks of one Writer and Part that have near Locations are near each other.
	Location int
	// Size is the bytes stored: the cells times the element size, unless Operator is set. It is 0 for a value.
	Size int
	// Writer is the rank that wrote the block.
	Writer int32
	Storage
}

// Storage is the rest of a Place. Go keeps a struct in registers only if it has at most four fields.
type Storage struct {
	// Part is the stored step that has the block, where several are shown as one.
	Part int32
	// Operator says that the bytes are the output of an operator.
	Operator bool
}

// NoData is the Location of a block that has no bytes to read.
const NoData = -1

// Block is what one Put wrote. Its axes are in row-major order.
type Block struct {
	// Box may reach outside the shape of a global array. In a joined array it follows the
	// block before, and in a local array it starts at the origin. A local value has the
	// one cell at Writer, and a global value has no axes.
	Box selection.Box
	Place
	// Stats holds the least element of an array's block and then the greatest, or is nil.
	Stats []byte
	// Value holds a value's bytes, or its text.
	Value []byte
}

// Variable is one variable in one step, in a form that stays small with many blocks.
// They are ordered by writer, and then as they were put.
//
// A local value's Shape is the number of writers, and a joined array's is that of
// all its blocks stacked. Layout is shared and must not be changed.
type Variable struct {
	variable.Info
	// Boxes has the box of each block.
	Boxes selection.Boxes
	// Hint is the decoder's own, to find the next variable sooner. Reset keeps it.
	Hint int
	// Numbers is empty unless blocks were left out. Then it has each one's number among all.
	Numbers []int

	blocks blockList
	// bytes has the Stats or the Value of each block, unless they are in shared.
	bytes, shared []byte
	shape         []int // the memory of Shape
}

// Reset empties v and keeps its memory.
func (v *Variable) Reset() {
	v.Info = variable.Info{}
	v.Boxes.Truncate(0)
	v.blocks.reset()
	v.bytes = v.bytes[:0]
	v.shared = nil
	v.Numbers = v.Numbers[:0]
}

// NewShape gives v a Shape in its own memory, for the caller to fill in.
func (v *Variable) NewShape(axes int) []int {
	v.shape = slices.Grow(v.shape[:0], axes)[:axes]
	v.Shape = v.shape
	return v.shape
}

// SetInfo gives v a copy of a description.
func (v *Variable) SetInfo(info *variable.Info) {
	v.Info = *info
	if info.Shape != nil {
		copy(v.NewShape(len(info.Shape)), info.Shape)
	}
}

// Grow makes room for more blocks, each with so many axes and bytes of Stats.
func (v *Variable) Grow(blocks, axes, bytes int) {
	v.Boxes.Grow(blocks, axes)
	v.blocks.expected = v.Len() + blocks
	if v.shared == nil {
		v.bytes = slices.Grow(v.bytes, blocks*bytes)
	}
}

// ShareStats spares an empty variable a copy of the Stats of all its blocks. They must last as long as its step.
func (v *Variable) ShareStats(stats []byte) { v.shared = stats }

// AddPlace completes the first block that has only its box. It copies bytes, the block's Stats or Value.
func (v *Variable) AddPlace(place Place, bytes []byte) {
	at := extent{start: len(v.bytes), length: len(bytes)}
	if v.shared == nil {
		v.bytes = append(v.bytes, bytes...)
	} else {
		at.start = v.Len() * len(bytes)
	}
	v.blocks.add(place, at)
}

// AddRun is AddPlace for count blocks that differ only in their Location, which grows by step, and their Stats.
func (v *Variable) AddRun(place Place, step, count int, stats []byte) {
	pair := len(stats) / count
	for i := range count {
		// Three that follow from each other show that the rest will.
		if i == 3 && v.blocks.extend(count-i) {
			if v.shared == nil {
				v.bytes = append(v.bytes, stats[i*pair:]...)
			}
			return
		}
		v.AddPlace(place, stats[i*pair:][:pair])
		place.Location += step
	}
}

// AllHaveData reports whether no block has the Location NoData.
func (v *Variable) AllHaveData() bool { return !v.blocks.someLackData }

// HasOperator reports whether any block went through an operator.
func (v *Variable) HasOperator() bool { return v.blocks.someHaveOperator }

// Add appends a copy of a block.
func (v *Variable) Add(block *Block) {
	v.Boxes.Append(block.Box)
	if block.Value != nil {
		v.AddPlace(block.Place, block.Value)
	} else {
		v.AddPlace(block.Place, block.Stats)
	}
}

// Len returns the number of blocks.
func (v *Variable) Len() int { return v.blocks.length }

// Number returns what users call block i.
func (v *Variable) Number(i int) int {
	if len(v.Numbers) == 0 {
		return i
	}
	return v.Numbers[i]
}

// IndexOf undoes Number, for a block that was not left out.
func (v *Variable) IndexOf(number int) int {
	if len(v.Numbers) == 0 {
		return number
	}
	i, _ := slices.BinarySearch(v.Numbers, number)
	return i
}

// Place returns where block i is stored.
func (v *Variable) Place(i int) Place { return v.blocks.place(i) }

// Value returns the bytes of block i of a value.
func (v *Variable) Value(i int) []byte {
	at := v.blocks.extent(i)
	return v.allBytes()[at.start:][:at.length:at.length]
}

// statsList returns the Stats of all of an array's blocks if each has so many bytes and they are known to lie end to end, or else nil.
func (v *Variable) statsList(size int) []byte {
	l := &v.blocks
	if v.Kind.IsValue() || len(l.all) > 0 || l.first.length != size || l.startStep != size {
		return nil
	}
	return v.allBytes()[l.first.start:][:size*l.length]
}

func (v *Variable) allBytes() []byte {
	if v.shared != nil {
		return v.shared
	}
	return v.bytes
}

// Block returns block i, which shares v's memory.
func (v *Variable) Block(i int) Block {
	block := Block{Box: v.Boxes.At(i), Place: v.Place(i)}
	bytes := v.Value(i)
	switch {
	case v.Kind.IsValue():
		block.Value = bytes
	case len(bytes) > 0:
		block.Stats = bytes
	}
	return block
}

// Range returns the least and the greatest element of block i. Both are empty if it has no statistics.
func (v *Variable) Range(i int) (least, greatest []byte) {
	bytes := v.Value(i)
	if v.Kind.IsValue() {
		return bytes, bytes
	}
	return bytes[:len(bytes)/2], bytes[len(bytes)/2:]
}

// MemorySize returns about how many bytes v takes, without its Boxes.
func (v *Variable) MemorySize() int { return storedBlockSize*cap(v.blocks.all) + cap(v.bytes) }

// ArrayOf describes a block of the given extents to its operator.
func ArrayOf(info *variable.Info, count []int) compress.Array {
	return compress.Array{Type: info.Type, ElementSize: info.ElementSize(), Count: count}
}
