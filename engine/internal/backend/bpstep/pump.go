package bpstep

import (
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/parallel"
)

const (
	// Page is what a large block starts on, as large slices do. A copy that shifts
	// its bytes by 1 to 31 within a page ran at 1.5 GB/s instead of 5.8 on Zen 3.
	Page = 4096
	// segment is how much of a block is stored before its part of the table
	// is, so that memory does not grow with the block.
	segment = 256 << 20
	// Writes to one file take turns, so a few cores keep it busy.
	maxPumps = 4
	// piecesPerPump is the least work that pays for waking another core.
	piecesPerPump = 4
)

// pump stores a large block straight from the caller's memory. Each core takes a
// piece through statistics, checksum and write while it is in cache, so one
// core's sums overlap another's write. Where a request is more than a piece, it is put together in a buffer.
func (p *Packer) pump(block *model.Block, payload backend.Payload) error {
	p.pending = append(p.pending, make([]byte, -(p.out.Start()+p.Size())&(Page-1))...)
	if err := p.Flush(); err != nil {
		return err
	}
	block.Location = p.stored
	p.stored += p.padded(block.Size)
	if err := p.out.Extend(p.stored); err != nil {
		return err
	}
	if out, ok := p.out.(DeviceOutput); ok && payload.Device() != nil {
		memory, err := out.Place(payload.Device(), block.Location, block.Size)
		if err != nil {
			return err
		}
		return payload.CopyTo(memory)
	}
	for start := 0; start < block.Size; start += segment {
		end := min(start+segment, block.Size)
		tableAt := block.Location + block.Size + p.seal.TableSize(start)
		tableSize := p.seal.TableSize(end - start)
		if end == block.Size {
			tableSize = p.stored - tableAt // with the padding
		}
		p.table = slices.Grow(p.table[:0], tableSize)[:tableSize]
		clear(p.table)
		if err := p.pumpSegment(payload, block.Location, start, end); err != nil {
			return err
		}
		if err := p.out.Store(p.table, tableAt); err != nil {
			return err
		}
	}
	return nil
}

func (p *Packer) pumpSegment(payload backend.Payload, location, start, end int) error {
	// Requests that start at multiples of their size suit stripes, and let the page cache use its largest pages.
	size := p.requestSize
	first := start - (p.out.Start()+location+start)%size
	requests := (end - first + size - 1) / size
	pumps := min(p.settings.Threads, maxPumps, (end-first)/(piecesPerPump*backend.PieceSize))
	return parallel.Do(requests, pumps, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			from := max(first+i*size, start)
			to := min(first+(i+1)*size, end)
			if err := p.pumpRequest(payload, p.table[p.seal.TableSize(from-start):], location, from, to); err != nil {
				return err
			}
		}
		return nil
	})
}

// pumpRequest stores a range of the block at a location, and fills in its entries of the table.
func (p *Packer) pumpRequest(payload backend.Payload, table []byte, location, from, to int) error {
	if p.hasLargeRequests() {
		buffer := p.buffers.Get().(*[]byte)
		defer p.buffers.Put(buffer)
		data := (*buffer)[:to-from]
		if err := p.fill(data, table, payload, location, from); err != nil {
			return err
		}
		return p.out.Store(data, location+from)
	}
	scratch := backend.NewScratch()
	defer scratch.Free()
	if !p.seal.Checksums {
		return payload.StorePiece(from, scratch[:to-from], p.out, location+from)
	}
	piece, err := payload.Piece(from, scratch[:to-from])
	if err != nil {
		return err
	}
	p.seal.Sum(table, piece, location+from)
	return p.out.Store(piece, location+from)
}
