// Package raw views slices of numbers as their bytes, and back.
//
// The views are in the machine's byte order, and paso stores them as they are,
// so it runs on little-endian machines only. No function here may be given a
// type that holds pointers.
package raw

import "unsafe"

// Size returns the bytes that one T takes.
func Size[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

// Bytes returns the memory of s.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*Size[T]())
}

// Slice returns the whole elements in b, which should be aligned for T.
func Slice[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/Size[T]())
}

// One returns the slice whose only element is *p. T may be any type.
func One[T any](p *T) []T { return unsafe.Slice(p, 1) }

// Strings returns s as strings. The underlying type of T must be string.
func Strings[T any](s []T) []string {
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// Aligned reports whether b starts where a T may.
func Aligned[T any](b []byte) bool {
	var x T
	return uintptr(unsafe.Pointer(unsafe.SliceData(b)))%unsafe.Alignof(x) == 0
}
