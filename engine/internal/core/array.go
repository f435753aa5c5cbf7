// Package core is the untyped Reader and Writer, and the Array that moves data through them.
// Every rule about steps and definitions stands here, once, above the back ends.
//
// Its errors name the step and the variable. Its clients add the name of the dataset.
package core

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Array is a variable whose type is known at run time. Define makes one to write, and
// Inquire one to read. Its methods are documented in package engine.
type Array struct {
	// info has a Shape only in a defined array. That slice is replaced, never changed.
	info    variable.Info
	element *Element
	order   AxisOrder
	space   memspace.Space // nil unless it was set
	chosen  *choice        // what the setters were given, if anything

	// One of these is nil.
	defined *defined
	reader  *Reader
}

// defined is what only a defined array has.
type defined struct {
	in *Definitions
	// whole is the shape of a global array, and else the extents of a block.
	whole selection.Box
	// selected is the memory of the box of SetSelection.
	selected []int
	encoder  compress.Encoder
	removed  bool
}

// Name returns the variable's name.
func (a *Array) Name() string { return a.info.Name }

// Type returns the type that its elements are stored as.
func (a *Array) Type() variable.Type { return a.info.Type }

// Kind returns how its blocks make a whole.
func (a *Array) Kind() variable.Kind { return a.info.Kind }

// Element returns what the caller's elements are.
func (a *Array) Element() *Element { return a.element }

// Order returns the order of the caller's axes.
func (a *Array) Order() AxisOrder { return a.order }

// As returns a copy of an inquired array that reads its numbers as another type.
func (a *Array) As(t variable.Type) (converted Array, err error) {
	if a.reader == nil {
		return converted, errs.OfVariable(a.info.Name, errs.Invalid("only a reader converts numbers"))
	}
	converted = *a
	if a.chosen != nil {
		converted.chosen = new(*a.chosen)
	}
	converted.element, err = Converting(t)
	if err == nil {
		_, err = converted.element.converterFrom(&a.info)
	}
	return converted, errs.OfVariable(a.info.Name, err)
}

// SetShape changes the extents of a global array for later Puts.
func (a *Array) SetShape(extents []int) error {
	err := checkShape(extents)
	switch {
	case a.defined == nil || a.info.Kind != variable.GlobalArray:
		err = errs.Invalid("SetShape needs a global array from DefineVariable")
	case len(extents) != len(a.info.Shape):
		err = errs.Invalid("shape %v does not have its %d axes", extents, len(a.info.Shape))
	case err == nil:
		a.setShape(extents)
	}
	return errs.OfVariable(a.info.Name, err)
}

func (a *Array) setShape(extents []int) {
	a.defined.whole = a.order.Box(selection.All(extents...))
	a.info.Shape = a.defined.whole.Count
	a.defined.in.reshapes++
}

// SetSelection sets the box of later calls.
func (a *Array) SetSelection(box selection.Box) {
	var numbers []int
	if a.defined != nil { // a Put keeps no box, and a program may set one for each of a million blocks
		numbers = a.defined.selected[:0]
	}
	numbers = slices.Grow(numbers, len(box.Start)+len(box.Count))
	numbers = append(append(numbers, box.Start...), box.Count...)
	if a.defined != nil {
		a.defined.selected = numbers
	}
	a.choice().setBox(numbers[:len(box.Start):len(box.Start)], numbers[len(box.Start):], a.order)
}

// SetStride sets the stride of later Gets.
func (a *Array) SetStride(stride []int) { a.set(Stride(slices.Clone(stride))) }

// SetBlockSelection makes later Gets read all of one block or, with a negative id, the global array.
func (a *Array) SetBlockSelection(id int) {
	a.set(BlockID(id))
	a.chosen.has &^= byBox
	if id < 0 {
		a.chosen.has &^= byBlock
	}
}

// SetMemorySelection sets the layout of the caller's array for later calls.
func (a *Array) SetMemorySelection(within selection.Box) { a.set(InMemory(within.Clone())) }

// SetStepSelection makes later Gets read count of the steps that have the variable.
func (a *Array) SetStepSelection(start, count int) { a.set(OwnSteps(start, count)) }

// SetMemorySpace says where the memory of later Puts and Gets is.
func (a *Array) SetMemorySpace(space memspace.Space) { a.space = space }

func (a *Array) set(s Selector) { a.choice().take(&s, a.order) }

// choice returns what the setters change.
func (a *Array) choice() *choice {
	if a.chosen == nil {
		a.chosen = new(choice)
	}
	return a.chosen
}

// choose sets c, which has nothing but its room, to the sum of the setters and a call's selectors.
func (a *Array) choose(call string, c *choice, selectors []Selector, heeded selectorKinds) error {
	if a.chosen != nil {
		room := c.room
		*c = *a.chosen
		c.room = room
	}
	return c.pass(call, selectors, heeded, a.order)
}
