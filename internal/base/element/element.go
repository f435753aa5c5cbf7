// Package element has the types of stored elements, for the layers below package variable too.
package element

import (
	"fmt"
	"reflect"
)

// Type is the type of a stored element. Users know it, and its methods, as variable.Type.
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
	LongDouble // x87 extended precision, in 16 bytes
	Complex64
	Complex128
	String
	Char
	Struct
)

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

// OfKind returns the type that Go values of a kind are stored as, or 0 if there is none.
func OfKind(kind reflect.Kind) Type { return byKind[kind] }

// RealPart returns the type of each half of a complex type, and any other type as it is.
func RealPart(t Type) Type {
	switch t {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return t
}
