package zarr

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/paso/paso/selection"
)

// A batch knows its place in a shard.
type batch struct {
	array  *Array
	grid   grid
	chunks selection.Box
	file   string
	shard  *shard
	isLast bool
	// The batch has the shard to itself from when turn is closed until it closes nextTurn.
	turn, nextTurn chan struct{}
}

func (b batch) isSmall() bool { return b.chunks.Size() <= smallBatch }

// A storedChunk is compressed and checksummed.
type storedChunk struct {
	place int     // in its shard
	bytes *[]byte // from the writer's chunkRoom
}

func (w *writer) writeBatch(ctx context.Context, b batch) error {
	box := b.grid.cellsOf(b.chunks)
	chunks, err := w.encodeBatch(ctx, b, box)
	if err != nil {
		return err
	}
	select {
	case <-b.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	offset := b.shard.size
	var pieces [][]byte
	for _, chunk := range chunks {
		b.shard.add(chunk.place, len(*chunk.bytes))
		pieces = append(pieces, *chunk.bytes)
	}
	if b.isLast && b.grid.isSharded() {
		pieces = append(pieces, b.shard.end())
	}
	close(b.nextTurn)

	if err := w.writePieces(ctx, b, offset, pieces); err != nil {
		return err
	}
	for _, chunk := range chunks {
		w.chunkRoom.Put(chunk.bytes)
	}
	w.advance(box.Size() * b.array.CellBytes())
	return nil
}

// encodeBatch reads the cells of a batch, and has every core that is free encode a chunk.
func (w *writer) encodeBatch(ctx context.Context, b batch, box selection.Box) ([]storedChunk, error) {
	t := b.array.Type
	var cells Cells
	if b.isSmall() || t == String {
		cells = t.NewCells(box.Size())
	} else {
		room := w.batchRoom.Get().(*[]byte)
		defer w.batchRoom.Put(room)
		cells.Data = (*room)[:box.Size()*t.Size()]
	}
	if err := b.array.Read(ctx, box, cells); err != nil {
		return nil, err
	}

	var chunks []storedChunk
	var encoding sync.WaitGroup
	for chunk := range eachOne(b.chunks) {
		part := b.grid.cellsOf(chunk)
		for axis := range part.Start {
			part.Start[axis] -= box.Start[axis]
		}
		e := <-w.encoders
		room := w.chunkRoom.Get().(*[]byte)
		chunks = append(chunks, storedChunk{b.grid.placeInShard(chunk), room})
		encoding.Go(func() {
			*room = e.encode(*room, t, b.grid.chunk, view{cells, box.Count, part})
			w.encoders <- e
		})
	}
	encoding.Wait()
	return chunks, nil
}

func (w *writer) writePieces(ctx context.Context, b batch, offset int64, pieces [][]byte) error {
	if err := w.openFiles.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.openFiles.Release(1)
	file, err := w.folder.OpenFile(b.file, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return w.withFolder(err)
	}
	out := io.NewOffsetWriter(file, offset)
	for _, piece := range pieces {
		if _, err := out.Write(piece); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	// The disk then works while other batches are compressed, and not after the last.
	if !b.isSmall() {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
