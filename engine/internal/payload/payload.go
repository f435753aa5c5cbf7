// Package payload turns the caller's memory into the pieces that a sink stores,
// and takes min and max of each piece on the way.
package payload

import (
	"sync"

	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/strided"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Fetch returns len(scratch) bytes of a block from the given offset on, in
// scratch or elsewhere. Several goroutines call it at once.
type Fetch func(offset int, scratch []byte) ([]byte, error)

// Block is a backend.Payload. It is reused from one Put to the next.
type Block struct {
	memory []byte
	gather strided.Copy // from memory to the packed block
	fetch  Fetch        // takes the place of both

	number kernel.Number // 0 if no statistics are kept
	mutex  sync.Mutex
	bounds kernel.Range
	stats  []byte
	kept   []byte
}

// Reset starts a block of type t, and lets go of the caller's memory.
func (b *Block) Reset(t variable.Type, statistics bool) {
	b.memory, b.fetch, b.number, b.kept = nil, nil, 0, nil
	if !statistics || !t.IsOrdered() {
		return
	}
	if t == variable.Char {
		t = variable.Int8
	}
	b.number = kernel.Number(t)
	b.bounds = kernel.NewRange(b.number)
}

// FromMemory makes the block count cells of memory. If within has axes, memory
// is an array of shape within.Count, and the block starts at within.Start.
func (b *Block) FromMemory(memory []byte, elementSize int, count []int, within selection.Box) {
	b.memory = memory
	b.gather = strided.Copy{Run: elementSize, Axes: b.gather.Axes[:0]}
	if len(within.Count) == 0 {
		b.gather.Run = len(memory)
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

// KeepStats is for a block whose bytes are not its elements: its statistics are
// the given ones, if any.
func (b *Block) KeepStats(stats []byte) { b.number, b.kept = 0, stats }

// Piece implements backend.Payload.
func (b *Block) Piece(offset int, scratch []byte) (piece []byte, err error) {
	switch {
	case b.fetch != nil:
		if piece, err = b.fetch(offset, scratch); err != nil {
			return nil, err
		}
	case len(b.gather.Axes) == 0:
		piece = b.memory[b.gather.Src+offset:][:len(scratch)]
	default:
		piece = scratch
		b.gather.Gather(piece, b.memory, offset)
	}
	if b.number != 0 {
		bounds := kernel.NewRange(b.number)
		bounds.Add(piece)
		b.mutex.Lock()
		b.bounds.Merge(&bounds)
		b.mutex.Unlock()
	}
	return piece, nil
}

// Stats implements backend.Payload.
func (b *Block) Stats() []byte {
	if b.number == 0 {
		return b.kept
	}
	b.stats = b.bounds.Append(b.stats[:0])
	return b.stats
}
