package memspace

import (
	"fmt"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
)

// Space is a place where memory lives. Spaces can be compared with ==. Only
// paso's packages implement this interface, and it may gain methods.
type Space interface {
	// String names the space, as in "host".
	String() string
	device.Sealed
}

// Host is the space of Go's own memory.
var Host Space = host{}

type host struct{ device.Seal }

func (host) String() string { return "host" }

// Real is the element types that have an order.
type Real interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Number is the element types of a buffer.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Buffer is a run of elements in a space. Like a slice it is a small value,
// and its copies share the memory. The zero Buffer is empty, and on the host.
type Buffer[T any] device.Buffer[T]

func bufferOf[T any](m device.Memory) Buffer[T] { return Buffer[T](device.BufferOf[T](m)) }

func (b Buffer[T]) memory() device.Memory { return device.Buffer[T](b).Memory() }

// Wrap returns the host buffer that shares its memory with s.
func Wrap[T Number](s []T) Buffer[T] { return bufferOf[T](device.Wrap(raw.Bytes(s))) }

const cacheLine = 64

// New allocates n zeros in a space. On the host they start on a cache line,
// and running out of memory ends the program, as it does with make.
func New[T Number](space Space, n int) (Buffer[T], error) {
	if space == nil {
		return Buffer[T]{}, errNoSpace
	}
	if n < 0 || n > device.MaxBytes/raw.Size[T]() {
		return Buffer[T]{}, errs.Invalid("memspace: cannot allocate %d elements on %v", n, space)
	}
	size := n * raw.Size[T]()
	if driver := device.DriverOf(space); driver != nil {
		m, err := driver.Alloc(size)
		return bufferOf[T](m), err
	}
	room := make([]byte, size+cacheLine)
	skip := -device.Wrap(room).Address() % cacheLine
	return bufferOf[T]((&device.Region{Space: space}).Memory(room[skip:], size)), nil
}

var errNoSpace = errs.Invalid("memspace: the space is nil")

// Len returns the number of elements.
func (b Buffer[T]) Len() int { return b.memory().Size() / raw.Size[T]() }

// Space returns where b lives.
func (b Buffer[T]) Space() Space {
	if region := b.memory().Region(); region != nil {
		return region.Space
	}
	return host{}
}

// Slice returns the elements from index from up to, but not including, to.
// It shares their memory. Like a slice expression, it panics if they are not in b.
func (b Buffer[T]) Slice(from, to int) Buffer[T] {
	if from < 0 || to < from || to > b.Len() {
		panic(fmt.Sprintf("memspace: slice [%d:%d] of a buffer of %d elements", from, to, b.Len()))
	}
	return bufferOf[T](b.memory().Slice(from*raw.Size[T](), (to-from)*raw.Size[T]()))
}

// Host returns b as a slice, without copying. It reports false if Go cannot
// reach the memory, or it has been freed.
func (b Buffer[T]) Host() ([]T, bool) {
	m := b.memory()
	if !m.OnHost() || m.Freed() {
		return nil, false
	}
	return raw.Slice[T](m.Bytes()), true
}

// Free releases the whole allocation that b is part of, which no stream may
// still be working on. After that, an operation on any part of it is an error.
// Free does nothing the second time, and nothing to a buffer from Wrap. Host
// memory goes back once nothing refers to it, with or without Free.
func (b Buffer[T]) Free() error {
	if region := b.memory().Region(); region != nil {
		return region.Free()
	}
	return nil
}
