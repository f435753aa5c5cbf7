package mpi

import (
	"runtime"
	"unsafe"
)

// argument is an integer or a handle, or else a pointer to Go memory.
type argument struct {
	value   uintptr
	pointer unsafe.Pointer
}

func in[T int | int32 | uintptr](value T) argument { return argument{value: uintptr(value)} }

// out passes a pointer. A handle may be written through a zeroed *uintptr whatever
// its width, as paso runs on little-endian machines only.
func out[T any](p *T) argument { return argument{pointer: unsafe.Pointer(p)} }

// address is for memory that its owner keeps on the heap and alive.
func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// call calls a C function that returns an int. It allocates, so the path of a
// message uses [slot.call] instead.
func call(function uintptr, arguments ...argument) int32 {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(arguments))
	for i, a := range arguments {
		words[i] = a.value
		if a.pointer != nil {
			pinner.Pin(a.pointer)
			words[i] = uintptr(a.pointer)
		}
	}
	return int32(invoke(function, words))
}
