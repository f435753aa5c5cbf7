package plan

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/pinned"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/strided"
)

// worker makes reads whose numbers rise.
type worker struct {
	plan    *Plan
	threads int // that decoding one segment may take
	task    int
	scratch *backend.Scratch
	large   *[]byte // the scratch for reads of more than a piece, if there have been any

	memo backend.Memo // of the task

	// Reused from piece to piece:
	piece, part strided.Copy
	copy        copyBuffer
	places      []model.Place
	blocks      [][]byte
}

func (w *worker) start(p *Plan, threads int) {
	w.plan = p
	w.threads = threads
	w.task = 0
	w.memo.Forget()
	w.scratch = backend.NewScratch()
}

func (w *worker) stop() {
	w.scratch.Free()
	clear(w.blocks)
	if w.large != nil {
		largeBuffers.Put(w.large)
		w.large = nil
	}
}

var largeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// scratchFor returns the scratch for a read of so many bytes.
func (w *worker) scratchFor(size int) []byte {
	if size <= backend.PieceSize {
		return w.scratch[:]
	}
	if w.large == nil {
		w.large = largeBuffers.Get().(*[]byte)
	}
	return grown(w.large, size+backend.ScratchMargin)
}

// grown returns so many bytes of a buffer, with arbitrary contents.
func grown(buffer *[]byte, size int) []byte {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	return *buffer
}

func (w *worker) readFrom(ctx context.Context, first, end int) error {
	for i := first; i < end; i++ {
		if err := w.read(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// seek returns the task that has read i of the plan, and the read's number in that.
func (w *worker) seek(i int) (*task, int) {
	p := w.plan
	for i >= p.tasks[w.task].end {
		w.task++
		w.memo.Forget()
	}
	if w.task > 0 {
		i -= p.tasks[w.task-1].end
	}
	return &p.tasks[w.task], i
}

// read makes read i of the plan.
func (w *worker) read(ctx context.Context, i int) error {
	p := w.plan
	t, i := w.seek(i)
	j := p.jobs[t.first]
	if err := ctx.Err(); err != nil {
		return p.describe(j, err)
	}
	switch {
	case t.jobs > 1:
		return w.readNeighbours(ctx, t)
	case p.placeOf(j).Operator:
		return p.describe(j, w.unpack(j, i))
	}
	split := p.split(t, p.copyOf(j, &w.copy))
	split.At(i, &w.piece)
	if w.piece.Run == 0 {
		return nil
	}
	return p.describe(j, w.readPiece(ctx, t, j))
}

func (w *worker) readNeighbours(ctx context.Context, t *task) error {
	p := w.plan
	w.places = w.places[:0]
	jobs := p.jobs[t.first:][:t.jobs]
	for _, j := range jobs {
		w.places = append(w.places, p.placeOf(j))
	}
	w.blocks = slices.Grow(w.blocks[:0], t.jobs)[:t.jobs]
	scratch := w.scratchFor(t.span)
	err := t.data.Traits().Neighbours.ReadNeighbours(ctx, w.places, w.blocks, scratch)
	oneByOne := errors.Is(err, errs.ErrDamaged) // which names the block
	if err != nil && !oneByOne {
		return p.describe(jobs[0], err)
	}
	for i, j := range jobs {
		if oneByOne {
			w.blocks[i], err = t.data.Read(ctx, w.places[i], backend.Stretch{Size: w.places[i].Size, Scratch: scratch})
		}
		if err == nil {
			err = p.gets[j.get].deliverAll(p.copyOf(j, &w.copy), w.blocks[i], &w.piece)
		}
		if err != nil {
			return p.describe(j, err)
		}
	}
	return nil
}

// readPiece takes w.piece from the source to the target.
func (w *worker) readPiece(ctx context.Context, t *task, j job) error {
	g := &w.plan.gets[j.get]
	size := w.piece.Span()
	isOnePiece := size <= backend.PieceSize
	if g.codec == nil && g.target.Driver() != nil && (isOnePiece || t.lent.Size() > 0) {
		return pinned.With(g.target.Driver(), func(slot *pinned.Slot) error { return w.readToDevice(ctx, t, j, slot) })
	}
	var direct []byte
	if g.isPlain() && len(w.piece.Axes) == 0 && !g.isBetterStreamed(t) {
		direct = g.target.Bytes()[w.piece.Dst:][:w.piece.Run]
	}
	place := w.plan.placeOf(j)
	if direct != nil && backend.IsWholePieces(place, w.piece.Src, size) {
		size = min(size, backend.PieceSize) // clearing large buffers took a tenth of a remote read's time
	}
	bytes, err := w.fetch(ctx, t.data, place, direct, w.scratchFor(size))
	switch {
	case err != nil, direct != nil && &bytes[0] == &direct[0]:
		return err
	case isOnePiece:
		return g.deliver(&w.piece, bytes)
	}
	return g.deliverAll(&w.piece, bytes, &w.part)
}

// readToDevice reads into pinned memory, so that only checked bytes reach the device.
func (w *worker) readToDevice(ctx context.Context, t *task, j job, slot *pinned.Slot) error {
	target := w.plan.gets[j.get].target
	if t.lent.Size() > 0 {
		return slot.Move(target, t.lent, w.piece)
	}
	bytes, err := w.fetch(ctx, t.data, w.plan.placeOf(j), nil, slot.Scratch[:])
	if err != nil {
		return err
	}
	return slot.Deliver(target, bytes, w.piece)
}

// fetch returns the source of w.piece, and changes the piece to read from there.
func (w *worker) fetch(ctx context.Context, data backend.Data, place model.Place, direct []byte, scratch []byte) ([]byte, error) {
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
	if w.plan.tasks[w.task].hasManyRequests {
		want.Memo = &w.memo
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
