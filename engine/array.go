package engine

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Array is a variable whose type is known only at run time, for tools and other languages.
// It moves the little-endian bytes of elements, a [variable.Value], or a stored [Frame].
// [DefineArray] makes one for writing, and [InquireArray] for reading. Each [Variable] has one inside.
//
// What a Put or Get covers can be set on the Array, as in ADIOS2, or passed
// to the call as [Selector] values, which take precedence. Setters check
// nothing: a selection is checked by the call that uses it.
type Array struct {
	core core.Array
	// One of these is nil.
	io     *IO
	engine *Engine
}

// DefineArray is [DefineVariable] from a description, which may be that of a struct. If
// info has no Shape, and no Kind or that of a local array, the definitions say the rest.
// Otherwise its Shape is that of a global array, or the extents of a block.
func DefineArray(io *IO, info variable.Info, definitions ...Definition) (*Array, error) {
	element, err := core.ElementFor(&info)
	if err != nil {
		return nil, errs.OfVariable(info.Name, err)
	}
	if info.Kind == 0 && len(info.Shape) > 0 {
		return nil, errs.OfVariable(info.Name, errs.Invalid("it has a Shape but no Kind; set one, such as GlobalArray"))
	}
	leavesExtentsOpen := info.Kind == variable.LocalArray && info.Shape == nil && slices.ContainsFunc(definitions, core.IsLocalArray)
	if info.Kind != 0 && !leavesExtentsOpen {
		definitions = slices.Concat([]Definition{core.OfKind(info.Kind, info.Shape, info.JoinedAxis)}, definitions)
	}
	a := new(Array)
	if err := a.define(io, info.Name, element, definitions); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Array) define(io *IO, name string, element *core.Element, definitions []Definition) error {
	a.io = io
	err := a.core.Define(io.definitions, name, element, definitions)
	if err == nil {
		io.setup.File().Define(io.name, name)
	}
	return err
}

// InquireArray is [InquireVariable] for a reader's variable of any type.
func InquireArray(ctx context.Context, r *Engine, name string) (*Array, error) {
	a := new(Array)
	if err := a.inquire(ctx, r, name, core.Untyped); err != nil {
		return nil, err
	}
	return a, nil
}

// InquireArrayAtAnyTime is [InquireArray] that, while no step of a file is open, looks in all that are known.
//
// It is for paso's own commands, and may change.
func InquireArrayAtAnyTime(ctx context.Context, r *Engine, name string) (*Array, error) {
	if err := r.checkReader("InquireVariable"); err != nil {
		return nil, err
	}
	a := &Array{engine: r}
	if err := a.core.InquireAtAnyTime(ctx, r.reader, name); err != nil {
		return nil, r.named(err)
	}
	return a, nil
}

func (a *Array) inquire(ctx context.Context, r *Engine, name string, element *core.Element) error {
	if err := r.checkReader("InquireVariable"); err != nil {
		return err
	}
	a.engine = r
	return r.named(a.core.Inquire(ctx, r.reader, name, element))
}

// As returns a copy of a reader's array whose Gets convert its numbers to another type, as [InquireAs] does.
func (a *Array) As(t variable.Type) (*Array, error) {
	converted, err := a.core.As(t)
	if err != nil {
		return nil, a.named(err)
	}
	return &Array{core: converted, engine: a.engine}, nil
}

// named puts the name of the dataset that the array was inquired from before an error.
func (a *Array) named(err error) error {
	if a.engine == nil {
		return err
	}
	return a.engine.named(err)
}

// Name returns the variable's name.
func (a *Array) Name() string { return a.core.Name() }

// Type returns the type that its elements are stored as.
func (a *Array) Type() variable.Type { return a.core.Type() }

// Kind returns how its blocks make a whole.
func (a *Array) Kind() variable.Kind { return a.core.Kind() }

// SetShape changes the extents of a global array for later Puts.
func (a *Array) SetShape(extents ...int) error { return a.core.SetShape(extents) }

// SetSelection sets the box of later Puts and Gets, as [In] does for one.
func (a *Array) SetSelection(box selection.Box) { a.core.SetSelection(box) }

// SetStride sets the stride of later Gets, as [Stride] does for one.
func (a *Array) SetStride(stride ...int) { a.core.SetStride(stride) }

// SetBlockSelection makes later Gets read all of one block, as [BlockID] does.
// A SetSelection after it picks a part of that block. A negative id goes back to the global array.
func (a *Array) SetBlockSelection(id int) { a.core.SetBlockSelection(id) }

