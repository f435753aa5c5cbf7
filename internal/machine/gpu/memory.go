package gpu

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
)

// allocate returns a region that has not been cleared.
func (d *Device) allocate(alloc, free function, size int, flags uintptr) (*device.Region, error) {
	address, err := d.create(alloc, uintptr(max(size, 1)), flags)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	return &device.Region{Space: d.Space, Address: address, Release: func() error { return d.call(free, address) }}, nil
}

func (d *Device) zeroed(region *device.Region, host []byte, size int) (device.Memory, error) {
	q, err := d.takeQueue()
	if err == nil {
		err = cmp.Or(d.call(fnMemset, region.Address, 0, uintptr(size), q.stream), q.Close())
	}
	if err != nil {
		return device.Memory{}, cmp.Or(err, region.Free())
	}
	return region.Memory(host, size), nil
}

// Alloc implements device.Driver.
func (d *Device) Alloc(size int) (device.Memory, error) {
	region, err := d.allocate(fnAlloc, fnFree, size, 0)
	if err != nil {
		return device.Memory{}, err
	}
	return d.zeroed(region, nil, size)
}

// AllocManaged returns zeros that move to whichever of host and device uses them.
func (d *Device) AllocManaged(size int) (device.Memory, error) {
	region, err := d.allocate(fnAllocManaged, fnFree, size, attachGlobal)
	if err != nil {
		return device.Memory{}, err
	}
	region.Managed = true
	return d.zeroed(region, foreignBytes(region.Address, size), size)
}

// AllocPinned implements device.Driver. Host and device have it at the same address.
func (d *Device) AllocPinned(size int) (device.Memory, error) {
	region, err := d.allocate(fnAllocPinned, fnFreePinned, size, portableAndMapped)
	if err != nil {
		return device.Memory{}, err
	}
	host := foreignBytes(region.Address, size)
	clear(host)
	return region.Memory(host, size), nil
}

// Pin implements device.Driver.
func (d *Device) Pin(memory []byte) (unpin func() error, err error) {
	address := device.Wrap(memory).Address()
	if err := d.call(fnRegister, address, uintptr(len(memory)), portableAndMapped); err != nil {
		return nil, err
	}
	return func() error { return d.call(fnUnregister, address) }, nil
}

// Export implements device.Driver.
func (d *Device) Export(m device.Memory) ([]byte, error) {
	handle := new([handleSize]byte)
	return handle[:], d.call(fnExport, uintptr(unsafe.Pointer(handle)), m.Address())
}

// Import implements device.Driver.
func (d *Device) Import(handle []byte, size int) (m device.Memory, err error) {
	if len(handle) != handleSize || size < 0 {
		return m, errs.Invalid("memory space %v: cannot import %d bytes by a handle of %d bytes", d, size, len(handle))
	}
	address := new(uintptr)
	h := new([handleSize / 8]uintptr)
	copy(raw.Bytes(h[:]), handle)
	// The handle is passed by value: on the stack on x86-64, and elsewhere by its address.
	if runtime.GOARCH == "amd64" {
		err = d.call(fnImport, uintptr(unsafe.Pointer(address)), d.vendor.lazyPeerAccess, 0, 0, 0, 0, h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7])
	} else {
		err = d.call(fnImport, uintptr(unsafe.Pointer(address)), uintptr(unsafe.Pointer(h)), d.vendor.lazyPeerAccess)
	}
	if err != nil {
		return m, err
	}
	region := &device.Region{Space: d.Space, Address: *address, Release: func() error { return d.call(fnUnimport, *address) }}
	if err := d.checkAllocation(*address, size); err != nil {
		return m, cmp.Or(err, region.Free())
	}
	return region.Memory(nil, size), nil
}

// checkAllocation returns nil if a range lies within one allocation. That may be several
// mappings in one reserved range of addresses, which is how PyTorch grows its segments.
func (d *Device) checkAllocation(address uintptr, size int) error {
	end, err := d.mappingEnd(address)
	if err != nil {
		return err
	}
	for end-address < uintptr(size) {
		ours, ourErr := d.attribute(attributeRangeStart, address)
		next, nextErr := d.attribute(attributeRangeStart, end)
		further, err := d.mappingEnd(end)
		if cmp.Or(ourErr, nextErr, err) != nil || next != ours || further <= end {
			return errs.Invalid("memory space %v: the allocation has %d bytes from %#x on, not %d", d, end-address, address, size)
		}
		end = further
	}
	return nil
}

func (d *Device) mappingEnd(address uintptr) (uintptr, error) {
	extent := new([2]uintptr)
	err := d.call(fnAddressRange, uintptr(unsafe.Pointer(&extent[0])), uintptr(unsafe.Pointer(&extent[1])), address)
	return extent[0] + extent[1], err
}

func (d *Device) attribute(which, address uintptr) (uint64, error) {
	value := new(uint64)
	err := d.call(fnPointerAttribute, uintptr(unsafe.Pointer(value)), which, address)
	return *value, err
}

// memoryType fails with statusInvalidValue for an address that the driver does not know.
func (d *Device) memoryType(address uintptr) (uint64, error) {
	// Asked for the type of such an address, older HIP takes what lies there for one of its arrays, and may crash.
	if d.vendor == HIP {
		if _, err := d.attribute(attributeIsManaged, address); err != nil {
			return 0, err
		}
	}
	return d.attribute(attributeMemoryType, address)
}

// Adopt finds out where another library's memory is. Freeing the result leaves that memory alone.
func (d *Device) Adopt(address uintptr, size int) (m device.Memory, err error) {
	region := &device.Region{Space: d.Space, Address: address}
	if size == 0 { // for which libraries give any address, or none
		return region.Memory(nil, 0), nil
	}
	kind, err := d.memoryType(address)
	switch {
	case hasStatus(err, statusInvalidValue): // the driver has never heard of it
		return d.adoptHost(address, size)
	case err != nil:
		return m, err
	}
	managed, _ := d.attribute(attributeIsManaged, address) // a driver that cannot say has none
	region.Managed = managed != 0
	if region.Managed {
		return region.Memory(foreignBytes(address, size), size), d.checkAllocation(address, size)
	}
	if kind != uint64(d.vendor.deviceMemory) { // pinned, but perhaps at another address for the device
		return d.adoptHost(address, size)
	}
	if ordinal, err := d.attribute(attributeOrdinal, address); err != nil || int(ordinal) != d.ordinal {
		return m, cmp.Or(err, errs.Invalid("memory space %v: the memory at %#x is on device %d", d, address, ordinal))
	}
	return region.Memory(nil, size), d.checkAllocation(address, size)
}

func (d *Device) adoptHost(address uintptr, size int) (m device.Memory, err error) {
	if !readable(address, size) {
		return m, errs.Invalid("memory space %v: %d bytes at %#x are neither a device's memory nor the host's", d, size, address)
	}
	return device.Wrap(foreignBytes(address, size)), nil
}

// readable reports whether the first and the last byte of a range can be read. A freed device pointer's cannot.
func readable(address uintptr, size int) (ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { ok = recover() == nil }()
	b := foreignBytes(address, size)
	runtime.KeepAlive(bytes.IndexByte(b[:1], 0) + bytes.IndexByte(b[len(b)-1:], 0))
	return true
}
