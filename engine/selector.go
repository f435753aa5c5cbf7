package engine

import (
	"reflect"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Selector narrows one call to a part of a variable or dataset. With none, a
// call covers the whole array in the open step or, in mode ReadRandomAccess, in
// the first step that has it. The zero Selector changes nothing. A call refuses
// a selector that it cannot heed.
//
// It refers to the slices that it was made from. No call keeps them, not even a
// deferred one, so they can be changed between calls.
type Selector struct {
	what         selects
	box          selection.Box
	first, count int
	fill         variable.Value
	typedFill    *typedFill
	stream       *memspace.Stream
	place        func(int) int
}

type selects uint8

const (
	cells selects = iota + 1
	stride
	memory
	oneBlock
	datasetSteps
	ownSteps
	fill
	axisOrder
	after
	reordered
	trust
)

var selectorNames = [...]string{
	cells: "In", stride: "Stride", memory: "InMemory", oneBlock: "BlockID", datasetSteps: "AtStep or StepRange",
	fill: "Fill", axisOrder: "AxisOrder", after: "After", reordered: "Reordered", trust: "TrustStatistics",
}

// refuseOthers returns an error for the first selector that a call cannot heed.
func refuseOthers(call string, selectors []Selector, heeded ...selects) error {
	for i := range selectors {
		if what := selectors[i].what; what != 0 && !slices.Contains(heeded, what) {
			return errs.Invalid("%s does not take the selector %s", call, selectorNames[what])
		}
	}
	return nil
}

// In selects a box of the shape, or of the block that [BlockID] selects. In a
// Put of a local or joined array it gives the block's extents, and starts at the origin.
func In(box selection.Box) Selector { return Selector{what: cells, box: box} }

// Stride makes a Get take every nth cell of its box along each axis, starting
// with the first. A count of 10 with a stride of 3 gives 4 cells.
func Stride(n ...int) Selector { return Selector{what: stride, box: selection.Box{Count: n}} }

// InMemory says that the caller's slice is a larger array, as one with ghost
// cells is. As in ADIOS2, within.Count is the shape of that array, and
// within.Start is where in it the selected cells begin. The rest is not touched.
func InMemory(within selection.Box) Selector { return Selector{what: memory, box: within} }

// AxisOrder makes a Get deliver its cells with their axes in another order: axis i
// of the result is axis order[i] of the selection, as in NumPy's transpose. [InMemory] is then in that order too.
func AxisOrder(order ...int) Selector {
	return Selector{what: axisOrder, box: selection.Box{Count: order}}
}

// BlockID makes a Get read one block, by its index in what Blocks returns. A
// local array needs it, unless it has just one block.
func BlockID(id int) Selector { return Selector{what: oneBlock, first: id} }

// AtStep selects the step of the dataset that has the number n.
func AtStep(n int) Selector { return StepRange(n, 1) }

// StepRange selects count steps of the dataset, from number first on. A Get
// puts them one after the other, and needs the variable to be in each.
func StepRange(first, count int) Selector {
	return Selector{what: datasetSteps, first: first, count: count}
}

// Fill makes a Get give value for the cells that no block covers, which are
// otherwise [ErrUnwritten]. T must be the variable's type.
func Fill[T any](value T) Selector {
	s := Selector{what: fill}
	if t, ok := variable.TypeOf[T](); ok {
		s.fill = variable.NewValue(t, valueBytes(t, &value))
	}
	if len(variable.CodecsOf[T]()) > 0 {
		s.typedFill = &typedFill{reflect.TypeFor[T](), slices.Clone(raw.Bytes(raw.One(&value)))}
	}
	return s
}

// typedFill is a fill value of a type with a codec, as it is in memory.
type typedFill struct {
	goType reflect.Type
	bytes  []byte
}

// valueBytes returns the bytes of a number, or the text of a string, whose stored type is t.
func valueBytes[T any](t variable.Type, value *T) []byte {
	if t == variable.String {
		return []byte(raw.Strings(raw.One(value))[0])
	}
	return raw.Bytes(raw.One(value))
}

// choice is the sum of a variable's setters and a call's selectors, in row-major order.
type choice struct {
	box, within      selection.Box
	stride, order    []int
	stream           *memspace.Stream
	place            func(int) int
	block            int
	steps            selects // datasetSteps, ownSteps or 0
	first, count     int
	fill             variable.Value
	typedFill        *typedFill
	hasBox, hasBlock bool
	hasFill, trusts  bool
}

// nothingChosen is never changed.
var nothingChosen choice

func (c *choice) take(s *Selector, o order) {
	switch s.what {
	case cells:
		c.box, c.hasBox = o.box(s.box), true
	case stride:
		c.stride = o.dims(s.box.Count)
	case axisOrder:
		c.order = s.box.Count
	case after:
		c.stream = s.stream
	case reordered:
		c.place = s.place
	case trust:
		c.trusts = true
	case memory:
		c.within = o.box(s.box)
	case oneBlock:
		c.block, c.hasBlock = s.first, true
	case datasetSteps, ownSteps:
		c.steps, c.first, c.count = s.what, s.first, s.count
	case fill:
		c.fill, c.typedFill, c.hasFill = s.fill, s.typedFill, true
	}
}

func (v *handle) choose(selectors []Selector) choice {
	var c choice
	if v.chosen != nil {
		c = *v.chosen
	}
	for i := range selectors {
		c.take(&selectors[i], v.order)
	}
	return c
}

// room returns the elements of the caller's array that holds cells of the given extents.
func (c *choice) room(count []int, o order) (int, error) {
	if len(c.within.Count) == 0 && len(c.within.Start) == 0 {
		return selection.Box{Count: count}.Size(), nil
	}
	size, ok := selection.Size(c.within.Count...)
	if !ok || (selection.Box{Start: c.within.Start, Count: count}).Check(c.within.Count) != nil {
		return 0, errs.New(ErrOutOfRange, "%v cells at %v do not fit the memory selection's array of %v",
			o.dims(count), o.dims(c.within.Start), o.dims(c.within.Count))
	}
	return size, nil
}

// bytesOf returns the size of so many elements.
func bytesOf(elements, elementSize int) (int, error) {
	size, ok := selection.Size(elements, elementSize)
	if !ok {
		return 0, errs.New(ErrOutOfRange, "%d elements have more bytes than an int can count", elements)
	}
	return size, nil
}

func shortSlice(has, needs int) error {
	return errs.Invalid("the slice has %d elements, but the selection needs %d", has, needs)
}
