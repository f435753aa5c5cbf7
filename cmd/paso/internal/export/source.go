package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/region"
	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A source is a variable that is exported.
type source struct {
	variable.Info // in the first step that has it
	first         int
	r             *engine.Engine
	bytes         *engine.Variable[byte]
	strings       *engine.Variable[string] // instead of bytes
	placed        bool
	fixed         []int // the extents that the output does not let change, once it is placed
	refusal       error

	// In the present step:
	present bool
	now     variable.Info
	blocks  []variable.Block

	// In the present piece:
	block   int // or -1
	region  region.Region
	axes    []int // those that the output has, in its order
	extents []int // of those axes

	data   []byte
	fields [][]byte
}

func newSource(r *engine.Engine, info variable.Info, step int) (s *source, err error) {
	s = &source{Info: info, first: step, r: r}
	if info.Type == variable.String {
		s.strings, err = engine.InquireVariable[string](r, info.Name)
	} else {
		s.bytes, err = engine.InquireBytes(r, info.Name)
	}
	if info.Layout != nil {
		s.fields = make([][]byte, len(info.Layout.Fields))
	}
	return s, err
}

func (s *source) refuse(format string, args ...any) error {
	return fmt.Errorf("variable %q %s", s.Name, fmt.Sprintf(format, args...))
}

func (s *source) blocksAt(step int) ([]variable.Block, error) {
	if s.strings != nil {
		return s.strings.Blocks(engine.AtStep(step))
	}
	return s.bytes.Blocks(engine.AtStep(step))
}

// columns returns the variable's column, or one for each field of a struct.
func (s *source) columns(shape []int) []table.Column {
	if s.Layout == nil {
		return []table.Column{{Name: s.Name, Type: s.Type, Shape: shape}}
	}
	columns := make([]table.Column, len(s.Layout.Fields))
	for i, f := range s.Layout.Fields {
		columns[i] = table.Column{Name: s.Name + "." + f.Name, Type: f.Type, Shape: shape}
		if f.Count != 1 {
			columns[i].Shape = slices.Concat(shape, []int{f.Count})
		}
	}
	return columns
}

// split appends a chunk for each of the variable's columns.
func (s *source) split(chunks []table.Chunk, whole table.Chunk) []table.Chunk {
	if s.Layout == nil {
		return append(chunks, whole)
	}
	for i, f := range s.Layout.Fields {
		s.fields[i] = s.fields[i][:0]
		for element := range slices.Chunk(whole.Data, max(s.Layout.Size, 1)) {
			s.fields[i] = append(s.fields[i], element[f.Offset:][:f.Count*f.Type.Size()]...)
		}
		chunks = append(chunks, table.Chunk{Data: s.fields[i], Absent: whole.Absent})
	}
	return chunks
}

// selectors picks a slab of the leading axes, and returns the extents of what a Get then gives.
func (s *source) selectors(step int, slab selection.Box) (selectors []engine.Selector, extents []int) {
	selectors = append(selectors, engine.AtStep(step))
	if s.block >= 0 {
		selectors = append(selectors, engine.BlockID(s.block))
	}
	if len(s.region.Count) == 0 {
		return selectors, nil
	}
	box, extents := s.region.Box.Clone(), slices.Clone(s.region.Count)
	for i, axis := range s.axes[:min(len(s.axes), len(slab.Count))] {
		stride := s.region.Stride[axis]
		box.Start[axis] += slab.Start[i] * stride
		box.Count[axis], extents[axis] = (slab.Count[i]-1)*stride+1, slab.Count[i]
	}
	selectors = append(selectors, engine.In(box), engine.Stride(s.region.Stride...))
	if !slices.IsSorted(s.axes) {
		order, ordered := slices.Clone(s.axes), make([]int, len(extents))
		for axis := range extents {
			if !slices.Contains(order, axis) {
				order = append(order, axis)
			}
		}
		for i, axis := range order {
			ordered[i] = extents[axis]
		}
		return append(selectors, engine.AxisOrder(order...)), ordered
	}
	return selectors, extents
}

// read returns the cells of a slab. They last until the next call.
func (s *source) read(ctx context.Context, step int, slab selection.Box, fill string) (chunk table.Chunk, err error) {
	selectors, extents := s.selectors(step, slab)
	if s.strings != nil {
		chunk.Strings, err = s.strings.Read(ctx, s.r, selectors...)
		return chunk, err
	}
	switch err = s.get(ctx, selectors, extents); {
	case !errors.Is(err, engine.ErrUnwritten):
	case fill == "":
		err = s.refuseHoles(step)
	default:
		err = s.getFilled(ctx, selectors, extents, fill)
	}
	return table.Chunk{Data: s.data}, err
}

func (s *source) get(ctx context.Context, selectors []engine.Selector, extents []int) (err error) {
	if size := (selection.Box{Count: extents}).Size() * s.ElementSize(); size <= cap(s.data) {
		s.data = s.data[:size]
		return s.bytes.Get(ctx, s.r, s.data, selectors...)
	}
	// Read makes sure that the cells exist before it allocates for them.
	s.data, err = s.bytes.Read(ctx, s.r, selectors...)
	return err
}
