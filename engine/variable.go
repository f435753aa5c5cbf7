package engine

import (
	"reflect"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Variable is a named value or array with elements of type T. [DefineVariable]
// makes one for writing, and [InquireVariable] for reading.
//
// It has its name, type and setters, such as [Array.SetSelection], from the Array inside it.
// That also has a form with a context of each call that here takes none.
// Those calls use the context of the reader that it was inquired from; see [Engine.WithContext].
type Variable[T any] struct {
	Array
}

// array returns nil for a nil variable, whose Put and Get say what is wrong.
func (v *Variable[T]) array() *Array {
	if v == nil {
		return nil
	}
	return &v.Array
}

// DefineVariable declares a variable for the writers that io opens. T is one of these:
//
//   - A number, bool or string, as [variable.TypeOf] knows them. Strings can only be values.
//   - A fixed array of numbers, such as [3]float64. Its axes are stored behind the variable's own.
//   - A struct of numbers, fixed arrays of them, and such structs, which is stored as one of
//     ADIOS2's struct variables. A field's tag `paso:"name"` gives it another name there.
//   - A type that has a [variable.Codec].
//
// The last three can only be the elements of arrays.
func DefineVariable[T any](io *IO, name string, definitions ...Definition) (*Variable[T], error) {
	element, err := core.ElementToDefine[T](definitions)
	if err != nil {
		return nil, errs.OfVariable(name, err)
	}
	v := new(Variable[T])
	if err := v.define(io, name, element, definitions); err != nil {
		return nil, err
	}
	io.variables[name] = v
	return v, nil
}

// Scope is where variables and attributes are looked up: an *[Engine] that
// reads, or an *[IO], for those that were defined in it.
type Scope interface {
	attribute(name string, selectors []Selector) (variable.Attribute, error)
}

// InquireVariable returns the variable of that name, whose elements must be
// stored as T is. A reader looks in the open step or, in mode
// ReadRandomAccess, in all of them; the result serves for later steps too.
// If there is no such variable, the error is [ErrNotFound].
//
// A struct takes the stored fields that have the names of its own, in any letter case, and may leave others out.
func InquireVariable[T any](scope Scope, name string) (*Variable[T], error) {
	// This is small enough to be inlined, so the variable of a loop over steps can stay off the heap.
	return new(Variable[T]).find(scope, name)
}

// find returns v as the variable of a reader, or else the one that an IO has.
func (v *Variable[T]) find(scope Scope, name string) (*Variable[T], error) {
	r, isEngine := scope.(*Engine)
	if !isEngine {
		io, _ := scope.(*IO)
		return inquireDefined[T](io, name)
	}
	element, err := core.ElementOf[T]()
	if err != nil {
		return nil, errs.OfVariable(name, err)
	}
	return v.inquired(r, name, element)
}

func (v *Variable[T]) inquired(r *Engine, name string, element *core.Element) (*Variable[T], error) {
	if err := v.inquire(r.context(), r, name, element); err != nil {
		return nil, err
	}
	return v, nil
}

func inquireDefined[T any](io *IO, name string) (*Variable[T], error) {
	if io == nil {
		return nil, errs.OfVariable(name, errs.Invalid("InquireVariable needs a reader or an IO, and was given nil"))
	}
	v, ok := io.variables[name].(*Variable[T])
	switch {
	case ok:
		return v, nil
	case io.definitions.Has(name):
		return nil, errs.OfVariable(name, errs.Invalid("it was defined with another type than %v", reflect.TypeFor[T]()))
	}
	return nil, errs.OfVariable(name, errs.New(ErrNotFound, "not defined in IO %q", io.name))
}

// InquireAs is [InquireVariable] for numbers of any type, which Get converts to T, as float32 to float64.
// Real numbers are rounded to the nearest. A number that T cannot hold, such as 300 or 0.5
// for an int8, is [ErrOutOfRange]. Complex numbers can be read only as complex ones.
func InquireAs[T any](r *Engine, name string) (*Variable[T], error) {
	t, _ := variable.TypeOf[T]()
	if reflect.TypeFor[T]().Kind() == reflect.Bool {
		t = 0
	}
	element, err := core.Converting(t)
	if err != nil {
		return nil, errs.OfVariable(name, err)
	}
	return new(Variable[T]).inquired(r, name, element)
}

// InquireBytes returns a variable of any type but string, whose Gets fill slices
// with the elements' little-endian bytes. [InquireArray] also takes strings.
func InquireBytes(r *Engine, name string) (*Variable[byte], error) {
	v, err := new(Variable[byte]).inquired(r, name, core.Untyped)
	if err == nil && v.Type() == variable.String {
		return nil, r.named(errs.OfVariable(name, errs.Invalid("it is a string; use InquireVariable[string]")))
	}
	return v, err
}

// Shape returns the shape that the next Put gives it or, for a reader, its shape
// in the step that a Get would read. It is nil if there is none; Info says why.
func (v *Variable[T]) Shape() []int {
	info, _ := v.Info()
	return info.Shape
}

// Info is [Array.Info].
func (v *Variable[T]) Info(selectors ...Selector) (variable.Info, error) {
	return v.Array.Info(v.engine.context(), selectors...)
}

// Steps is [Array.Steps].
func (v *Variable[T]) Steps() ([]int, error) { return v.Array.Steps(v.engine.context()) }

// Blocks is [Array.Blocks].
func (v *Variable[T]) Blocks(selectors ...Selector) ([]variable.Block, error) {
	return v.Array.Blocks(v.engine.context(), selectors...)
}

// MinMax is [Array.MinMax].
func (v *Variable[T]) MinMax(selectors ...Selector) (least, greatest variable.Value, err error) {
	return v.Array.MinMax(v.engine.context(), selectors...)
}

// Unwritten is [Array.Unwritten].
func (v *Variable[T]) Unwritten(selectors ...Selector) ([]selection.Box, error) {
	return v.Array.Unwritten(v.engine.context(), selectors...)
}