// SetMemorySelection sets the layout of the caller's array for later calls, as
// [InMemory] does for one. The zero Box goes back to an array of just the selected cells.
func (a *Array) SetMemorySelection(within selection.Box) { a.core.SetMemorySelection(within) }

// SetStepSelection makes later Gets read count steps, one after the other into
// the same slice. Only the steps that have the variable are counted, as in
// ADIOS2: start is an index into what Steps returns.
func (a *Array) SetStepSelection(start, count int) { a.core.SetStepSelection(start, count) }

// SetMemorySpace says where the slices and buffers of later Puts and Gets are, and
// makes memory from anywhere else an error. Calls that are given no memory, such as
// PutValue and Read, go on working. It decides who reads pinned and managed memory,
// which host and device both can. With nil, the default, the host reads pinned
// memory and the device managed.
func (a *Array) SetMemorySpace(space memspace.Space) { a.core.SetMemorySpace(space) }

// AddOperation is [Compressed] for later Puts of a variable that is defined
// already. It takes the place of an earlier operator. After an error, Open fails too.
func (a *Array) AddOperation(op operator.Operator) error {
	if a.io == nil {
		return a.core.AddOperation(op)
	}
	return a.io.setup.AddOperation(op, a.core.AddOperation)
}

// Info describes the variable in the step that a Get would read, or in the
// first of them. A defined variable is described as the next Put would write it.
func (a *Array) Info(ctx context.Context, selectors ...Selector) (variable.Info, error) {
	info, err := a.core.Info(ctx, selectors)
	return info, a.named(err)
}

// Peek is Info that allocates nothing. The Shape is in the memory of room if it fits
// there, and the Layout must not be changed.
//
// It is for paso's own commands, and may change.
func (a *Array) Peek(ctx context.Context, room []int, selectors ...Selector) (variable.Info, error) {
	info, err := a.core.Peek(ctx, room, selectors)
	return info, a.named(err)
}

// Steps returns the numbers of the dataset's steps that have the variable. With
// [ErrDamaged] it returns those before the first step that cannot be read.
func (a *Array) Steps(ctx context.Context) ([]int, error) {
	steps, err := a.core.Steps(ctx)
	return steps, a.named(err)
}

// Blocks lists the variable's blocks in the steps that a Get would read: all of them, or the one that [BlockID] selects.
func (a *Array) Blocks(ctx context.Context, selectors ...Selector) ([]variable.Block, error) {
	blocks, err := a.core.Blocks(ctx, selectors)
	return blocks, a.named(err)
}

// StepView is an array in one step, as [Array.EachStep] shows it. It shares the reader's memory, and lasts as long as the visit.
//
// It is for paso's own commands, and may change.
type StepView = core.StepView

// EachStep is Info, Blocks and MinMax for each of the steps that a Get would read, until visit returns
// false. It allocates nothing. Without withBlocks a step has only its shape, which can be much quicker.
//
// It is for paso's own commands, and may change.
func (a *Array) EachStep(ctx context.Context, withBlocks bool, visit func(*StepView) bool, selectors ...Selector) error {
	return a.named(a.core.EachStep(ctx, withBlocks, selectors, visit))
}

// MinMax returns the least and the greatest element of the variable, from its
// blocks' statistics: in the selected steps, else in the open step or, in mode
// ReadRandomAccess, in all. They are not valid if a block with cells has none.
//
// It takes [BlockID], or obeys SetBlockSelection, and takes [In] with a box of whole blocks.
// As in ADIOS2, the box of SetSelection is for Put and Get alone.
func (a *Array) MinMax(ctx context.Context, selectors ...Selector) (least, greatest variable.Value, err error) {
	least, greatest, err = a.core.MinMax(ctx, selectors)
	return least, greatest, a.named(err)
}

// Unwritten returns the cells of a selection that no block covers, as boxes that
// do not overlap. They are placed as in the result of a Get with the same
// selectors, whose first cell is the origin.
func (a *Array) Unwritten(ctx context.Context, selectors ...Selector) ([]selection.Box, error) {
	holes, err := a.core.Unwritten(ctx, selectors)
	return holes, a.named(err)
}

// MemoryShape returns the shape of the array that a Get with these selectors
// fills. The slowest axis comes first, even with [ColumnMajor]. If several steps
// are selected, a first axis counts them, and the rest must be the same in each.
//
// It is for paso's own commands, and may change.
func (a *Array) MemoryShape(ctx context.Context, selectors ...Selector) ([]int, error) {
	shape, steps, err := a.core.StepShape(ctx, "MemoryShape", selectors)
	switch {
	case err != nil:
		return nil, a.named(err)
	case steps != 1:
		shape = slices.Insert(shape, 0, steps)
	}
	return shape, nil
}
