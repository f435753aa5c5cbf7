package bpstep

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Bytes is the writers' data for one step. Offsets count from a writer's first
// byte in that step, and come from metadata that may be wrong.
type Bytes interface {
	// Fetch returns len(buffer) bytes, in buffer or where they already are. They may
	// span several blocks, and so the pieces that a writer flushed one by one.
	Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error)
	// Holds returns nil if the bytes exist.
	Holds(ctx context.Context, writer, offset, size int) error
	// Blame says where damage at an offset is, or what else explains it.
	Blame(ctx context.Context, writer, offset int, damage error) error
}

// Step is a backend.Step and its backend.Data.
type Step struct {
	*bpformat.Records
	Seal  bpformat.Seal
	Bytes Bytes
	// ByPaso is set if paso wrote the step, with checksums or without.
	ByPaso bool
	// These are for its Traits, and may be zero.
	Lifetime    *backend.Lifetime
	Shortcuts   backend.Shortcuts
	RequestSize int
}

// Variable implements backend.Step.
func (s *Step) Variable(_ context.Context, name string, into *model.Variable) (bool, error) {
	return s.Decode(name, into)
}

// Decode is Variable, which here waits for nothing.
func (s *Step) Decode(name string, into *model.Variable) (bool, error) {
	found, err := s.Records.Variable(name, Destination(into))
	if err != nil {
		into.Reset()
	}
	return found, err
}

// Destination empties a variable, for a decoder of bpformat to fill.
func Destination(v *model.Variable) bpformat.Destination {
	v.Reset()
	return bpformat.Destination{Info: &v.Info, Boxes: &v.Boxes, Hint: &v.Hint, Collector: collector{v}}
}

type collector struct{ *model.Variable }

func (c collector) AddPlace(p bpformat.Place, bytes []byte) { c.Variable.AddPlace(placeOf(p), bytes) }

func (c collector) AddRun(first bpformat.Place, step, count int, stats []byte) {
	c.Variable.AddRun(placeOf(first), step, count, stats)
}

// placeOf relies on model.NoData being bpformat.NoLocation.
func placeOf(p bpformat.Place) model.Place {
	return model.Place{Location: p.Location, Size: p.Size, Writer: int32(p.Writer), Storage: model.Storage{Operator: p.Operator}}
}

// Data implements backend.Step. A type that embeds Step and replaces a method of backend.Data must replace this too.
func (s *Step) Data(int32) backend.Data { return s }

// Traits implements backend.Data.
func (s *Step) Traits() backend.DataTraits {
	return backend.DataTraits{
		Checked:       s.Seal.Checksums,
		OwnStatistics: s.ByPaso,
		RequestSize:   s.RequestSize,
		Lifetime:      s.Lifetime,
		Neighbours:    s,
		Shortcuts:     s.Shortcuts,
	}
}

// maxOffset keeps sums of a block's location and size from overflowing.
const maxOffset = 1 << 60

func checkPlausible(block model.Place) error {
	if block.Location > maxOffset || block.Size > maxOffset {
		return errs.Damaged("the block claims %d bytes at offset %d", block.Size, block.Location)
	}
	return nil
}

// Stored implements backend.Data.
func (s *Step) Stored(ctx context.Context, block model.Place) error {
	if err := checkPlausible(block); err != nil || block.Size == 0 {
		return err
	}
	return s.Bytes.Holds(ctx, int(block.Writer), block.Location, block.Size+s.Seal.TableSize(block.Size))
}

// nearTable is the distance up to which chunks and their table are fetched together.
const nearTable = 8 << 10

// chunksOf returns the whole chunks that have a stretch of a block, and their entries in its table. Both count from the block's start.
func (s *Step) chunksOf(block model.Place, offset, length int) (from, size, tableAt, tableSize int) {
	from, to := offset, offset+length
	if s.Seal.Checksums {
		from &^= bpformat.ChunkSize - 1
		to = min((to+bpformat.ChunkSize-1)&^(bpformat.ChunkSize-1), block.Size)
	}
	return from, to - from, block.Size + s.Seal.TableSize(from), s.Seal.TableSize(to - from)
}

