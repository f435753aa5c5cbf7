package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
)

// Device is the device.Driver of one GPU. It lasts as long as the process.
type Device struct {
	// Space is what users know it as.
	Space device.Space
	Model string

	vendor  *Vendor
	ordinal int
	current uintptr  // what makes it a thread's device: CUDA's primary context, or HIP's ordinal
	modules sync.Map // for each of paso's kernels, the function that loads it once

	mutex sync.Mutex
	idle  []*Queue
}

// Open returns the same Device for each call with one ordinal. space makes its Space, once.
func (v *Vendor) Open(ordinal int, space func(*Device) device.Space) (*Device, error) {
	count, err := v.Count()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= count {
		return nil, errs.New(errs.ErrNotFound, "memory space %s: device %d is out of range: the host has devices 0 to %d", v.name, ordinal, count-1)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if d := v.devices[ordinal]; d != nil {
		return d, nil
	}
	d := &Device{vendor: v, ordinal: ordinal, current: uintptr(ordinal)}
	handle := new(int32)
	name := new([256]byte)
	err = v.call(fnDeviceGet, uintptr(unsafe.Pointer(handle)), uintptr(ordinal))
	if err == nil {
		err = v.call(fnDeviceName, uintptr(unsafe.Pointer(name)), uintptr(len(name)-1), uintptr(*handle))
	}
	if err == nil && v == CUDA { // the context that the CUDA runtime, and so every other library, uses
		err = v.call(fnRetainContext, uintptr(unsafe.Pointer(&d.current)), uintptr(*handle))
	}
	if err != nil {
		return nil, d.nameError(err)
	}
	d.Model = string(name[:bytes.IndexByte(name[:], 0)])
	d.Space = space(d)
	if v.devices == nil {
		v.devices = map[int]*Device{}
	}
	v.devices[ordinal] = d
	return d, nil
}

func (d *Device) String() string { return fmt.Sprintf("%s:%d", d.vendor.name, d.ordinal) }

func (d *Device) nameError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("memory space %v: %w", d, err)
}

// enter makes this the device of the thread, which the goroutine stays on until leave.
// The thread may be a C program's, so leave gives it the previous setting back.
func (d *Device) enter() (previous uintptr, err error) {
	runtime.LockOSThread()
	setting := new(uintptr) // HIP fills the low half
	err = d.vendor.call(fnGetCurrent, uintptr(unsafe.Pointer(setting)))
	if err == nil && *setting != d.current {
		err = d.vendor.call(fnSetCurrent, d.current)
	}
	if err != nil {
		runtime.UnlockOSThread()
	}
	return *setting, err
}

func (d *Device) leave(previous uintptr) error {
	defer runtime.UnlockOSThread()
	if previous == d.current {
		return nil
	}
	return d.vendor.call(fnSetCurrent, previous)
}

// Enter implements device.Driver.
func (d *Device) Enter() (leave func(), err error) {
	previous, err := d.enter()
	if err != nil {
		return nil, d.nameError(err)
	}
	return func() { _ = d.leave(previous) }, nil // the work is done, whatever becomes of the setting
}

// call makes a call on this device. That is a thread's setting, and goroutines change threads.
//
//go:uintptrescapes
func (d *Device) call(f function, args ...uintptr) error {
	previous, err := d.enter()
	if err != nil {
		return d.nameError(err)
	}
	err = d.vendor.call(f, args...)
	return d.nameError(cmp.Or(err, d.leave(previous)))
}

// create makes a call that has a new handle as its first argument.
func (d *Device) create(f function, a, b uintptr) (uintptr, error) {
	handle := new(uintptr)
	err := d.call(f, uintptr(unsafe.Pointer(handle)), a, b)
	return *handle, err
}

// Synchronize implements device.Driver.
func (d *Device) Synchronize() error { return d.call(fnSynchronize) }
