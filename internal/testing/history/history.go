// Package history is a plain in-memory model of a dataset, for tests.
//
// Generate makes a random History. Package play takes one through paso, package
// stock through ADIOS2, and Diff says whether what came back is the same.
// Nothing here is clever or fast, so that it can be trusted.
package history

import (
	"maps"
	"slices"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// History is a dataset as a row-major reader sees it.
type History struct {
	// ColumnMajor asks the writer to declare that order, and so to give every
	// shape and box with its axes reversed. The bytes are the same.
	ColumnMajor bool
	Steps       []Step
}

// Step is one step of a dataset.
type Step struct {
	// Flushes is how often each rank calls PerformDataWrite in the step.
	Flushes int
	// Variables are in order of name.
	Variables []Variable
	// Attributes are those set in this step, by rank 0. Earlier ones stay.
	Attributes []variable.Attribute
}

// Variable is what one step holds of a variable.
type Variable struct {
	variable.Info
	// Blocks are in order of writer, and then of Put.
	Blocks []Block
}

// Block is what one Put wrote.
type Block struct {
	variable.Block
	// Data holds the elements, or a string's text.
	Data []byte
	// Piece is the number of the step's flushes that come before the Put.
	Piece int
}

// Variable returns the variable of that name, and whether the step has it.
func (s Step) Variable(name string) (Variable, bool) {
	i := slices.IndexFunc(s.Variables, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		return Variable{}, false
	}
	return s.Variables[i], true
}

// Attributes returns all that are in force at a step, in order of name.
func (h History) Attributes(step int) []variable.Attribute {
	latest := map[string]variable.Attribute{}
	for _, s := range h.Steps[:step+1] {
		for _, a := range s.Attributes {
			latest[a.Name] = a
		}
	}
	var all []variable.Attribute
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		all = append(all, latest[name])
	}
	return all
}

// First returns the history that is left when all but n steps are cut away.
func (h History) First(n int) History {
	h.Steps = h.Steps[:n:n]
	return h
}

// Then returns h with the steps of next appended.
func (h History) Then(next History) History {
	h.Steps = slices.Concat(h.Steps, next.Steps)
	return h
}

// Read returns the cells of a box in row-major order. Where blocks overlap the
// last one counts, and a cell that no block covers is the zero Value. The
// variable must have a shape: read the others by their Blocks.
func (h History) Read(step int, name string, box selection.Box) []variable.Value {
	v, _ := h.Steps[step].Variable(name)
	cells := make([]variable.Value, box.Size())
	for i := range cells {
		at := coordinates(box, i)
		for _, b := range v.Blocks {
			if j, ok := position(b.Box, at); ok {
				cells[i] = b.At(v.Type, j)
			}
		}
	}
	return cells
}

// At returns element i of a block of type t.
func (b Block) At(t variable.Type, i int) variable.Value {
	if t == variable.String {
		return variable.NewValue(t, b.Data)
	}
	return variable.NewValue(t, b.Data[i*t.Size():(i+1)*t.Size()])
}

// coordinates returns the place of the ith cell of a box.
func coordinates(box selection.Box, i int) []int {
	at := make([]int, len(box.Count))
	for axis, n := range slices.Backward(box.Count) {
		at[axis] = box.Start[axis] + i%n
		i /= n
	}
	return at
}

// position is the inverse of coordinates. It reports whether the cell is in the box.
func position(box selection.Box, at []int) (int, bool) {
	i := 0
	for axis, n := range box.Count {
		offset := at[axis] - box.Start[axis]
		if offset < 0 || offset >= n {
			return 0, false
		}
		i = i*n + offset
	}
	return i, true
}
