package bpstep

import (
	"bytes"
	"context"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Data is the writers' data for one step. Offsets count from a writer's first
// byte in that step, and come from metadata that may be wrong.
type Data interface {
	// Fetch returns len(buffer) bytes, in buffer or where they already are.
	Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error)
	// Holds returns nil if the bytes exist.
	Holds(writer, offset, size int) error
	// Blame says where damage at an offset is, or what else explains it.
	Blame(writer, offset int, damage error) error
}

// Step is a backend.Step.
type Step struct {
	*bpformat.Records
	Seal bpformat.Seal
	Data Data
	// ByPaso is set if paso wrote the step, with checksums or without.
	ByPaso bool
}

// Vouches implements backend.Voucher.
func (s *Step) Vouches(*backend.Block) bool { return s.ByPaso }

// Checked implements backend.Step.
func (s *Step) Checked() bool { return s.Seal.Checksums }

// maxOffset keeps sums of a block's location and size from overflowing.
const maxOffset = 1 << 60

func (s *Step) plausible(block *backend.Block) error {
	if block.Location > maxOffset || block.Size > maxOffset {
		return errs.Damaged("the block claims %d bytes at offset %d", block.Size, block.Location)
	}
	return nil
}

// Stored implements backend.Step.
func (s *Step) Stored(block *backend.Block) error {
	if err := s.plausible(block); err != nil || block.Size == 0 {
		return err
	}
	return s.Data.Holds(block.Writer, block.Location, block.Size+s.Seal.TableSize(block.Size))
}

// nearTable is the distance up to which chunks and their table are fetched together.
const nearTable = 8 << 10

// Read implements backend.Step.
func (s *Step) Read(ctx context.Context, block *backend.Block, want backend.Stretch) ([]byte, error) {
	if err := s.plausible(block); err != nil {
		return nil, err
	}
	from, to := want.Offset, want.Offset+want.Size
	if s.Seal.Checksums {
		from, to = from&^(bpformat.ChunkSize-1), min((to+bpformat.ChunkSize-1)&^(bpformat.ChunkSize-1), block.Size)
	}
	size, tableSize := to-from, s.Seal.TableSize(to-from)
	tableAt := block.Size + s.Seal.TableSize(from)
	buffer := want.Scratch[:size]
	switch {
	case tableSize > 0 && tableAt-from <= nearTable:
		buffer = want.Scratch[:tableAt-from+tableSize]
	case want.Target != nil && size == want.Size:
		buffer = want.Target
	}
	chunks, err := s.Data.Fetch(ctx, block.Writer, block.Location+from, buffer)
	if err != nil {
		return nil, err
	}
	table := chunks[len(chunks)-tableSize:]
	if tableSize > 0 && len(chunks) == size {
		if table, err = s.Data.Fetch(ctx, block.Writer, block.Location+tableAt, want.Scratch[size:][:tableSize]); err != nil {
			return nil, err
		}
	}
	if bad, ok := s.Seal.Check(table, chunks[:size], block.Location+from); !ok {
		skip := bad - block.Location - from
		return nil, s.Data.Blame(block.Writer, bad, checksumFailure(chunks[skip:size], table[s.Seal.TableSize(skip):]))
	}
	return chunks[want.Offset-from:][:want.Size], nil
}

// checksumFailure is the damage of the first of some chunks. Blocks are aligned,
// so a page that has not arrived leaves a whole word of zeros in that, or spoils its entry in the table.
func checksumFailure(chunks, table []byte) error {
	damage := errs.Damaged("the data fails its checksum")
	var zeros [blockAlignment]byte
	chunk := chunks[:min(len(chunks), bpformat.ChunkSize)]
	if bytes.Contains(chunk, zeros[:min(len(chunk), len(zeros))]) || table[0] == 0 || table[3] == 0 {
		return errs.Incomplete(damage)
	}
	return damage
}

// Attributes decodes the attribute records of a step's writers, in order.
func Attributes(formats *bpformat.Formats, records [][]byte) ([]variable.Attribute, error) {
	var all []variable.Attribute
	for _, record := range records {
		if len(record) == 0 {
			continue
		}
		some, err := formats.Attributes(record)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}
