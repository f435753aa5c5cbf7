// Package gpu is what memory spaces on GPUs have in common, whoever made the card.
// Packages memspace/cuda and memspace/hip open a [Device].
//
// A Device is a memspace.Space, so memspace allocates on it and copies, packs,
// permutes and reduces there. This package adds pinned and managed memory,
// other libraries' memory and streams, events, and kernels of the caller's own.
package gpu

import (
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	driver "github.com/paso/paso/internal/machine/gpu"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
)

// Device is one GPU. It stays open as long as the process, and goroutines may share it.
type Device device.GPU

var _ memspace.Space = Device{}

var errNoDevice = errs.Invalid("gpu: the Device was not opened")

func (d Device) driver() (*driver.Device, error) {
	if opened, ok := device.DriverOf(d).(*driver.Device); ok {
		return opened, nil
	}
	return nil, errNoDevice
}

// String names the space, as in "cuda:0".
func (d Device) String() string {
	if opened, err := d.driver(); err == nil {
		return opened.String()
	}
	return "no device"
}

// Model returns the name of the card.
func (d Device) Model() string {
	if opened, err := d.driver(); err == nil {
		return opened.Model
	}
	return ""
}

// Synchronize waits for all work on the device, that of other libraries too.
func (d Device) Synchronize() error {
	opened, err := d.driver()
	if err != nil {
		return err
	}
	return opened.Synchronize()
}

func bufferOn[T memspace.Number](d Device, n int, get func(*driver.Device, int) (device.Memory, error)) (memspace.Buffer[T], error) {
	opened, err := d.driver()
	if err != nil {
		return memspace.Buffer[T]{}, err
	}
	if n < 0 || n > device.MaxBytes/raw.Size[T]() {
		return memspace.Buffer[T]{}, errs.Invalid("memory space %v: a buffer cannot have %d elements", d, n)
	}
	m, err := get(opened, n*raw.Size[T]())
	if err != nil {
		return memspace.Buffer[T]{}, err
	}
	return memspace.Buffer[T](device.BufferOf[T](m)), nil
}

// NewPinned allocates n zeros on the host, which the device can reach and copies
// at its full rate. The buffer's Host gives them to Go. It must be freed.
func NewPinned[T memspace.Number](d Device, n int) (memspace.Buffer[T], error) {
	return bufferOn[T](d, n, (*driver.Device).AllocPinned)
}

// NewManaged allocates n zeros that move between host and device as they use
// them. The buffer's Host gives them to Go. It must be freed.
func NewManaged[T memspace.Number](d Device, n int) (memspace.Buffer[T], error) {
	return bufferOn[T](d, n, (*driver.Device).AllocManaged)
}

// Adopt returns a buffer of n elements that another library has allocated, and
// must keep while it is in use. It finds out by itself whether they are on the
// device or the host, as the buffer's Space then says. Free leaves them alone.
//
// To work after that library's kernels, use its stream: see [Device.AdoptStream].
func Adopt[T memspace.Number](d Device, address uintptr, n int) (memspace.Buffer[T], error) {
	return bufferOn[T](d, n, func(opened *driver.Device, size int) (device.Memory, error) { return opened.Adopt(address, size) })
}

// Address returns where a buffer starts, for another library, or 0 if it was freed.
func Address[T memspace.Number](b memspace.Buffer[T]) uintptr {
	if m := device.Buffer[T](b).Memory(); !m.Freed() {
		return m.Address()
	}
	return 0
}
