// Package variable describes what a dataset holds: element types, variables,
// their blocks, and attributes. Package engine reads and writes them.
package variable

import (
	"reflect"

	"github.com/paso/paso/internal/base/element"
)

// Type is the type of a stored element. It is a uint8 with these methods:
//
//	IsValid() bool     whether it is one of the constants below
//	Size() int         the bytes of one element; 0 for String and Struct
//	IsOrdered() bool   whether arrays of it have a min and a max
//	String() string    its name, such as "float64"
type Type = element.Type

// The stored types. They have the numbers that ADIOS2 gives them.
const (
	Int8       Type = element.Int8
	Int16      Type = element.Int16
	Int32      Type = element.Int32
	Int64      Type = element.Int64
	Uint8      Type = element.Uint8
	Uint16     Type = element.Uint16
	Uint32     Type = element.Uint32
	Uint64     Type = element.Uint64
	Float32    Type = element.Float32
	Float64    Type = element.Float64
	LongDouble Type = element.LongDouble // in Go, a Float80
	Complex64  Type = element.Complex64
	Complex128 Type = element.Complex128
	String     Type = element.String
	Char       Type = element.Char   // in Go, a Character
	Struct     Type = element.Struct // described by a Layout
)

// Character is C's char, which ADIOS2 keeps apart from int8.
type Character int8

// TypeOf returns the type that a T is stored as, and false if there is none.
//
// A defined type such as `type Kelvin float64` is stored as its underlying
// type, int and uint have 64 bits, and a bool is a Uint8 that is 0 or 1.
func TypeOf[T any]() (Type, bool) { return TypeFor(reflect.TypeFor[T]()) }

// TypeFor is [TypeOf] for a Go type that is known only at run time.
func TypeFor(goType reflect.Type) (Type, bool) {
	t := element.OfKind(goType.Kind())
	switch {
	case t == Int8 && goType == reflect.TypeFor[Character]():
		t = Char
	case t == 0 && goType == reflect.TypeFor[Float80]():
		t = LongDouble
	}
	return t, t != 0
}
