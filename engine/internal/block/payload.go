// Package block is the way in: it turns the caller's memory into the pieces
// that a sink stores, and takes min and max of each piece on the way.
package block

import (
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Payload is a backend.Payload. It is reused from one Put to the next.
type Payload struct {
	source
	// gather packs the block from memory.
	gather strided.Copy

	// number is how elements are compared, or 0 if no statistics are taken.
	number variable.Type
	// isMeasured is set if they were taken on a device.
	isMeasured bool
	mutex      sync.Mutex
	bounds     kernel.Range
	stats      []byte // the memory of what Stats returns
	kept       []byte // the statistics that KeepStats gave
}

// source is where the bytes are: in memory, unless they are lazy.
type source struct {
	memory device.Memory
	lazy   lazy.Bytes
	// start and size are the part of those bytes that the payload has.
	start, size int
}

// Clear lets go of the caller's memory, and takes no more statistics.
func (p *Payload) Clear() {
	p.source = source{}
	p.number = 0
	p.isMeasured = false
	p.kept = nil
}

// FromMemory starts a block of count cells of memory, in any space. If within has axes,
// memory is an array of shape within.Count, and the block starts at within.Start.
func (p *Payload) FromMemory(memory device.Memory, elementSize int, count []int, within selection.Box) {
	p.Clear()
	p.memory = memory
	p.size = elementSize * selection.Box{Count: count}.Size()
	p.gather.Src = 0
	p.gather.Run = p.size
	p.gather.Axes = p.gather.Axes[:0]
	if len(within.Count) == 0 {
		return
	}
	p.gather.Run = elementSize
	axis := strided.Axis{Src: elementSize, Dst: elementSize}
	for i := len(count) - 1; i >= 0; i-- {
		axis.Count = count[i]
		p.gather.Src += within.Start[i] * axis.Src
		p.gather.Wrap(axis)
		axis.Src *= within.Count[i]
		axis.Dst *= count[i]
	}
}

// From starts a block of bytes that are asked for at most backend.PieceSize at a time.
func (p *Payload) From(bytes lazy.Bytes) {
	p.Clear()
	p.lazy = bytes
	p.size = bytes.Size
}

// SetStatistics says whether min and max are taken, of elements of type t. It comes before the first piece.
func (p *Payload) SetStatistics(t variable.Type, take bool) {
	switch {
	case !take || !t.IsOrdered():
		p.number = 0
		return
	case t == variable.Char:
		t = variable.Int8
	}
	p.number = t
	p.bounds = kernel.NewRange(t)
}

// KeepStats is for a block whose bytes are not its elements: its statistics are the given ones, if any.
func (p *Payload) KeepStats(stats []byte) {
	p.number = 0
	p.kept = stats
}

// Number returns how the elements are compared for their statistics, or 0 if none are taken.
func (p *Payload) Number() variable.Type { return p.number }

// HasStats reports whether Stats returns any.
func (p *Payload) HasStats() bool { return p.number != 0 || p.kept != nil }

// Stats implements backend.Payload.
func (p *Payload) Stats() []byte {
	if p.number == 0 {
		return p.kept
	}
	p.stats = p.bounds.Append(p.stats[:0])
	return p.stats
}

// Piece implements backend.Payload.
func (p *Payload) Piece(offset int, scratch []byte) ([]byte, error) {
	piece, err := p.read(offset, scratch)
	if err == nil {
		p.addToStatistics(piece)
	}
	return piece, err
}

// StorePiece implements backend.Payload.
func (p *Payload) StorePiece(offset int, scratch []byte, out backend.Storer, at int) error {
	piece, err := p.read(offset, scratch)
	if err != nil {
		return err
	}
	err = out.Store(piece, at)
	p.addToStatistics(piece)
	return err
}

func (p *Payload) addToStatistics(piece []byte) {
	switch {
	case p.number == 0 || p.isMeasured || p.Device() != nil:
	case len(piece) == p.size: // so no other goroutine has a piece
		p.bounds.Add(piece)
	default:
		bounds := kernel.NewRange(p.number)
		bounds.Add(piece)
		p.merge(&bounds)
	}
}

func (p *Payload) merge(bounds *kernel.Range) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.bounds.Merge(bounds)
}

func (p *Payload) isOnHost() bool { return p.lazy.Read == nil && p.Device() == nil }

// Bytes returns the block for reads of any number of whole elements, which count for the statistics as pieces do.
func (p *Payload) Bytes() lazy.Bytes {
	bytes := lazy.Bytes{Size: p.size, Read: p.Piece}
	if p.isOnHost() {
		return bytes
	}
	return bytes.InPieces(backend.PieceSize)
}

func (p *Payload) read(offset int, scratch []byte) ([]byte, error) {
	switch {
	case p.lazy.Read != nil:
		return p.lazy.Read(p.start+offset, scratch)
	case p.Device() != nil:
		return scratch, p.fromDevice(offset, scratch)
	case len(p.gather.Axes) == 0:
		return p.memory.Bytes()[p.gather.Src+p.start+offset:][:len(scratch)], nil
	}
	p.gather.Gather(scratch, p.memory.Bytes(), p.start+offset)
	return scratch, nil
}

// Clone returns a payload of the same bytes, with statistics of its own.
func (p *Payload) Clone() *Payload {
	clone := &Payload{source: p.source, gather: p.gather.Clone(), kept: slices.Clone(p.kept)}
	clone.SetStatistics(p.number, true)
	return clone
}

// Part implements backend.Payload.
func (p *Payload) Part(offset, size int) backend.Payload {
	part := p.Clone()
	part.start += offset
	part.size = size
	return part
}

// movePiece is large enough for memmove to write past the cache.
const movePiece = 4 << 20

// MoveTo implements backend.Payload. On the host, statistics are left for later, when the caller is no longer waiting.
func (p *Payload) MoveTo(memory []byte, threads int) error {
	size := backend.PieceSize
	if p.isOnHost() {
		size = movePiece
	}
	bytes := lazy.Bytes{Size: p.size, Read: p.read}
	err := parallel.Do((len(memory)+size-1)/size, threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := bytes.Fill(memory[i*size:min((i+1)*size, len(memory))], i*size); err != nil {
				return err
			}
		}
		return nil
	})
	p.isMeasured = p.isMeasured || p.Device() != nil
	p.source = source{memory: device.Wrap(memory), size: len(memory)}
	p.gather = strided.Copy{Run: len(memory), Axes: p.gather.Axes[:0]}
	return err
}
