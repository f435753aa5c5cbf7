package export

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// slabSize is about how many bytes of rows are read at once.
const slabSize = 8 << 20

func (e *exporter) writeStep(ctx context.Context, n int) error {
	if e.Format == Arrow || len(e.attributeColumns.columns) > 0 {
		if err := e.attributeColumns.moveTo(n); err != nil {
			return err
		}
	}
	err := e.walk(ctx, n, func(p piece) error { return e.writePiece(ctx, p) })
	if err == nil && e.Format == Arrow {
		err = e.noteChanges(n)
	}
	if err != nil {
		return err
	}
	e.progress.Steps++
	if e.bare() && !e.sources[0].present {
		e.lacking++
		return nil
	}
	return e.out.EndStep()
}

func (e *exporter) writePiece(ctx context.Context, p piece) error {
	var extents []int
	if p.leader != nil {
		extents = p.leader.extents[:e.leading(p.leader)]
	}
	if p.leader == nil || slices.Contains(extents, 0) {
		if !e.hasLoneRow() {
			return nil
		}
		p.leader, extents = nil, nil
	}
	if absent := slices.IndexFunc(e.sources, func(s *source) bool { return !s.present }); absent >= 0 && e.Format == NPY {
		return e.sources[absent].refuse("is not in step %d of %s, and NumPy has no null (use .arrow or .csv, or --steps)", p.step, e.Reader.Name())
	}
	for slab := range selection.All(extents...).Slabs(slabSize / e.rowSize()) {
		if err := e.writeSlab(ctx, p, slab); err != nil {
			return err
		}
		e.progress.TotalSteps = max(e.planSteps, e.progress.Steps+1)
		e.Progress(e.progress)
	}
	return nil
}

// hasLoneRow reports whether a piece in which no array counts rows still has one.
func (e *exporter) hasLoneRow() bool {
	value := func(s *source) bool { return s.present && len(s.axes) == 0 }
	array := func(s *source) bool { return s.Kind != variable.GlobalValue }
	if e.layout == perParticle && slices.ContainsFunc(e.sources, array) {
		return false // no particles, no rows
	}
	hasOnlyAttributes := len(e.sources) == 0 && len(e.attributeColumns.columns) > 0
	return e.layout == perStep || hasOnlyAttributes || slices.ContainsFunc(e.sources, value)
}

// rowSize returns about how much memory a row takes.
func (e *exporter) rowSize() int {
	const stringSize = 64
	size := 1 + 8*len(e.numbers)
	for _, s := range e.sources {
		element := s.ElementSize()
		if s.Type == variable.String {
			element = stringSize
		}
		size += element * selection.Box{Count: e.rowShape(s)}.Size()
	}
	for _, column := range e.attributeColumns.columns {
		size += column.mostBytes
		if column.Type == variable.String {
			size += stringSize
		}
	}
	return size
}

func (e *exporter) writeSlab(ctx context.Context, p piece, slab selection.Box) error {
	rows := slab.Size()
	e.chunks = e.chunks[:0]
	if !e.bare() {
		e.addNumbers(rows, 1, 1, p.step, 0)
	}
	if e.hasBlock {
		e.addNumbers(rows, 1, 1, p.block, 0)
	}
	for i, axis := range e.indexed {
		if p.leader == nil {
			e.chunks = append(e.chunks, table.Chunk{Absent: true})
			continue
		}
		cells := &p.leader.region
		e.addNumbers(rows, slab.Count[i], selection.Box{Count: slab.Count[i+1:]}.Size(), cells.Position(axis, slab.Start[i]), cells.StrideOf(axis))
	}
	for _, s := range e.sources {
		whole := table.Chunk{Absent: !s.present || p.leader == nil && e.leading(s) > 0}
		if !whole.Absent {
			var err error
			if whole, err = s.read(ctx, p.step, slab, e.Fill); err != nil {
				return err
			}
			e.progress.Bytes += int64(len(whole.Data))
			if len(s.axes) == 0 && rows > 1 {
				whole.Data = slices.Repeat(whole.Data, rows)
				whole.Strings = slices.Repeat(whole.Strings, rows)
			}
		}
		e.chunks = s.split(e.chunks, whole)
	}
	chunks, err := e.attributeColumns.appendChunks(e.chunks, rows)
	if err != nil {
		return fmt.Errorf("%s: step %d: %w", e.Reader.Name(), p.step, err)
	}
	e.chunks = chunks
	return e.out.Write(rows, chunks)
}

// addNumbers adds a column's chunk. It has count numbers from first on, each for run rows, and then starts over.
func (e *exporter) addNumbers(rows, count, run, first, stride int) {
	data := slices.Grow(e.numbers[len(e.chunks)][:0], 8*rows)
	for i := range count {
		for range run {
			data = binary.LittleEndian.AppendUint64(data, uint64(first+i*stride))
		}
	}
	for len(data) < 8*rows {
		data = append(data, data[:min(len(data), 8*rows-len(data))]...)
	}
	e.numbers[len(e.chunks)] = data
	e.chunks = append(e.chunks, table.Chunk{Data: data})
}
