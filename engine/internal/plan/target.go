package plan

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// fill gives each cell of a part of the result one of the target's elements.
func (r *Request) fill(part selection.Box, element []byte) error {
	size := r.ElementSize()
	c := r.layOut(part, selection.Box{}, size, nil)
	switch {
	case r.Order != nil:
		target := r.Target.Bytes()
		return c.EachRun(func(dst, _ int) error {
			at, err := r.Order.At(dst/size, len(target)/size)
			if err == nil {
				copy(target[at*size:], element)
			}
			return err
		})
	case r.Target.Driver() == nil:
		c.Do(r.Target.Bytes(), element)
		return nil
	}
	onDevice := c.Clone()
	return pinned.With(r.Target.Driver(), func(slot *pinned.Slot) error { return slot.Deliver(r.Target, element, onDevice) })
}

// deliver performs a copy from checked bytes that span at most a piece.
func (g *get) deliver(piece *strided.Copy, bytes []byte) error {
	switch {
	case g.codec != nil:
		return g.decode(piece, bytes)
	case g.target.Driver() != nil:
		return pinned.With(g.target.Driver(), func(slot *pinned.Slot) error { return slot.Deliver(g.target, bytes, *piece) })
	case len(piece.Axes) == 0 && g.target.Size() >= strided.StreamedSize:
		kernel.StreamRows(kernel.Rows{Data: g.target.Bytes()[piece.Dst:]}, kernel.Rows{Data: bytes[piece.Src:]}, 1, piece.Run)
	default:
		piece.Do(g.target.Bytes(), bytes)
	}
	return nil
}

// isBetterStreamed reports whether to read a piece into scratch, though it could go straight to the target.
// Reading 1 GiB that way, and writing it past the cache, takes a tenth less time.
func (g *get) isBetterStreamed(t *task) bool {
	return t.hasManyRequests && t.readSize == backend.PieceSize && g.target.Size() >= strided.StreamedSize
}

// deliverAll is deliver for bytes of any length. It uses the memory of piece.
func (g *get) deliverAll(c *strided.Copy, bytes []byte, piece *strided.Copy) error {
	if g.isPlain() {
		c.Do(g.target.Bytes(), bytes)
		return nil
	}
	// Split cuts at multiples of the limit, which must be whole elements from the start.
	bytes = bytes[c.Src:]
	fromStart := strided.Copy{Dst: c.Dst, Run: c.Run, Axes: c.Axes}
	split := fromStart.Split(g.wholeElements(backend.PieceSize), maxGap)
	for i := range split.Len() {
		split.At(i, piece)
		if piece.Run == 0 {
			continue
		}
		source := bytes[piece.Src:][:piece.Span()]
		piece.Src = 0
		if err := g.deliver(piece, source); err != nil {
			return err
		}
	}
	return nil
}

// decode converts each run of a piece on its way to the target.
func (g *get) decode(piece *strided.Copy, bytes []byte) error {
	c := g.codec
	atOnce := backend.PieceSize / c.Memory * c.Stored
	if g.order != nil {
		atOnce = c.Stored
	}
	return piece.EachRun(func(dst, src int) error {
		for done := 0; done < piece.Run; done += atOnce {
			at, err := g.order.At((dst+done)/c.Stored, g.target.Size()/c.Memory)
			if err != nil {
				return err
			}
			if err := g.decodeTo(at*c.Memory, bytes[src+done:src+min(done+atOnce, piece.Run)]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *get) decodeTo(offset int, stored []byte) error {
	size := len(stored) / g.codec.Stored * g.codec.Memory
	if g.target.Driver() == nil {
		return g.codec.Decode(g.target.Bytes()[offset:][:size], stored)
	}
	return pinned.With(g.target.Driver(), func(slot *pinned.Slot) error {
		if err := g.codec.Decode(slot.Scratch[:size], stored); err != nil {
			return err
		}
		return slot.Deliver(g.target, slot.Scratch[:size], strided.Copy{Dst: offset, Run: size})
	})
}
