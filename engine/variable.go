package engine

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Variable is a named value or array with elements of type T. [DefineVariable]
// makes one for writing, and [InquireVariable] for reading.
//
// What a Put or Get covers can be set on the Variable, as in ADIOS2, or passed
// to the call as [Selector] values, which take precedence. Setters only take
// note: a selection is checked by the call that uses it.
type Variable[T any] struct {
	handle
}

// handle is the part of a Variable that does not depend on T.
type handle struct {
	// info has a Shape only in a defined variable. That slice is replaced, never changed.
	info    variable.Info
	element element
	order   order
	space   memspace.Space // nil unless it was set
	chosen  *choice        // what the setters were given, if anything

	// Of a defined variable:
	io      *IO
	whole   selection.Box
	removed bool
	encoder compress.Encoder

	// Of an inquired variable:
	engine *Engine
}

// Name returns the variable's name.
func (v *handle) Name() string { return v.info.Name }

// Type returns the type that its elements are stored as.
func (v *handle) Type() variable.Type { return v.info.Type }

// Kind returns how its blocks make a whole.
func (v *handle) Kind() variable.Kind { return v.info.Kind }

// Shape returns the shape that the next Put gives it or, for a reader, its shape
// in the step that a Get would read. It is nil if there is none; Info says why.
func (v *handle) Shape() []int {
	info, _ := v.Info()
	return info.Shape
}

// SetShape changes the extents of a global array for later Puts.
func (v *handle) SetShape(extents ...int) error {
	err := checkShape(extents)
	switch {
	case v.io == nil || v.info.Kind != variable.GlobalArray:
		err = errs.Invalid("SetShape needs a global array from DefineVariable")
	case len(extents) != len(v.info.Shape):
		err = errs.Invalid("shape %v does not have its %d axes", extents, len(v.info.Shape))
	case err == nil:
		v.setShape(extents)
	}
	return ofVariable(v.info.Name, err)
}

func (v *handle) setShape(extents []int) {
	v.whole = v.order.box(selection.All(extents...))
	v.info.Shape = v.whole.Count
	v.io.reshapes++
}

// SetSelection sets the box of later calls, as [In] does for one.
func (v *handle) SetSelection(box selection.Box) { v.set(In(box.Clone())) }

// SetStride sets the stride of later Gets, as [Stride] does for one.
func (v *handle) SetStride(stride ...int) { v.set(Stride(slices.Clone(stride)...)) }

// SetBlockSelection makes later Gets read all of one block, as [BlockID] does.
// A SetSelection after it picks a part of that block. A negative id goes back to the global array.
func (v *handle) SetBlockSelection(id int) {
	v.set(BlockID(id))
	v.chosen.hasBlock, v.chosen.hasBox = id >= 0, false
}

// SetMemorySelection sets the layout of the caller's array for later calls, as
// [InMemory] does for one. The zero Box goes back to an array of just the selected cells.
func (v *handle) SetMemorySelection(within selection.Box) { v.set(InMemory(within.Clone())) }

// SetStepSelection makes later Gets read count steps, one after the other into
// the same slice. Only the steps that have the variable are counted, as in
// ADIOS2: start is an index into what Steps returns.
func (v *handle) SetStepSelection(start, count int) {
	v.set(Selector{what: ownSteps, first: start, count: count})
}

func (v *handle) set(s Selector) {
	if v.chosen == nil {
		v.chosen = new(choice)
	}
	v.chosen.take(&s, v.order)
}
