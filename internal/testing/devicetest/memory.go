package devicetest

import (
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/internal/machine/device"
)

const alignment = 256

// allocation is shared by its owner and those who have imported it.
type allocation struct {
	bytes   []byte
	pinned  bool
	handle  string
	freed   atomic.Bool
	imports atomic.Int64
}

// exports has an *allocation for each handle. All fake devices of a process stand for those of one host.
var exports sync.Map

// region makes a known to d, until release has been called.
func (d *Device) region(a *allocation, release func()) *device.Region {
	r := &device.Region{Space: d, Address: d.next}
	d.next += uintptr(len(a.bytes)/alignment+1) * alignment
	d.allocations[r] = a
	r.Release = func() error {
		return d.release("free", func() error {
			delete(d.allocations, r)
			release()
			return nil
		})
	}
	return r
}

func (d *Device) allocate(size int, managed bool) (m device.Memory, err error) {
	err = d.operation("alloc", func() error {
		if d.limit >= 0 && d.counters.LiveBytes+size > d.limit {
			return ErrOutOfMemory
		}
		a := &allocation{bytes: make([]byte, size, size+1)}
		d.counters.Live++
		d.counters.LiveBytes += size
		r := d.region(a, func() {
			d.counters.Live--
			d.counters.LiveBytes -= size
			if a.imports.Load() > 0 {
				d.counters.FreedInUse++
			}
			a.freed.Store(true)
			exports.Delete(a.handle)
		})
		if m = r.Memory(nil, size); managed {
			r.Managed, m = true, r.Memory(a.bytes, size)
		}
		return nil
	})
	return m, err
}

// Alloc implements device.Driver.
func (d *Device) Alloc(size int) (device.Memory, error) { return d.allocate(size, false) }

// AllocManaged returns zeros that both Go and the device can reach.
func (d *Device) AllocManaged(size int) (device.Memory, error) { return d.allocate(size, true) }

// AllocPinned implements device.Driver.
func (d *Device) AllocPinned(size int) (m device.Memory, err error) {
	err = d.operation("alloc pinned", func() error {
		a := &allocation{bytes: make([]byte, size, size+1), pinned: true}
		d.counters.Pinned++
		m = d.region(a, func() { d.counters.Pinned-- }).Memory(a.bytes, size)
		return nil
	})
	return m, err
}

// Pin implements device.Driver. As CUDA does, it refuses memory of which some is pinned already.
func (d *Device) Pin(memory []byte) (unpin func() error, err error) {
	start, size := device.Wrap(memory).Address(), len(memory)
	err = d.operation("pin", func() error {
		for other, otherSize := range d.pins {
			if start < other+uintptr(otherSize) && other < start+uintptr(size) {
				return errors.New("the memory is pinned already")
			}
		}
		d.pins[start] = size
		d.counters.Pins++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return func() error {
		return d.release("unpin", func() error {
			if d.pins[start] != size {
				return errors.New("the memory is not pinned")
			}
			delete(d.pins, start)
			d.counters.Pins--
			return nil
		})
	}, nil
}

// Export implements device.Driver. Any fake device of this process can import the handle.
func (d *Device) Export(m device.Memory) (handle []byte, err error) {
	err = d.operation("export", func() error {
		a := d.allocations[m.Region()]
		if a == nil || m.OnHost() || m.Size() != len(a.bytes) {
			return errors.New("that is not a whole allocation on the device")
		}
		if a.handle == "" {
			a.handle = rand.Text()
			exports.Store(a.handle, a)
		}
		handle = []byte(a.handle)
		return nil
	})
	return handle, err
}

// Import implements device.Driver.
func (d *Device) Import(handle []byte, size int) (m device.Memory, err error) {
	err = d.operation("import", func() error {
		known, _ := exports.Load(string(handle))
		a, ok := known.(*allocation)
		if !ok || size < 0 || size > len(a.bytes) {
			return errors.New("that is not the handle of so many bytes")
		}
		d.counters.Imports++
		a.imports.Add(1)
		m = d.region(a, func() {
			d.counters.Imports--
			a.imports.Add(-1)
		}).Memory(nil, size)
		return nil
	})
	return m, err
}

// reach returns the bytes of m, and whether they count as the device's.
func (d *Device) reach(m device.Memory) (bytes []byte, onDevice bool, err error) {
	a := d.allocations[m.Region()]
	switch {
	case m.Freed() || a != nil && a.freed.Load():
		return nil, false, errors.New("the memory has been freed")
	case m.OnHost():
		return m.Bytes(), a != nil && !a.pinned, nil
	case a == nil:
		return nil, false, errors.New("the memory is on " + m.Region().Space.String())
	}
	return a.bytes[m.Address()-m.Region().Address:][:m.Size():m.Size()], true, nil
}
