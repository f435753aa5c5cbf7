// Package device is the seam between package memspace and the drivers of
// memory that is not Go's. It is internal so that it can grow.
//
// A driver package implements Driver and Queue, embeds a Seal in the type that
// users know as the space, and converts a Buffer or a Stream of this package
// to memspace's types of the same names, and back. The host has no driver: a
// call through an interface would cost every small copy an allocation.
package device

import (
	"context"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
)

// Driver serves one space. It must be safe for concurrent use.
type Driver interface {
	// Alloc returns size bytes of zeros.
	Alloc(size int) (Memory, error)
	// AllocPinned returns host memory that the device copies to and from at its full rate.
	AllocPinned(size int) (Memory, error)
	// Pin makes memory that is not Go's as good as AllocPinned's, until unpin is called.
	Pin(memory []byte) (unpin func() error, err error)
	// Export returns a handle by which another process on this host can Import all of an allocation.
	Export(m Memory) ([]byte, error)
	// Import maps another process's memory, until its region is freed. It distrusts both arguments.
	Import(handle []byte, size int) (Memory, error)
	// Enter keeps the goroutine on its thread, and makes this that thread's device, until leave
	// is called. It is for other libraries that go by the thread's device, as MPI does.
	Enter() (leave func(), err error)
	// Synchronize waits for all work on the device, that of other libraries too.
	Synchronize() error
	// NewQueue is also called for each synchronous call, so it should be cheap.
	NewQueue() (Queue, error)
}

// Queue runs work in order. Its arguments have been checked: they are in
// bounds, not empty, not freed, and do not overlap. Memory may be of any space,
// and a queue refuses what it cannot reach.
type Queue interface {
	// Move starts a copy, whose loops are in the destination's order.
	Move(dst, src Memory, c strided.Copy) error
	// Sum waits for earlier work, and adds up what c would read.
	Sum(typ element.Type, src Memory, c strided.Copy) (kernel.Total, error)
	// Range waits for earlier work, and finds the bounds of what c would read.
	Range(typ element.Type, src Memory, c strided.Copy) (kernel.Range, error)
	// Flush waits for all work, and returns its first error.
	Flush(ctx context.Context) error
	// Close is Flush, and releases the queue.
	Close() error
}

// Chainer is a Driver whose queues can wait for each other while the host goes on.
type Chainer interface {
	NewChain() (Chain, error)
}

// Chain orders the work of two queues of one device, any number of times.
type Chain interface {
	// Order makes the later work of then wait for what first has so far.
	Order(first, then Queue) error
	Close() error
}

// Sealed is satisfied only by types that embed a Seal.
type Sealed interface{ driver() Driver }

// Seal ties a space to its driver. The zero Seal is the host's.
type Seal struct{ to Driver }

// NewSeal returns the seal of a space that d serves.
func NewSeal(d Driver) Seal { return Seal{d} }

func (s Seal) driver() Driver { return s.to }

// GPU is the underlying type of gpu.Device, whose Seal users cannot name.
type GPU struct{ seal }

type seal = Seal

// NewGPU returns the space that d serves.
func NewGPU(d Driver) GPU { return GPU{NewSeal(d)} }

// DriverOf returns the driver of a space, which is nil for the host.
func DriverOf(space Sealed) Driver { return space.driver() }

// Space has the methods of memspace.Space.
type Space interface {
	String() string
	Sealed
}

// Stream is the underlying type of memspace.Stream.
type Stream struct{ state StreamState }

// StreamState is the inside of a Stream.
type StreamState struct {
	Queue  Queue // nil on the host
	Err    error // the first since the last Flush
	Closed bool
}

// State returns the inside of s.
func (s *Stream) State() *StreamState { return &s.state }
