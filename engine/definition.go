package engine

import (
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Definition says what kind of variable [DefineVariable] makes. With none it
// makes a global value: one number or string a step. DefineVariable copies the
// slices that it refers to.
type Definition = core.Definition

// Shape makes a global array. A Put writes all of it, unless [Block] says otherwise.
func Shape(extents ...int) Definition { return core.OfKind(variable.GlobalArray, extents, 0) }

// Block gives the part of a global array that a Put writes.
func Block(box selection.Box) Definition { return core.Block(box) }

// LocalArray makes an array with no global shape, whose blocks have the given extents.
// With one axis, each Put takes its count from the length of its slice instead.
func LocalArray(count ...int) Definition { return core.OfKind(variable.LocalArray, count, 0) }

// JoinedArray makes an array whose blocks, of the given extents, are stacked
// along one axis in the order of ranks and Puts. It suits lists of particles:
// each Put takes its count along that axis from the length of its slice.
func JoinedArray(axis int, count ...int) Definition {
	return core.OfKind(variable.JoinedArray, count, axis)
}

// LocalValue makes a value that each rank has its own of. Readers see a 1-D array indexed by rank.
func LocalValue() Definition { return core.OfKind(variable.LocalValue, nil, 0) }

// StoredAs has a variable's elements stored by a codec, instead of the first
// that was registered for their type.
//
// A variable with a codec must be an array, and has no [Variable.Span]. Its Type
// and its statistics are those of the stored numbers.
func StoredAs[T any](codec variable.Codec[T]) Definition { return core.StoredAs(codec) }

// Compressed has each block of an array go through an operator, on all cores.
// The Put holds the result in memory, which is at most the size of the block.
//
// A variable has an operator in all its steps and on all ranks, or in none,
// because ADIOS2 would misread it. Which operator may change at any time.
func Compressed(op operator.Operator) Definition { return core.Compressed(op) }

// AddOperation gives an operator to the array of that name, whenever it is
// defined or [Copy] writes it, as a config file does. It wins over one that the
// variable itself is given. After an error, Open fails too.
func (io *IO) AddOperation(name string, op operator.Operator) error {
	return io.setup.AddOperation(op, func(op operator.Operator) error { return io.definitions.AddOperation(name, op) })
}

// RemoveVariable forgets a definition, which frees its name, and reports whether
// there was one. What was put stays, and so do its attributes.
func (io *IO) RemoveVariable(name string) bool {
	delete(io.variables, name)
	return io.definitions.Remove(name)
}

// Variables lists the variables that are defined in the IO, by name.
func (io *IO) Variables() []variable.Info { return io.definitions.Variables() }
