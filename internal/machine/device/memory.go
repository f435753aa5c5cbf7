package device

import (
	"sync/atomic"
	"unsafe"
)

// MaxBytes is more than a process can address.
const MaxBytes = 1 << 47

// Region is one allocation, which any number of Memory values look into.
type Region struct {
	Space   Space
	Address uintptr      // as the space's driver knows it
	Release func() error // nil if there is nothing to do
	// Managed is set if the memory moves between host and device as they use it.
	Managed bool
	freed   atomic.Bool
}

// Memory returns the first size bytes of r. host is where Go can reach them, or nil.
func (r *Region) Memory(host []byte, size int) Memory {
	return Memory{host: unsafe.SliceData(host), size: size, region: r}
}

// Free releases r, the first time that it is called.
func (r *Region) Free() error {
	if r.freed.Swap(true) || r.Release == nil {
		return nil
	}
	return r.Release()
}

// Memory is a stretch of bytes in some space. It has four words so that the
// compiler keeps it in registers.
type Memory struct {
	host         *byte   // the start of the region or slice; nil if Go cannot reach it
	region       *Region // nil for a wrapped slice
	offset, size int
}

// Wrap returns the memory of a slice.
func Wrap(b []byte) Memory { return Memory{host: unsafe.SliceData(b), size: len(b)} }

// Size returns the number of bytes.
func (m Memory) Size() int { return m.size }

// Region returns the allocation that m is part of, or nil for a wrapped slice.
func (m Memory) Region() *Region { return m.region }

// Freed reports whether the allocation is gone.
func (m Memory) Freed() bool { return m.region != nil && m.region.freed.Load() }

// Driver returns the driver of m's space, which is nil for the host.
func (m Memory) Driver() Driver {
	if m.region == nil {
		return nil
	}
	return m.region.Space.driver()
}

// Slice returns size bytes of m from offset on. The caller checks the bounds.
func (m Memory) Slice(offset, size int) Memory {
	m.offset += offset
	m.size = size
	return m
}

// OnHost reports whether Go can reach m.
func (m Memory) OnHost() bool { return m.host != nil || m.region == nil }

// Bytes returns m, which must be OnHost.
func (m Memory) Bytes() []byte { return unsafe.Slice(m.host, m.offset+m.size)[m.offset:] }

// Address returns where m starts: for Go if it is OnHost, and else for its driver.
func (m Memory) Address() uintptr {
	if m.OnHost() {
		return uintptr(unsafe.Pointer(m.host)) + uintptr(m.offset)
	}
	return m.region.Address + uintptr(m.offset)
}

// SharesAddresses reports whether the addresses of m and other can be compared.
func (m Memory) SharesAddresses(other Memory) bool {
	return m.OnHost() && other.OnHost() || m.Driver() == other.Driver()
}

// Buffer is the underlying type of memspace.Buffer. It mentions T so that
// buffers of different elements do not convert to each other.
type Buffer[T any] struct {
	_      [0]*T
	memory Memory
}

// BufferOf views m as elements of type T.
func BufferOf[T any](m Memory) Buffer[T] { return Buffer[T]{memory: m} }

// Memory returns the bytes of b.
func (b Buffer[T]) Memory() Memory { return b.memory }
