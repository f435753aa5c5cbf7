package block

import (
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// FromDevice is FromMemory for memory on a device, where the block is packed and its statistics are taken.
func (b *Block) FromDevice(memory device.Memory, elementSize int, count []int, within selection.Box) {
	b.layOut(elementSize, count, within)
	b.onDevice = memory
}

// Device implements backend.Payload.
func (b *Block) Device() device.Driver { return b.onDevice.Driver() }

// fromDevice fills scratch. Whoever asks for the first piece also takes the statistics, while others go on.
func (b *Block) fromDevice(offset int, scratch []byte) error {
	return pinned.With(b.Device(), func(slot *pinned.Slot) error {
		piece, err := slot.Fetch(b.onDevice, &b.gather, b.start+offset, len(scratch))
		if copy(scratch, piece); err != nil || offset > 0 {
			return err
		}
		return b.measure(slot)
	})
}

func (b *Block) measure(slot *pinned.Slot) error {
	if b.number == 0 {
		return nil
	}
	return b.gather.Part(b.start, b.size, func(part strided.Copy) error {
		bounds, err := slot.Queue.Range(b.number, b.onDevice, part)
		if err == nil {
			b.merge(&bounds)
		}
		return err
	})
}

// CopyTo implements backend.Payload.
func (b *Block) CopyTo(memory device.Memory) error {
	return pinned.With(b.Device(), func(slot *pinned.Slot) error {
		if err := slot.Pack(memory, b.onDevice, &b.gather, b.start, b.size); err != nil {
			return err
		}
		return b.measure(slot)
	})
}
