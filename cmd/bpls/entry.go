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

// slabBytes bounds the memory of a dump.
const slabBytes = 4 << 20

// entry reads one variable of a listing.
type entry struct {
	*engine.Summary
	data  *dataset
	array *engine.Array // set by inquire, which a plain listing does not need
}

func (e *entry) inquire(ctx context.Context) (err error) {
	if e.array == nil {
		e.array, err = engine.InquireArray(ctx, e.data.reader, e.Name)
	}
	return err
}

func (e *entry) blocks(ctx context.Context, step int) ([]variable.Block, error) {
	if err := e.inquire(ctx); err != nil {
		return nil, err
	}
	return e.array.Blocks(ctx, engine.AtStep(step))
}

func (e *entry) isSingle() bool { return e.Kind == variable.GlobalValue && len(e.Steps) == 1 }

// single returns a global value in its first step.
func (e *entry) single(ctx context.Context) (variable.Value, error) {
	blocks, err := e.blocks(ctx, e.Steps[0])
	if len(blocks) == 0 {
		return variable.Value{}, err
	}
	return blocks[0].Min, err
}

// A dump is one box in each of a run of the variable's steps.
type dump struct {
	first int   // counting only the variable's steps
	steps []int // by the dataset's numbers
	shape []int
	box   selection.Box
}

// choose works out what a window means for a variable that is not a local array.
func (e *entry) choose(ctx context.Context, w window) (dump, error) {
	s := dump{steps: e.Steps, shape: e.Shape}
	if len(e.Steps) > 1 {
		run := w.on(len(e.Steps))
		if run.Check([]int{len(e.Steps)}) != nil {
			return s, e.badWindow("they reach outside its %d steps", len(e.Steps))
		}
		s.first = run.Start[0]
		s.steps = e.Steps[s.first:][:run.Count[0]]
		w = w.rest()
	}
	if err := e.inquire(ctx); err != nil {
		return s, err
	}
	if slices.Contains(e.Extents, engine.Varies) {
		for nth, step := range s.steps {
			info, err := e.array.Info(ctx, engine.AtStep(step))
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
	if err := e.checkDensity(ctx, step, box); err != nil {
		return err
	}
	if e.Type != variable.String {
		return e.readSlabs(ctx, step, engine.Selector{}, box, put)
	}
	values, err := e.array.Values(ctx, e.data.reader, engine.AtStep(step), engine.In(box), engine.Fill(""))
	for _, value := range values {
		put(value.Bytes())
	}
	return err
}

// A dump of more than maxUncheckedCells may have only maxCellsPerWritten for each that was written.
// One changed byte in a shape that has no checksum would otherwise print zeros for years.
const (
	maxUncheckedCells  = 1 << 20
	maxCellsPerWritten = 1000
)

func (e *entry) checkDensity(ctx context.Context, step int, box selection.Box) error {
	if box.Size() <= maxUncheckedCells {
		return nil
	}
	blocks, err := e.blocks(ctx, step)
	written := 0
	for _, block := range blocks {
		written += block.Box.Size()
		if written >= box.Size()/maxCellsPerWritten {
			return err
		}
	}
	return cmp.Or(err, fmt.Errorf("%s: step %d, variable %q: only %d of the %d cells to dump were written, so the shape may be damaged; "+
		"add -D to dump its blocks, or choose at most %d cells with -s and -c", e.data.path, step, e.Name, written, box.Size(), maxUncheckedCells))
}

// readBlock is readBox for a box inside one block.
func (e *entry) readBlock(ctx context.Context, step, id int, block variable.Block, box selection.Box, put func([]byte)) error {
	if e.Kind.IsValue() {
		put(block.Min.Bytes())
		return nil
	}
	return e.readSlabs(ctx, step, engine.BlockID(id), box, put)
}

func (e *entry) readSlabs(ctx context.Context, step int, block engine.Selector, box selection.Box, put func([]byte)) error {
	d := e.data
	size := max(1, e.ElementSize())
	if size > slabBytes {
		return fmt.Errorf("%s: variable %q: cannot dump elements of %d bytes; the limit is %d", d.path, e.Name, size, slabBytes)
	}
	for slab := range box.Slabs(slabBytes / size) {
		d.buffer = slices.Grow(d.buffer[:0], slab.Size()*size)[:slab.Size()*size]
		if err := e.array.Get(ctx, d.reader, d.buffer, engine.AtStep(step), block, engine.In(slab), engine.Fill(byte(0))); err != nil {
			return err
		}
		for element := range slices.Chunk(d.buffer, size) {
			put(element)
		}
	}
	return nil
}
