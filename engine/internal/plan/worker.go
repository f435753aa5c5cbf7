package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/strided"
)

// worker reads pieces whose numbers rise.
type worker struct {
	plan    *Plan
	threads int // that decoding one segment may take
	task    int
	scratch *backend.Scratch

	// Reused from piece to piece:
	piece  strided.Copy
	places []model.Place
	blocks [][]byte
}

func (w *worker) start(p *Plan, threads int) {
	w.plan = p
	w.threads = threads
	w.task = 0
	w.scratch = backend.NewScratch()
}

func (w *worker) stop() {
	w.scratch.Free()
	clear(w.blocks)
}

// read reads piece i of the plan.
func (w *worker) read(ctx context.Context, i int) error {
	p := w.plan
	for i >= p.tasks[w.task].end {
		w.task++
	}
	if w.task > 0 {
		i -= p.tasks[w.task-1].end
	}
	t := &p.tasks[w.task]
	j := &p.jobs[t.job]
	if err := ctx.Err(); err != nil {
		return p.describe(j, err)
	}
	switch {
	case t.packed != nil:
		return p.describe(j, w.unpack(j, t.packed, i))
	case t.jobs > 1:
		return w.readNeighbours(ctx, t)
	}
	split := p.split(t)
	split.At(i, &w.piece)
	if w.piece.Run == 0 {
		return nil
	}
	return p.describe(j, w.readPiece(ctx, t, j))
}

func (w *worker) readNeighbours(ctx context.Context, t *task) error {
	p := w.plan
	jobs := p.jobs[t.job:][:t.jobs]
	w.places = w.places[:0]
	for i := range jobs {
		w.places = append(w.places, jobs[i].place)
	}
	w.blocks = slices.Grow(w.blocks[:0], len(jobs))[:len(jobs)]
	err := t.data.Traits().Neighbours.ReadNeighbours(ctx, w.places, w.blocks, w.scratch)
	oneByOne := errors.Is(err, errs.ErrDamaged) // which names the block
	if err != nil && !oneByOne {
		return p.describe(&jobs[0], err)
	}
	for i := range jobs {
		j := &jobs[i]
		if oneByOne {
			w.blocks[i], err = t.data.Read(ctx, j.place, backend.Stretch{Size: j.place.Size, Scratch: w.scratch})
		}
		if err == nil {
			err = p.gets[j.get].deliverAll(j.copy, w.blocks[i], &w.piece)
		}
		if err != nil {
			return p.describe(j, err)
		}
	}
	return nil
}

// readPiece takes w.piece from the source to the target.
func (w *worker) readPiece(ctx context.Context, t *task, j *job) error {
	g := &w.plan.gets[j.get]
	if g.codec == nil && g.target.Driver() != nil {
		return pinned.With(g.target.Driver(), func(slot *pinned.Slot) error { return w.readToDevice(ctx, t, j, slot) })
	}
	var direct []byte
	if g.codec == nil && len(w.piece.Axes) == 0 {
		direct = g.target.Bytes()[w.piece.Dst:][:w.piece.Run]
	}
	bytes, err := w.fetch(ctx, t.data, j.place, direct, w.scratch)
	if err != nil || direct != nil && &bytes[0] == &direct[0] {
		return err
	}
	return g.deliver(&w.piece, bytes)
}

// readToDevice reads into pinned memory, so that only checked bytes reach the device.
func (w *worker) readToDevice(ctx context.Context, t *task, j *job, slot *pinned.Slot) error {
	target := w.plan.gets[j.get].target
	if t.lent.Size() > 0 {
		return slot.Move(target, t.lent, w.piece)
	}
	bytes, err := w.fetch(ctx, t.data, j.place, nil, slot.Scratch)
	if err != nil {
		return err
	}
	return slot.Deliver(target, bytes, w.piece)
}

// fetch returns the source of w.piece, and changes the piece to read from there.
func (w *worker) fetch(ctx context.Context, data backend.Data, place model.Place, direct []byte, scratch *backend.Scratch) ([]byte, error) {
	piece := &w.piece
	want := backend.Stretch{Offset: piece.Src, Size: piece.Span(), Target: direct, Scratch: scratch}
	if piece.Size() < want.Size && data.Traits().Shortcuts != nil {
		gathered := scratch[:piece.Size()]
		done, err := data.Traits().Shortcuts.Gather(ctx, place, *piece, gathered)
		if done || err != nil {
			closeGaps(piece)
			return gathered, err
		}
	}
	piece.Src = 0
	return data.Read(ctx, place, want)
}

// closeGaps changes a copy to read runs that follow each other.
func closeGaps(c *strided.Copy) {
	c.Src = 0
	size := c.Run
	for i := range c.Axes {
		c.Axes[i].Src = size
		size *= c.Axes[i].Count
	}
}
