// Package block turns the caller's memory into the pieces that a sink stores,
// and takes min and max of each piece on the way.
package block

import (
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Fetch returns len(scratch) bytes of a block from the given offset on, in
// scratch or elsewhere. Several goroutines call it at once.
type Fetch func(offset int, scratch []byte) ([]byte, error)

// Block is a backend.Payload. It is reused from one Put to the next.
type Block struct {
	// The bytes come from one of these.
	memory   []byte
	onDevice device.Memory
	fetch    Fetch

	gather strided.Copy // packs the block from memory or the device
	// start and size are the part of those bytes that this payload has.
	start, size int

	number variable.Type // 0 if no statistics are kept
	// measured is set if the statistics were taken on a device.
	measured bool
	mutex    sync.Mutex
	bounds   kernel.Range
	stats    []byte
	kept     []byte
}

// Reset starts a block of type t, and lets go of the caller's memory.
func (b *Block) Reset(t variable.Type, statistics bool) {
	b.memory, b.onDevice, b.fetch, b.start = nil, device.Memory{}, nil, 0
	b.measured = false
	b.kept = nil
	b.SetStatistics(t, statistics)
}

// SetStatistics says whether min and max are taken. It comes before the first piece.
func (b *Block) SetStatistics(t variable.Type, statistics bool) {
	b.number = 0
	if !statistics || !t.IsOrdered() {
		return
	}
	if t == variable.Char {
		t = variable.Int8
	}
	b.number = t
	b.bounds = kernel.NewRange(b.number)
}

// FromMemory makes the block count cells of memory. If within has axes, memory
// is an array of shape within.Count, and the block starts at within.Start.
func (b *Block) FromMemory(memory []byte, elementSize int, count []int, within selection.Box) {
	b.layOut(elementSize, count, within)
	b.memory = memory
}

func (b *Block) layOut(elementSize int, count []int, within selection.Box) {
	b.size = elementSize * selection.Box{Count: count}.Size()
	b.gather.Src, b.gather.Run, b.gather.Axes = 0, elementSize, b.gather.Axes[:0]
	if len(within.Count) == 0 {
		b.gather.Run = b.size
		return
	}
	axis := strided.Axis{Src: elementSize, Dst: elementSize}
	for i := len(count) - 1; i >= 0; i-- {
		axis.Count = count[i]
		b.gather.Src += within.Start[i] * axis.Src
		b.gather.Wrap(axis)
		axis.Src, axis.Dst = axis.Src*within.Count[i], axis.Dst*count[i]
	}
}

// FromFetch makes the block whatever fetch returns.
func (b *Block) FromFetch(fetch Fetch) { b.fetch = fetch }

// Number returns how the elements are compared for their statistics, or 0 if none are taken.
func (b *Block) Number() variable.Type { return b.number }

// KeepStats is for a block whose bytes are not its elements: its statistics are
// the given ones, if any.
func (b *Block) KeepStats(stats []byte) { b.number, b.kept = 0, stats }

// Piece implements backend.Payload.
func (b *Block) Piece(offset int, scratch []byte) ([]byte, error) {
	piece, err := b.bytes(offset, scratch)
	if err == nil && b.number != 0 && !b.measured && b.Device() == nil {
		bounds := kernel.NewRange(b.number)
		bounds.Add(piece)
		b.merge(&bounds)
	}
	return piece, err
}

// Read is Piece for any number of whole elements.
func (b *Block) Read(offset int, buffer []byte) ([]byte, error) {
	if b.fetch == nil && b.Device() == nil {
		return b.Piece(offset, buffer)
	}
	return backend.InPieces(b.Piece)(offset, buffer)
}

func (b *Block) merge(bounds *kernel.Range) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.bounds.Merge(bounds)
}

func (b *Block) bytes(offset int, scratch []byte) ([]byte, error) {
	switch {
	case b.fetch != nil:
		return b.fetch(b.start+offset, scratch)
	case b.Device() != nil:
		return scratch, b.fromDevice(offset, scratch)
	case len(b.gather.Axes) == 0:
		return b.memory[b.gather.Src+b.start+offset:][:len(scratch)], nil
	}
	b.gather.Gather(scratch, b.memory, b.start+offset)
	return scratch, nil
}

// Part implements backend.Payload.
func (b *Block) Part(offset, size int) backend.Payload {
	part := &Block{
		memory: b.memory, onDevice: b.onDevice, fetch: b.fetch, gather: b.gather, start: b.start + offset, size: size,
		number: b.number, kept: slices.Clone(b.kept),
	}
	if part.gather.Axes = slices.Clone(b.gather.Axes); b.number != 0 {
		part.bounds = kernel.NewRange(b.number)
	}
	return part
}

// MoveTo implements backend.Payload. On the host, statistics are left for later, when the caller is no longer waiting.
func (b *Block) MoveTo(memory []byte, threads int) error {
	size := backend.PieceSize
	if b.memory != nil {
		size = movePiece
	}
	err := parallel.Do((len(memory)+size-1)/size, threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			target := memory[i*size : min((i+1)*size, len(memory))]
			piece, err := b.bytes(i*size, target)
			if err != nil {
				return err
			}
			if &piece[0] != &target[0] {
				copy(target, piece)
			}
		}
		return nil
	})
	b.measured, b.onDevice, b.fetch, b.start = b.measured || b.Device() != nil, device.Memory{}, nil, 0
	b.FromMemory(memory, len(memory), nil, selection.Box{})
	return err
}

// movePiece is large enough for memmove to write past the cache.
const movePiece = 4 << 20

// HasStats reports whether Stats returns any.
func (b *Block) HasStats() bool { return b.number != 0 || b.kept != nil }

// Stats implements backend.Payload.
func (b *Block) Stats() []byte {
	if b.number == 0 {
		return b.kept
	}
	b.stats = b.bounds.Append(b.stats[:0])
	return b.stats
}
