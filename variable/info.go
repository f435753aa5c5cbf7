package variable

import (
	"fmt"

	"github.com/paso/paso/selection"
)

// Kind says how the blocks of a variable make a whole.
type Kind uint8

const (
	// GlobalValue is one value a step. If several writers give it, the first counts.
	GlobalValue Kind = iota + 1
	// LocalValue is one value for each writer. It reads as a 1-D array indexed by writer.
	LocalValue
	// GlobalArray has a shape, in which each block has its place.
	GlobalArray
	// LocalArray has no shape: its blocks are read one at a time.
	LocalArray
	// JoinedArray reads as a global array in which the blocks are stacked along one axis.
	JoinedArray
)

// IsValue reports whether each block of such a variable is a single element.
func (k Kind) IsValue() bool { return k == GlobalValue || k == LocalValue }

func (k Kind) String() string {
	if k < GlobalValue || k > JoinedArray {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return [...]string{"global value", "local value", "global array", "local array", "joined array"}[k-1]
}

// Info describes a variable in one step.
type Info struct {
	Name string
	Type Type
	Kind Kind
	// Shape is nil for a global value and for a local array.
	Shape []int
	// JoinedAxis is the axis along which a joined array's blocks are stacked.
	JoinedAxis int
	// Layout describes the elements of type Struct, and is otherwise nil.
	Layout *Layout
}

// ElementSize returns the bytes of one element, or 0 for a string.
func (i Info) ElementSize() int {
	if i.Type == Struct && i.Layout != nil {
		return i.Layout.Size
	}
	return i.Type.Size()
}

// Layout describes a C struct.
type Layout struct {
	Name   string
	Size   int // in bytes, padding included
	Fields []Field
}

// Field is Count elements of one type, Offset bytes into a struct.
type Field struct {
	Name   string
	Type   Type
	Offset int
	Count  int
}

// Block describes what one Put wrote.
type Block struct {
	// Box is the block's place in the shape. In a local array it starts at
	// the origin, and in a global value it has no axes.
	Box selection.Box
	// Writer is the rank that wrote it.
	Writer int
	// Min and Max are valid if the writer kept statistics, the type is ordered
	// and the block is not empty. For a value of any type, both are that value.
	//
	// paso leaves NaN out of them, unless the block holds nothing else.
	// ADIOS2's can be wrong for a block with a NaN.
	// BP4 and BP3 also have them for complex numbers, which they order by modulus.
	// Of a block that a lossy operator took, they are those of the values that were put.
	Min, Max Value
	// Compressed says that the block went through an operator.
	Compressed bool
	// StoredSize is the bytes that an array's block takes in the dataset.
	StoredSize int
}
