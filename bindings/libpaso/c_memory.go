//go:build linux

package main

// #include <stdlib.h>
// #include "paso.h"
import "C"

import (
	"fmt"
	"syscall"
	"unsafe"
)

const (
	maxAxes = C.PASO_MAX_AXES
	// maxBytes is more than any process has memory for. A size above it is a negative number, or garbage.
	maxBytes = 1 << 47
	// maxCount is the same for the number of parameters, fields, attributes or an attribute's elements.
	maxCount = 1<<31 - 1
)

// bytesAt views the caller's memory, which may be NULL if it is empty.
func bytesAt(data unsafe.Pointer, size C.size_t) ([]byte, error) {
	switch {
	case size == 0:
		return nil, nil
	case data == nil:
		return nil, isNull("the data")
	case size > maxBytes:
		return nil, invalid("a size of %d bytes is more than any memory has", size)
	}
	return unsafe.Slice((*byte)(data), size), nil
}

// listAt views the caller's list, which may be NULL if it is empty.
func listAt[T any](what string, first *T, count C.size_t) ([]T, error) {
	switch {
	case count == 0:
		return nil, nil
	case first == nil:
		return nil, isNull("the list of " + what)
	case count > maxCount:
		return nil, invalid("%d %s are more than the limit of %d", count, what, maxCount)
	}
	return unsafe.Slice(first, count), nil
}

// intsAt views numbers that are not NULL. One that an int cannot hold is negative, and the engine refuses it.
func intsAt(first *C.size_t, axes C.size_t) []int {
	return unsafe.Slice((*int)(unsafe.Pointer(first)), axes)
}

func checkAxes(axes C.size_t) error {
	if axes > maxAxes {
		return invalid("%d axes are more than the limit of %d", axes, maxAxes)
	}
	return nil
}

// textAt copies the caller's string.
func textAt(what string, text *C.char) (string, error) {
	if text == nil {
		return "", isNull(what)
	}
	return C.GoString(text), nil
}

// viewText returns a string that is not NULL, for as long as the call lasts.
func viewText(text *C.char) string {
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return unsafe.String((*byte)(unsafe.Pointer(text)), length)
}

// setPointer stores into the caller's memory. An assignment would show the garbage collector
// what was there before, and that is fatal if it happens to look like a pointer to freed Go memory.
func setPointer[Pointer any](out *Pointer, value unsafe.Pointer) {
	*(*uintptr)(unsafe.Pointer(out)) = uintptr(value)
}

func flag(isSet bool) C.int {
	if isSet {
		return 1
	}
	return 0
}

// result is one piece of C's memory with a list at its start, and behind that all that the list points to.
type result struct {
	start  unsafe.Pointer
	unused []byte
}

// alignment suits any element.
const alignment = 16

func padded(size int) int { return (size + alignment - 1) &^ (alignment - 1) }

// listSize and textSize return what newList and text take of a result.
func listSize[T any](count int) int { return padded(count * int(unsafe.Sizeof(*new(T)))) }
func textSize(text string) int      { return padded(len(text) + 1) }

// newResult returns so many zeroed bytes.
func newResult(size int) (*result, error) {
	start := C.calloc(1, C.size_t(size)+alignment) // so that even an empty list has an address inside
	if start == nil {
		return nil, fmt.Errorf("asking for %d bytes: %w", size, syscall.ENOMEM)
	}
	return &result{start: start, unused: unsafe.Slice((*byte)(start), size+alignment)}, nil
}

func newList[T any](r *result, count int) []T {
	first := &r.unused[0]
	r.unused = r.unused[listSize[T](count):]
	return unsafe.Slice((*T)(unsafe.Pointer(first)), count)
}

func (r *result) text(text string) *C.char {
	memory := newList[byte](r, len(text)+1)
	copy(memory, text)
	return (*C.char)(unsafe.Pointer(&memory[0]))
}

func (r *result) texts(texts []string) **C.char {
	list := newList[*C.char](r, len(texts))
	for i, text := range texts {
		list[i] = r.text(text)
	}
	return unsafe.SliceData(list)
}

func textsSize(texts []string) int {
	size := listSize[*C.char](len(texts))
	for _, text := range texts {
		size += textSize(text)
	}
	return size
}

// sizes takes listSize[int] of the result.
func (r *result) sizes(numbers []int) *C.size_t {
	list := newList[int](r, len(numbers))
	copy(list, numbers)
	return (*C.size_t)(unsafe.Pointer(unsafe.SliceData(list)))
}

// output is where the caller wants a list.
type output[T any] struct {
	list  **T
	count *C.size_t
}

// newOutput gives the caller NULL and 0, which is what it has after a failure.
func newOutput[T any](list **T, count *C.size_t) (output[T], error) {
	if list == nil || count == nil {
		return output[T]{}, isNull("the place for the list or its count")
	}
	setPointer(list, nil)
	*count = 0
	return output[T]{list: list, count: count}, nil
}

// deliver gives the caller a result to free.
func (o output[T]) deliver(r *result, count int) {
	setPointer(o.list, r.start)
	*o.count = C.size_t(count)
}
