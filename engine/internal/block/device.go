package block

import (
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// A block that is on a device is packed there, and its statistics are taken there.

// Device implements backend.Payload.
func (p *Payload) Device() device.Driver { return p.memory.Driver() }

// fromDevice fills scratch. Whoever asks for the first piece also takes the statistics, while others go on.
func (p *Payload) fromDevice(offset int, scratch []byte) error {
	return pinned.With(p.Device(), func(slot *pinned.Slot) error {
		piece, err := slot.Fetch(p.memory, &p.gather, p.start+offset, len(scratch))
		copy(scratch, piece)
		if err != nil || offset > 0 {
			return err
		}
		return p.measure(slot)
	})
}

func (p *Payload) measure(slot *pinned.Slot) error {
	if p.number == 0 {
		return nil
	}
	return p.gather.Part(p.start, p.size, func(part strided.Copy) error {
		bounds, err := slot.Queue.Range(p.number, p.memory, part)
		if err == nil {
			p.merge(&bounds)
		}
		return err
	})
}

// CopyTo implements backend.Payload.
func (p *Payload) CopyTo(memory device.Memory) error {
	return pinned.With(p.Device(), func(slot *pinned.Slot) error {
		if err := slot.Pack(memory, p.memory, &p.gather, p.start, p.size); err != nil {
			return err
		}
		return p.measure(slot)
	})
}