// EachFetch shows the parts of the writer's data that a Read of a stretch of a block needs.
func (s *Step) EachFetch(block model.Place, offset, length int, visit func(offset, size int)) {
	if checkPlausible(block) == nil {
		from, size, tableAt, tableSize := s.chunksOf(block, offset, length)
		visit(block.Location+from, size)
		visit(block.Location+tableAt, tableSize)
	}
}

// Read implements backend.Data.
func (s *Step) Read(ctx context.Context, block model.Place, want backend.Stretch) ([]byte, error) {
	if err := checkPlausible(block); err != nil {
		return nil, err
	}
	from, size, tableAt, tableSize := s.chunksOf(block, want.Offset, want.Size)
	var buffer []byte
	switch {
	case tableSize > 0 && tableAt-from <= nearTable:
		buffer = want.Scratch[:tableAt-from+tableSize]
	case want.Target != nil && size == want.Size:
		buffer = want.Target
	default:
		buffer = want.Scratch[:size]
	}
	writer := int(block.Writer)
	chunks, err := s.Bytes.Fetch(ctx, writer, block.Location+from, buffer)
	if err != nil {
		return nil, err
	}
	table := chunks[len(chunks)-tableSize:]
	if tableSize > 0 && len(chunks) == size {
		table, err = s.table(ctx, block, tableAt, want.Scratch[len(want.Scratch)-tableSize:], want.Memo)
		if err != nil {
			return nil, err
		}
	}
	if err := s.check(ctx, writer, block.Location+from, chunks[:size], table); err != nil {
		want.Memo.Forget() // the table may have been read before it arrived
		return nil, err
	}
	return chunks[want.Offset-from:][:want.Size], nil
}

// tableAhead is the checksums of 64 MiB. Fetching them at once halves the requests for a large block.
const tableAhead = 64 << 10

// table returns len(buffer) bytes at an offset from the start of a block, which are in its table.
func (s *Step) table(ctx context.Context, block model.Place, offset int, buffer []byte, memo *backend.Memo) ([]byte, error) {
	if memo == nil {
		return s.Bytes.Fetch(ctx, int(block.Writer), block.Location+offset, buffer)
	}
	if offset < memo.Offset || offset+len(buffer) > memo.Offset+len(memo.Bytes) {
		size := min(max(tableAhead, len(buffer)), block.Size+s.Seal.TableSize(block.Size)-offset)
		memo.Bytes = slices.Grow(memo.Bytes[:0], size)
		bytes, err := s.Bytes.Fetch(ctx, int(block.Writer), block.Location+offset, memo.Bytes[:size])
		switch {
		case errors.Is(err, errs.ErrDamaged): // the file may end behind the part that is needed
			return s.table(ctx, block, offset, buffer, nil)
		case err != nil:
			return nil, err
		}
		memo.Offset = offset
		memo.Bytes = append(memo.Bytes, bytes...)
	}
	return memo.Bytes[offset-memo.Offset:][:len(buffer)], nil
}

// ReadNeighbours implements backend.Neighbours.
func (s *Step) ReadNeighbours(ctx context.Context, blocks []model.Place, bytes [][]byte, scratch []byte) error {
	writer := int(blocks[0].Writer)
	start := blocks[0].Location
	end := start
	for _, block := range blocks {
		if err := checkPlausible(block); err != nil {
			return err
		}
		end = max(end, block.Location+block.Size+s.Seal.TableSize(block.Size))
	}
	all, err := s.Bytes.Fetch(ctx, writer, start, scratch[:end-start])
	if err != nil {
		return err
	}
	for i, block := range blocks {
		stored := all[block.Location-start:]
		bytes[i] = stored[:block.Size]
		if err := s.check(ctx, writer, block.Location, bytes[i], stored[block.Size:]); err != nil {
			return err
		}
	}
	return nil
}

// check compares the chunks at an offset in a writer's data with their entries in a table.
func (s *Step) check(ctx context.Context, writer, offset int, chunks, table []byte) error {
	bad, ok := s.Seal.Check(table, chunks, offset)
	if ok {
		return nil
	}
	sound := bad - offset
	return s.Bytes.Blame(ctx, writer, bad, checksumFailure(chunks[sound:], table[s.Seal.TableSize(sound):]))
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
