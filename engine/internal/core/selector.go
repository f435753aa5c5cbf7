package core

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Selector narrows one call. It and the functions that make one are documented in package engine.
type Selector struct {
	kind         selectorKinds
	box          selection.Box
	first, count int
	fill         *fillValue
	stream       *memspace.Stream
	order        func(int) int
}

// selectorKinds is a set of them.
type selectorKinds uint16

const (
	byBox selectorKinds = 1 << iota
	byStride
	byMemory
	byBlock
	byDatasetSteps
	byOwnSteps
	withFill
	withAxisOrder
	afterStream
	reordered
	trustingStatistics
	skippingUnwritten

	bySteps   = byDatasetSteps | byOwnSteps
	byCells   = byBox | byStride | byBlock | bySteps
	forGet    = byCells | byMemory | withFill | skippingUnwritten | withAxisOrder | afterStream | reordered
	forSearch = byCells | trustingStatistics
)

var selectorNames = [...]string{
	"In", "Stride", "InMemory", "BlockID", "AtStep or StepRange", "OwnSteps or SetStepSelection",
	"Fill", "AxisOrder", "After", "Reordered", "TrustStatistics", "SkipUnwritten",
}

// refuseOthers returns an error if there is a kind that a call does not heed.
func (k selectorKinds) refuseOthers(call string, heeded selectorKinds) error {
	if others := k &^ heeded; others != 0 {
		return errs.Invalid("%s does not take the selector %s", call, selectorNames[bits.TrailingZeros(uint(others))])
	}
	return nil
}

func In(box selection.Box) Selector          { return Selector{kind: byBox, box: box} }
func Stride(n []int) Selector                { return Selector{kind: byStride, box: selection.Box{Count: n}} }
func InMemory(within selection.Box) Selector { return Selector{kind: byMemory, box: within} }
func BlockID(id int) Selector                { return Selector{kind: byBlock, first: id} }
func StepRange(first, count int) Selector {
	return Selector{kind: byDatasetSteps, first: first, count: count}
}
func OwnSteps(first, count int) Selector {
	return Selector{kind: byOwnSteps, first: first, count: count}
}
func InAxisOrder(order []int) Selector {
	return Selector{kind: withAxisOrder, box: selection.Box{Count: order}}
}
func After(stream *memspace.Stream) Selector { return Selector{kind: afterStream, stream: stream} }
func Reordered(order func(int) int) Selector { return Selector{kind: reordered, order: order} }
func TrustStatistics() Selector              { return Selector{kind: trustingStatistics} }
func SkipUnwritten() Selector                { return Selector{kind: skippingUnwritten} }

// fillValue is an element as it is in the caller's memory, or the text of a string.
type fillValue struct {
	goType reflect.Type
	// plain is the element type that goType stands for, or 0 if there is none.
	plain variable.Type
	bytes []byte
}

func Fill[T any](value T) Selector {
	fill := &fillValue{goType: reflect.TypeFor[T]()}
	fill.plain, _ = variable.TypeOf[T]()
	if v, isValue := any(value).(variable.Value); isValue {
		fill.plain = v.Type()
		fill.bytes = v.Bytes()
	} else if fill.plain == variable.String {
		fill.bytes = []byte(raw.Strings(raw.One(&value))[0])
	} else {
		fill.bytes = raw.Bytes(raw.One(&value))
	}
	return Selector{kind: withFill, fill: fill}
}

// choice is the sum of an array's setters and a call's selectors, in row-major order.
type choice struct {
	// has says which of the fields count, and passed which of those the call itself was given.
	has, passed selectorKinds

	box, within       selection.Box
	stride, axisOrder []int
	block             int
	first, count      int
	fill              *fillValue
	stream            *memspace.Stream
	order             func(int) int

	// room is unused memory for the lists of a column-major caller, so that its calls allocate nothing either.
	room []int
}

// selectorRoom holds the lists of In, Stride and InMemory.
type selectorRoom [5 * selection.MaxDims]int

