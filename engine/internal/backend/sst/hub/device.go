package hub

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// A large block that is put from a device is kept in a slab on that device, from
// where a reader on this host can copy it to its own. The first time that any
// reader wants such a block on the host, it is fetched, and from then on blocks
// go straight to the host.

// Slab is a range of a step's data that is on a device.
type Slab struct {
	Offset, Size int
	// Handle lets another process map Room bytes, which start with the range.
	Handle []byte
	Room   int
}

// Overlaps reports whether the slab has any of the given range.
func (s *Slab) Overlaps(offset, size int) bool {
	return offset < s.Offset+s.Size && s.Offset < offset+size
}

// deviceSide is what a Buffer has on a device, and for one.
type deviceSide struct {
	mutex sync.Mutex
	// memory is reused from step to step. slabs describes the start of it.
	memory   []exported
	slabs    []Slab
	isOnHost bool // the slabs have been copied to the segment
	pinned   int  // bytes at the start of the segment
	undoPin  func() error
}

type exported struct {
	device.Memory
	handle []byte
	// born is what Store.retired was when it was made.
	born int
}

// Place implements bpstep.DeviceOutput.
func (b *Buffer) Place(driver device.Driver, offset, size int) (device.Memory, error) {
	if b.number != 0 && !b.store.hostWanted.Load() {
		if m, ok := b.nextSlab(driver, size); ok {
			b.slabs = append(b.slabs, Slab{Offset: offset, Size: size, Handle: m.handle, Room: m.Size()})
			return m.Slice(0, size), nil
		}
	}
	return b.pin(driver, offset, size)
}

// nextSlab reports false if the device has no room, or cannot share it.
func (b *Buffer) nextSlab(driver device.Driver, size int) (m exported, ok bool) {
	i := len(b.slabs)
	if i < len(b.memory) && b.memory[i].Driver() == driver && b.memory[i].Size() >= size {
		return b.memory[i], true
	}
	err := b.freeSlabs(i)
	if err == nil {
		m.Memory, err = driver.Alloc(size)
	}
	if err != nil {
		return m, false
	}
	if m.handle, err = driver.Export(m.Memory); err != nil {
		_ = m.Region().Free() // the host takes over, and will meet any lasting fault
		return m, false
	}
	m.born = int(b.store.retired.Load())
	b.memory = append(b.memory, m)
	return m, true
}

func (b *Buffer) freeSlabs(keep int) (err error) {
	for _, m := range b.memory[keep:] {
		died := int(b.store.retired.Add(1))
		err = errors.Join(err, b.store.leases.giveUp(m, died))
	}
	b.memory = b.memory[:keep]
	return err
}

// pin returns a range of the buffer, to which the device can copy at its full rate.
func (b *Buffer) pin(driver device.Driver, offset, size int) (_ device.Memory, err error) {
	if end := offset + size; b.segment != nil && end > b.pinned {
		// One copy cannot span two pinned ranges, so there is just one, which grows.
		end = min(max(end, b.pinned+b.pinned/4), len(b.segment.Bytes))
		if err = b.unpin(); err == nil {
			b.undoPin, _ = driver.Pin(b.segment.Bytes[:end]) // unpinned memory is only slower
			b.pinned = end
		}
	}
	return device.Wrap(b.Bytes[offset:][:size]), err
}

// unpin undoes pin.
func (b *Buffer) unpin() (err error) {
	if b.undoPin != nil {
		err = b.undoPin()
	}
	b.pinned = 0
	b.undoPin = nil
	return err
}

// bringToHost makes sure that a range of a finished step is on the host.
func (b *Buffer) bringToHost(offset, size int) error {
	if !slices.ContainsFunc(b.slabs, func(s Slab) bool { return s.Overlaps(offset, size) }) {
		return nil
	}
	b.store.hostWanted.Store(true)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := len(b.slabs) - 1; i >= 0 && !b.isOnHost; i-- {
		slab := &b.slabs[i]
		from := b.memory[i].Memory
		to, err := b.pin(from.Driver(), slab.Offset, slab.Size)
		if err == nil {
			err = copyWhole(to, from)
		}
		if err != nil {
			return err
		}
	}
	b.isOnHost = true
	return nil
}

// copyWhole has a queue of its own: readers in this process may hold all of the pinned slots while they wait for it.
func copyWhole(to, from device.Memory) error {
	queue, err := from.Driver().NewQueue()
	if err != nil {
		return err
	}
	return cmp.Or(queue.Move(to, from, strided.Copy{Run: to.Size()}), queue.Close())
}
