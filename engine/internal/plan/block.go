package plan

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// Block reads one stored block of an array, for a Get and for the tools. It outlasts its variable, but not its step.
type Block struct {
	model.Place
	step  *catalog.Step
	data  backend.Data
	array compress.Array
	// stats begins with what Stats returns.
	stats     [maxStatsSize]byte
	statsSize int
	// decoder is set by Check, if there is an operator.
	decoder compress.Decoder
}

// BlockOf returns the reader of block i.
func BlockOf(v *catalog.Variable, i int) *Block {
	place := v.Place(i)
	b := &Block{
		Place: place,
		step:  v.Step,
		data:  v.Step.Data(place.Part),
		array: model.ArrayOf(&v.Info, slices.Clone(v.Boxes.At(i).Count)),
	}
	b.statsSize = copy(b.stats[:], v.Block(i).Stats)
	return b
}

// Traits says what vouches for the block.
func (b *Block) Traits() backend.DataTraits { return b.data.Traits() }

func checkHasData(place model.Place) error {
	if place.Location == model.NoData {
		return errs.Unsupported("the variable is derived, and its data was not stored")
	}
	return nil
}

// CheckStored returns nil if as many bytes exist as the block claims.
func (b *Block) CheckStored(ctx context.Context) error {
	if err := checkHasData(b.Place); err != nil {
		return err
	}
	return b.data.Stored(ctx, b.Place)
}

// Check is CheckStored that also finds an operator's frame to fit the block, which must have cells.
func (b *Block) Check(ctx context.Context) error {
	err := b.CheckStored(ctx)
	if err != nil || !b.Operator {
		return err
	}
	a := b.array
	if _, ok := selection.Size(append([]int{a.ElementSize}, a.Count...)...); !ok || a.ElementSize <= 0 {
		return errs.Damaged("the block claims %v cells of %d bytes", a.Count, a.ElementSize)
	}
	b.decoder, err = compress.Open(b.Frame(ctx), a)
	return err
}

// Frame returns the bytes of the block as they are stored, checked.
func (b *Block) Frame(ctx context.Context) lazy.Bytes {
	readSize := b.Traits().ReadSize()
	return lazy.Bytes{Size: b.Size, Read: func(offset int, target []byte) ([]byte, error) {
		if readSize > backend.PieceSize && len(target) > maxGap {
			return target, b.readShared(ctx, offset, target, readSize)
		}
		scratch := backend.NewScratch()
		defer scratch.Free()
		return target, b.read(ctx, offset, target, scratch[:])
	}}.InPieces(backend.PieceSize)
}

func (b *Block) read(ctx context.Context, offset int, target, scratch []byte) error {
	lifetime := b.Traits().Lifetime
	if err := lifetime.Hold(); err != nil {
		return err
	}
	defer lifetime.Unhold()
	bytes, err := b.data.Read(ctx, b.Place, backend.Stretch{Offset: offset, Size: len(target), Target: target, Scratch: scratch})
	if err != nil {
		return err
	}
	if &bytes[0] != &target[0] {
		copy(target, bytes)
	}
	return ctx.Err()
}

// readShared is read from a store that wants large requests. Those who read a piece at a time share them.
func (b *Block) readShared(ctx context.Context, offset int, target []byte, readSize int) error {
	for len(target) > 0 {
		key := catalog.SegmentKey{Block: b.Place, Start: offset - offset%readSize}
		key.Block.Operator = false // which tells these bytes from decoded ones
		key.End = min(key.Start+readSize, b.Size)
		bytes, err := b.step.Segment(key, func(dst []byte) error {
			scratch := largeBuffers.Get().(*[]byte)
			defer largeBuffers.Put(scratch)
			return b.read(ctx, key.Start, dst, grown(scratch, len(dst)+backend.ScratchMargin))
		})
		if err != nil {
			return err
		}
		n := copy(target, bytes[offset-key.Start:])
		target = target[n:]
		offset += n
	}
	return ctx.Err()
}