// rowMajor is o.Dims into the choice's room, while that lasts.
func (c *choice) rowMajor(dims []int, o AxisOrder) []int {
	if o == RowMajor || len(dims) == 0 || len(dims) > len(c.room) {
		return o.Dims(dims)
	}
	reversed := c.room[:len(dims):len(dims)]
	c.room = c.room[len(dims):]
	copy(reversed, dims)
	slices.Reverse(reversed)
	return reversed
}

func (c *choice) is(kinds selectorKinds) bool { return c.has&kinds != 0 }

// take adds a selector whose axes are in the given order.
func (c *choice) take(s *Selector, o AxisOrder) {
	switch s.kind {
	case byBox:
		c.setBox(s.box.Start, s.box.Count, o)
	case byStride:
		c.stride = c.rowMajor(s.box.Count, o)
	case byMemory:
		c.within.Start = c.rowMajor(s.box.Start, o)
		c.within.Count = c.rowMajor(s.box.Count, o)
	case byBlock:
		c.block = s.first
	case byDatasetSteps, byOwnSteps:
		c.has &^= bySteps
		c.first = s.first
		c.count = s.count
	case withFill:
		c.fill = s.fill
	case withAxisOrder:
		c.axisOrder = s.box.Count
	case afterStream:
		c.stream = s.stream
	case reordered:
		c.order = s.order
	}
	c.has |= s.kind
}

func (c *choice) setBox(start, count []int, o AxisOrder) {
	c.box.Start = c.rowMajor(start, o)
	c.box.Count = c.rowMajor(count, o)
	c.has |= byBox
}

// pass adds the selectors of a call, and refuses those that it does not heed.
func (c *choice) pass(call string, selectors []Selector, heeded selectorKinds, o AxisOrder) error {
	for i := range selectors {
		c.take(&selectors[i], o)
		c.passed |= selectors[i].kind
	}
	return c.passed.refuseOthers(call, heeded)
}

// cellsOnly returns the part of c that says which cells, in memory of its own.
func (c *choice) cellsOnly() choice {
	return choice{has: c.has & forSearch, box: c.box.Clone(), stride: slices.Clone(c.stride), block: c.block, first: c.first, count: c.count}
}

func (c *choice) hasMemorySelection() bool { return len(c.within.Count) > 0 || len(c.within.Start) > 0 }

// memoryLength returns the elements of the caller's array that holds cells of the given extents.
func (c *choice) memoryLength(count []int, o AxisOrder) (int, error) {
	if !c.hasMemorySelection() {
		return selection.Box{Count: count}.Size(), nil
	}
	length, ok := selection.Size(c.within.Count...)
	if !ok || (selection.Box{Start: c.within.Start, Count: count}).Check(c.within.Count) != nil {
		return 0, errs.New(errs.ErrOutOfRange, "%v cells at %v do not fit the memory selection's array of %v",
			o.Dims(count), o.Dims(c.within.Start), o.Dims(c.within.Count))
	}
	return length, nil
}

// checkOrder returns nil if Reordered can be done, or was not asked for.
func (c *choice) checkOrder(e *Element, onDevice bool) error {
	if c.order != nil && (e.codecs == nil || onDevice || c.hasMemorySelection()) {
		return errs.Invalid("Reordered needs a type with a codec, in host memory, and no memory selection")
	}
	return nil
}

// bytesOf returns the size of so many elements.
func bytesOf(elements, elementSize int) (int, error) {
	size, ok := selection.Size(elements, elementSize)
	if !ok {
		return 0, errs.New(errs.ErrOutOfRange, "%d elements have more bytes than an int can count", elements)
	}
	return size, nil
}

// maxAllocation is the largest array that paso makes for the caller.
const maxAllocation = 1 << 40

func tooLarge(elements int) error {
	return errs.New(errs.ErrOutOfRange, "%d elements are more than the 1 TiB that paso allocates at once", elements)
}
