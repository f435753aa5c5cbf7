// Package devicetest has a fake device, for tests on machines without a GPU.
//
// It is as unhelpful as a real one may be: Go cannot reach its memory, and its
// queues put work off until something waits for it. What a real device would
// leave undefined, such as work on freed memory, is an error here.
package devicetest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/internal/machine/device"
)

var (
	// ErrInjected is in the error of an operation that was told to fail.
	ErrInjected = errors.New("injected failure")
	// ErrOutOfMemory is in the error of an allocation past the limit.
	ErrOutOfMemory = errors.New("out of memory")
)

// Counters says what a device has done, and what it still holds.
type Counters struct {
	// Operations counts the calls that can be made to fail: all of the driver's and its queues'.
	Operations int
	// Failures counts those that were.
	Failures int
	// Bytes that queues have moved. Pinned memory counts as the host's, and managed as the device's.
	ToHost, ToDevice, WithinDevice int
	// Reductions counts Sums and Ranges, and Synchronizations waits for the whole device.
	Reductions, Synchronizations int
	// Live counts device and managed allocations that have not been freed, which have LiveBytes.
	Live, LiveBytes int
	// Pinned counts the allocations of AllocPinned that have not been freed.
	Pinned int
	// Pins, Imports and Queues count what has not been unpinned, freed and closed.
	Pins, Imports, Queues int
	// Entered counts the calls of Enter that have not been left.
	Entered int
	// FreedInUse counts allocations that were freed while imported, which CUDA leaves undefined.
	FreedInUse int
}

// Device is a memspace.Space and its device.Driver. Goroutines may share it.
type Device struct {
	device.Seal
	name string

	mutex            sync.Mutex
	counters         Counters
	limit            int
	failFrom, failTo int // numbers of operations, both included
	next             uintptr
	allocations      map[*device.Region]*allocation
	pins             map[uintptr]int
	queues           map[*queue]bool
}

var devices atomic.Int64

// New returns a device, named "fake:N", that has no limit and does not fail.
func New() *Device {
	d := &Device{
		name: fmt.Sprint("fake:", devices.Add(1)-1), limit: -1, failTo: -1, next: alignment,
		allocations: map[*device.Region]*allocation{}, pins: map[uintptr]int{}, queues: map[*queue]bool{},
	}
	d.Seal = device.NewSeal(d)
	return d
}

func (d *Device) String() string { return d.name }

// Counters returns the counters as they are now.
func (d *Device) Counters() Counters {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.counters
}

// SetLimit bounds LiveBytes. A negative limit is none.
func (d *Device) SetLimit(bytes int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.limit = bytes
}

// Fail makes count operations in a row fail, from the nth after this call on,
// the next being number 0. Fail(0, 0) mends the device. A release that fails
// still releases, and a wait that fails drops the work.
func (d *Device) Fail(n, count int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.failFrom = d.counters.Operations + n
	d.failTo = d.failFrom + count - 1
}

// operation does work with the mutex held, unless it is its turn to fail.
func (d *Device) operation(name string, work func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	err := d.turn()
	if err == nil {
		err = work()
	}
	return d.describe(name, err)
}

// release is operation for work that is done even if it fails.
func (d *Device) release(name string, work func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.describe(name, errors.Join(d.turn(), work()))
}

func (d *Device) turn() error {
	n := d.counters.Operations
	d.counters.Operations++
	if n < d.failFrom || n > d.failTo {
		return nil
	}
	d.counters.Failures++
	return ErrInjected
}

func (d *Device) describe(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("memory space %v: %s: %w", d, name, err)
}