// Cells returns the elements of the block, with any operator undone. They are best read in order.
func (b *Block) Cells(ctx context.Context) (lazy.Bytes, error) {
	if slices.Contains(b.array.Count, 0) {
		return lazy.InMemory(nil), nil
	}
	if err := b.Check(ctx); err != nil {
		return lazy.Bytes{}, err
	}
	if !b.Operator {
		return b.Frame(ctx), nil
	}
	return lazy.Bytes{Size: b.array.Size(), Read: b.readDecoded}, nil
}

func (b *Block) readDecoded(offset int, buffer []byte) ([]byte, error) {
	for rest := buffer; len(rest) > 0; {
		start, end, err := b.decoder.Segment(offset)
		if err != nil {
			return nil, err
		}
		size := min(end-offset, len(rest))
		if size == end-start {
			err = b.decode(rest[:size], start, 1)
		} else {
			var segment []byte
			segment, err = b.decodeAndKeep(start, end, 1)
			copy(rest, segment[min(offset-start, len(segment)):])
		}
		if err != nil {
			return nil, err
		}
		rest = rest[size:]
		offset += size
	}
	return buffer, nil
}

// decode fills dst with whole segments.
func (b *Block) decode(dst []byte, start, threads int) error {
	for len(dst) > 0 {
		_, end, err := b.decoder.Segment(start)
		if err == nil {
			err = b.decoder.Decode(dst[:end-start], start, threads)
		}
		if err != nil {
			return err
		}
		dst = dst[end-start:]
		start = end
	}
	return nil
}

// decodeAndKeep returns whole segments, which the catalog keeps for a while.
func (b *Block) decodeAndKeep(start, end, threads int) ([]byte, error) {
	key := catalog.SegmentKey{Block: b.Place, Start: start, End: end}
	return b.step.Segment(key, func(dst []byte) error { return b.decode(dst, start, threads) })
}

// Crop is Cells for a region of the block, in the block's own coordinates.
func (b *Block) Crop(ctx context.Context, region selection.Region) (lazy.Bytes, error) {
	cells, err := b.Cells(ctx)
	r := Request{Region: region, Count: region.AppendShape(nil)}
	c := r.layOut(selection.All(r.Count...), selection.All(b.array.Count...), b.array.ElementSize, nil)
	return lazy.Bytes{Size: c.Size(), Read: func(offset int, target []byte) ([]byte, error) {
		scratch := backend.NewScratch()
		defer scratch.Free()
		return target, c.Part(offset, len(target), func(part strided.Copy) error { return copyFrom(cells, &part, target, scratch) })
	}}, err
}

func copyFrom(source lazy.Bytes, c *strided.Copy, target []byte, scratch *backend.Scratch) error {
	var piece strided.Copy
	split := c.Split(backend.PieceSize, maxGap)
	for i := range split.Len() {
		split.At(i, &piece)
		if piece.Run == 0 {
			continue
		}
		bytes, err := source.Read(piece.Src, scratch[:piece.Span()])
		if err != nil {
			return err
		}
		piece.Src = 0
		piece.Do(target, bytes)
	}
	return nil
}

// Scan reads all of some bytes, a piece at a time on so many cores, and shows each piece to visit, which may be nil.
func Scan(bytes lazy.Bytes, threads int, visit func(piece []byte)) error {
	pieces := (bytes.Size + backend.PieceSize - 1) / backend.PieceSize
	if pieces == 1 { // sharing out the work took a third of the time for a small block
		return scanPiece(bytes, 0, visit)
	}
	return parallel.Do(pieces, threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if err := scanPiece(bytes, i*backend.PieceSize, visit); err != nil {
				return err
			}
		}
		return nil
	})
}

func scanPiece(bytes lazy.Bytes, offset int, visit func(piece []byte)) error {
	scratch := backend.NewScratch()
	defer scratch.Free()
	piece, err := bytes.Read(offset, scratch[:min(backend.PieceSize, bytes.Size-offset)])
	if err == nil && visit != nil {
		visit(piece)
	}
	return err
}
