package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// pieceBytes bounds the memory of a dump.
const pieceBytes = 4 << 20

// entry reads one variable of a listing.
type entry struct {
	*engine.Summary
	data *dataset

	// These are set by inquire, which a plain listing does not need.
	metadata interface {
		Info(...engine.Selector) (variable.Info, error)
		Blocks(...engine.Selector) ([]variable.Block, error)
	}
	cells   *engine.Variable[byte]
	strings *engine.Variable[string]
}

func (e *entry) inquire() error {
	if e.metadata != nil {
		return nil
	}
	if e.Type == variable.String {
		v, err := engine.InquireVariable[string](e.data.reader, e.Name)
		if err == nil {
			e.metadata, e.strings = v, v
		}
		return err
	}
	v, err := engine.InquireBytes(e.data.reader, e.Name)
	if err == nil {
		e.metadata, e.cells = v, v
	}
	return err
}

func (e *entry) blocks(step int) ([]variable.Block, error) {
	if err := e.inquire(); err != nil {
		return nil, err
	}
	return e.metadata.Blocks(engine.AtStep(step))
}

func (e *entry) isSingle() bool { return e.Kind == variable.GlobalValue && len(e.Steps) == 1 }

// single returns a global value in its first step.
func (e *entry) single() (variable.Value, error) {
	blocks, err := e.blocks(e.Steps[0])
	if len(blocks) == 0 {
		return variable.Value{}, err
	}
	return blocks[0].Min, err
}

// slab is one box in each of a run of the variable's steps.
type slab struct {
	first int   // counting only the variable's steps
	steps []int // by the dataset's numbers
	shape []int
	box   selection.Box
}

// choose works out what a window means for a variable that is not a local array.
func (e *entry) choose(w window) (slab, error) {
	s := slab{steps: e.Steps, shape: e.Shape}
	if len(e.Steps) > 1 {
		run := w.on(len(e.Steps))
		if run.Check([]int{len(e.Steps)}) != nil {
			return s, e.badWindow("they reach outside its %d steps", len(e.Steps))
		}
		s.first, s.steps, w = run.Start[0], e.Steps[run.Start[0]:][:run.Count[0]], w.rest()
	}
	if err := e.inquire(); err != nil {
		return s, err
	}
	if slices.Contains(e.Extents, engine.Varies) {
		for nth, step := range s.steps {
			info, err := e.metadata.Info(engine.AtStep(step))
			if err != nil {
				return s, err
			}
			if nth > 0 && !slices.Equal(info.Shape, s.shape) {
				return s, e.badWindow("its shape changes; choose one step, as with -s 0 -c 1, or add -t or -D")
			}
			s.shape = info.Shape
		}
	}
	s.box = w.on(s.shape...)
	if err := s.box.Check(s.shape); err != nil {
		return s, e.badWindow("%w", err)
	}
	return s, nil
}

func (e *entry) badWindow(format string, args ...any) error {
	return fmt.Errorf("%s: variable %q: cannot dump with these -s and -c: %w", e.data.path, e.Name, fmt.Errorf(format, args...))
}

// readBox calls put with the bytes of each element of a box of the shape. Cells
// that nobody wrote are zero.
func (e *entry) readBox(ctx context.Context, step int, box selection.Box, put func([]byte)) error {
	if err := e.checkDensity(step, box); err != nil {
		return err
	}
	if e.Type != variable.String {
		return e.readPieces(ctx, step, engine.Selector{}, box, put)
	}
	out, err := e.strings.Read(ctx, e.data.reader, engine.AtStep(step), engine.In(box), engine.Fill(""))
	for _, s := range out {
		put([]byte(s))
	}
	return err
}

// A dump may have up to freeCells cells, or sparsest times as many as were written. One
// changed byte in a shape that has no checksum would otherwise print zeros for years.
const freeCells, sparsest = 1 << 20, 1000

func (e *entry) checkDensity(step int, box selection.Box) error {
	if box.Size() <= freeCells {
		return nil
	}
	blocks, err := e.blocks(step)
	written := 0
	for _, block := range blocks {
		if written += block.Box.Size(); written >= box.Size()/sparsest {
			return err
		}
	}
	return cmp.Or(err, fmt.Errorf("%s: step %d, variable %q: only %d of the %d cells to dump were written, so the shape may be damaged; "+
		"add -D to dump its blocks, or choose at most %d cells with -s and -c", e.data.path, step, e.Name, written, box.Size(), freeCells))
}

// readBlock is readBox for a box inside one block.
func (e *entry) readBlock(ctx context.Context, step, id int, block variable.Block, box selection.Box, put func([]byte)) error {
	if e.Kind.IsValue() {
		put(block.Min.Bytes())
		return nil
	}
	return e.readPieces(ctx, step, engine.BlockID(id), box, put)
}

func (e *entry) readPieces(ctx context.Context, step int, block engine.Selector, box selection.Box, put func([]byte)) error {
	d, size := e.data, max(1, e.ElementSize())
	if size > pieceBytes {
		return fmt.Errorf("%s: variable %q: cannot dump elements of %d bytes; the limit is %d", d.path, e.Name, size, pieceBytes)
	}
	for piece := range box.Slabs(pieceBytes / size) {
		d.buffer = slices.Grow(d.buffer[:0], piece.Size()*size)[:piece.Size()*size]
		if err := e.cells.Get(ctx, d.reader, d.buffer, engine.AtStep(step), block, engine.In(piece), engine.Fill(byte(0))); err != nil {
			return err
		}
		for element := range slices.Chunk(d.buffer, size) {
			put(element)
		}
	}
	return nil
}
