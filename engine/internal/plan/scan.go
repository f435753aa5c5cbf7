package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/parallel"
)

// Scan reads and checks all the stored bytes of a block, and keeps none.
func Scan(ctx context.Context, step backend.Step, block *backend.Block, threads int) error {
	pieces := Taken(block.Size, backend.PieceSize)
	return parallel.Do(pieces, threads, func(tasks *parallel.Tasks) error {
		scratch := backend.NewScratch()
		defer scratch.Free()
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			offset := i * backend.PieceSize
			want := backend.Stretch{Offset: offset, Size: min(backend.PieceSize, block.Size-offset), Scratch: scratch}
			if _, err := step.Read(ctx, block, want); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Fetch returns a payload.Fetch for the stored bytes of a block.
func Fetch(ctx context.Context, step backend.Step, block *backend.Block) func(int, []byte) ([]byte, error) {
	return func(offset int, target []byte) ([]byte, error) {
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
