package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Scan reads all of a block, and keeps none of it.
func Scan(block compress.Bytes, threads int) error {
	return parallel.Do(Taken(block.Size, backend.PieceSize), threads, func(tasks *parallel.Tasks) error {
		scratch := backend.NewScratch()
		defer scratch.Free()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			offset := i * backend.PieceSize
			if _, err := block.Read(offset, scratch[:min(backend.PieceSize, block.Size-offset)]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Fetch returns a payload.Fetch for the stored bytes of a block.
func Fetch(ctx context.Context, step backend.Step, block *backend.Block) func(int, []byte) ([]byte, error) {
	return func(offset int, target []byte) ([]byte, error) {
		if transient, ok := step.(backend.Transient); ok {
			if err := transient.Hold(); err != nil {
				return nil, err
			}
			defer transient.Unhold()
		}
		scratch := backend.NewScratch()
		defer scratch.Free()
		bytes, err := step.Read(ctx, block, backend.Stretch{Offset: offset, Size: len(target), Target: target, Scratch: scratch})
		if err != nil {
			return nil, err
		}
		if &bytes[0] != &target[0] {
			copy(target, bytes)
		}
		return target, ctx.Err()
	}
}

// Cells returns the elements of a block, with any operator undone. They are best read in order.
func Cells(ctx context.Context, step backend.Step, info *variable.Info, block *backend.Block) (compress.Bytes, error) {
	switch {
	case block.Box.Size() == 0:
		return compress.InMemory(nil), nil
	case block.Location < 0:
		return compress.Bytes{}, readable(block)
	case !block.Operator:
		return Stored(ctx, step, block), step.Stored(block)
	}
	a, cache := ArrayOf(info, block.Box.Count), new(Cache)
	decoder, err := open(ctx, step, block, a)
	return compress.Bytes{Size: a.Size(), Read: func(offset int, buffer []byte) ([]byte, error) {
		for done := 0; done < len(buffer); {
			start, end, err := decoder.Segment(offset + done)
			if err != nil {
				return nil, err
			}
			fill := func(dst []byte) error { return decoder.Decode(dst, start, 1) }
			if start == offset+done && end <= offset+len(buffer) {
				err, done = fill(buffer[done:end-offset]), end-offset
			} else if segment, failure := cache.get(cacheKey{start: start, end: end}, fill); failure == nil {
				done += copy(buffer[done:], segment[offset+done-start:])
			} else {
				err = failure
			}
			if err != nil {
				return nil, err
			}
		}
		return buffer, nil
	}}, err
}

// Crop returns a payload.Fetch for some cells of a block that has the given extents: from
// part.Start on, part.Count of them along each axis, a stride apart.
func Crop(cells compress.Bytes, extents []int, elementSize int, part selection.Box, stride []int) func(int, []byte) ([]byte, error) {
	r := Request{Box: part, Stride: stride, Count: part.Count}
	c := r.layOut(selection.All(part.Count...), elementSize, &backend.Block{Box: selection.All(extents...)}, nil)
	return func(offset int, target []byte) ([]byte, error) {
		scratch := backend.NewScratch()
		defer scratch.Free()
		return target, c.Part(offset, len(target), func(part strided.Copy) error {
			var piece strided.Copy
			split := part.Split(backend.PieceSize, maxGap)
			for i := range split.Len() {
				if split.At(i, &piece); piece.Run == 0 {
					continue
				}
				bytes, err := cells.Read(piece.Src, scratch[:piece.Span()])
				if err != nil {
					return err
				}
				piece.Src = 0
				piece.Do(target, bytes)
			}
			return nil
		})
	}
}
