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
// core's sums overlap another's write.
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
	// Pieces that start at multiples of their size let the page cache use its largest pages.
	first := start - (p.out.Start()+location+start)%backend.PieceSize
	pieces := (end - first + backend.PieceSize - 1) / backend.PieceSize
	pumps := min(p.settings.Threads, maxPumps, pieces/piecesPerPump)
	return parallel.Do(pieces, pumps, func(tasks *parallel.Tasks) error {
		scratch := backend.NewScratch()
		defer scratch.Free()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			at := max(first+i*backend.PieceSize, start)
			piece, err := payload.Piece(at, scratch[:min(first+(i+1)*backend.PieceSize, end)-at])
			if err != nil {
				return err
			}
			p.seal.Sum(p.table[p.seal.TableSize(at-start):], piece, location+at)
			if err := p.out.Store(piece, location+at); err != nil {
				return err
			}
		}
		return nil
	})
}
