// Package table writes rows of typed columns as Arrow, NumPy or CSV.
package table

import (
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A Column has, in each row, an array of one shape, or one element if Shape is empty.
type Column struct {
	Name  string
	Type  variable.Type // any but Struct
	Shape []int
}

func (c Column) cells() int { return selection.Box{Count: c.Shape}.Size() }

// RowSize returns the bytes that a row takes in a Chunk's Data.
func (c Column) RowSize() int { return c.cells() * c.Type.Size() }

// A Chunk is some rows of one column.
type Chunk struct {
	Data    []byte // little-endian
	Strings []string
	// Absent is set if the rows are null. Then there are no elements.
	Absent bool
}

// A Writer takes a table's rows in order.
type Writer interface {
	// Write takes a chunk for each column, and keeps none of them.
	Write(rows int, chunks []Chunk) error
	// EndStep follows the rows of each step.
	EndStep() error
	// Close marks the table as whole. After a failure it must not be called.
	Close() error
}

// realPart has the type of a complex number's two halves.
var realPart = map[variable.Type]variable.Type{variable.Complex64: variable.Float32, variable.Complex128: variable.Float64}
