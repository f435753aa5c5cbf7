package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/machine/strided"
)

// decode reads a piece of a variable that has a codec. The piece is planned as
// if the target held stored elements, and each of its runs is converted on the way.
func (w *worker) decode(ctx context.Context, j *job) error {
	bytes, err := w.fetch(ctx, j, nil, w.scratch)
	if err != nil {
		return err
	}
	c, piece := j.codec, &w.piece
	piece.Src = 0
	most := backend.PieceSize / c.Memory
	if j.order != nil {
		most = 1
	}
	return piece.EachRun(func(dst, src int) (err error) {
		for done := 0; err == nil && done < piece.Run; done += most * c.Stored {
			stored, at := bytes[src+done:src+min(done+most*c.Stored, piece.Run)], (dst+done)/c.Stored
			if j.order != nil {
				at, err = j.order.At(at, j.target.Size()/c.Memory)
			}
			if err == nil {
				err = j.deliver(at*c.Memory, stored)
			}
		}
		return err
	})
}

func (j *job) deliver(at int, stored []byte) error {
	size := len(stored) / j.codec.Stored * j.codec.Memory
	if j.target.Driver() == nil {
		j.codec.Decode(j.target.Bytes()[at:][:size], stored)
		return nil
	}
	return pinned.With(j.target.Driver(), func(slot *pinned.Slot) error {
		j.codec.Decode(slot.Scratch[:size], stored)
		return slot.Deliver(j.target, slot.Scratch[:size], strided.Copy{Dst: at, Run: size})
	})
}

// fillReordered performs a copy from the fill element to the places that r.Place gives.
func (r *Request) fillReordered(c strided.Copy) error {
	size, target := r.Codec.Memory, r.Target.Bytes()
	return c.EachRun(func(dst, _ int) error {
		at, err := r.Place.At(dst/size, len(target)/size)
		if err == nil {
			copy(target[at*size:], r.Fill)
		}
		return err
	})
}
