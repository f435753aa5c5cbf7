// Package variable describes what a dataset holds: element types, variables,
// their blocks, and attributes. Package engine reads and writes them.
package variable

import (
	"fmt"
	"reflect"
)

// Type is the type of a stored element.
type Type uint8

// The stored types. They have the numbers that ADIOS2 gives them.
const (
	Int8 Type = iota + 1
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	LongDouble // in Go, a Float80
	Complex64
	Complex128
	String
	Char   // in Go, a Character
	Struct // described by a Layout, and read as bytes
)

// Character is C's char, which ADIOS2 keeps apart from int8.
type Character int8

var types = [...]struct {
	name string
	size int
}{
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float32: {"float32", 4}, Float64: {"float64", 8}, LongDouble: {"long double", 16},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	String: {"string", 0}, Char: {"char", 1}, Struct: {"struct", 0},
}

// IsValid reports whether t is one of the constants above.
func (t Type) IsValid() bool { return Int8 <= t && t <= Struct }

// Size returns the bytes of one element. It is 0 for String and Struct.
func (t Type) Size() int {
	if !t.IsValid() {
		return 0
	}
	return types[t].size
}

// IsOrdered reports whether arrays of t have a min and a max.
func (t Type) IsOrdered() bool { return Int8 <= t && t <= LongDouble || t == Char }

func (t Type) String() string {
	if !t.IsValid() {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return types[t].name
}

var byKind = [reflect.UnsafePointer + 1]Type{
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64, reflect.Uint: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128,
	reflect.String: String, reflect.Bool: Uint8,
}

// TypeOf returns the type that a T is stored as, and false if there is none.
//
// A defined type such as `type Kelvin float64` is stored as its underlying
// type, int and uint have 64 bits, and a bool is a Uint8 that is 0 or 1.
func TypeOf[T any]() (Type, bool) {
	goType := reflect.TypeFor[T]()
	t := byKind[goType.Kind()]
	switch {
	case t == Int8 && goType == reflect.TypeFor[Character]():
		t = Char
	case t == 0 && goType == reflect.TypeFor[Float80]():
		t = LongDouble
	}
	return t, t != 0
}
