// Package pinned carries pieces between a device and the host, through a bounded pool of pinned memory.
//
// Each core that works on a block takes a slot for one piece at a time, so one
// piece's copy overlaps the checksum and the write of others.
package pinned

import (
	"cmp"
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// Slot is a pinned buffer, and a queue of its own.
type Slot struct {
	Scratch *backend.Scratch
	Queue   device.Queue
	memory  device.Memory
}

// finish waits for the queue, even after a failure: nothing may go on using memory that has been given back.
func (s *Slot) finish(err error) error { return cmp.Or(err, s.Queue.Flush(context.Background())) }

// Pack copies size bytes of what gather would pack from src, from the given offset on, to the start of dst.
func (s *Slot) Pack(dst, src device.Memory, gather *strided.Copy, offset, size int) error {
	return s.finish(gather.Part(offset, size, func(part strided.Copy) error { return s.Queue.Move(dst, src, part) }))
}

// Fetch is Pack to the slot.
func (s *Slot) Fetch(src device.Memory, gather *strided.Copy, offset, size int) ([]byte, error) {
	return s.Scratch[:size], s.Pack(s.memory, src, gather, offset, size)
}

// Deliver performs a copy from a piece on the host, which may be in the slot already.
func (s *Slot) Deliver(dst device.Memory, piece []byte, c strided.Copy) error {
	if len(piece) > len(s.Scratch) { // one very large element
		return s.Move(dst, device.Wrap(piece), c)
	}
	at := int(device.Wrap(piece).Address() - s.memory.Address())
	if at < 0 || at >= len(s.Scratch) {
		at = 0
		copy(s.Scratch[:], piece)
	}
	return s.Move(dst, s.memory.Slice(at, len(piece)), c)
}

// Move performs a copy whose loops are in any order.
func (s *Slot) Move(dst, src device.Memory, c strided.Copy) error {
	c.Axes = slices.DeleteFunc(slices.Clone(c.Axes), func(a strided.Axis) bool { return a.Count == 1 })
	slices.SortFunc(c.Axes, func(a, b strided.Axis) int { return a.Dst - b.Dst })
	return s.finish(s.Queue.Move(dst, src, c))
}
