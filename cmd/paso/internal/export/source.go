package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A source is a variable that is exported.
type source struct {
	variable.Info // in the first step that has it, with its column's name
	first         int
	r             *engine.Engine
	array         *engine.Array
	placed        bool
	fixed         []int // the extents that the output does not let change, once it is placed
	refusal       error

	// In the present step:
	present bool
	now     variable.Info
	blocks  []variable.Block

	placement

	data   []byte
	fields [][]byte
}

// A placement is the cells that a source has in the present piece.
type placement struct {
	block   int // or -1
	region  selection.Region
	taken   []int // how many cells the region takes along each axis
	axes    []int // those that the output has, in its order
	extents []int // of those axes
}

func newSource(r *engine.Engine, info variable.Info, step int) *source {
	s := &source{Info: info, first: step, r: r}
	if info.Layout != nil {
		s.fields = make([][]byte, len(info.Layout.Fields))
	}
	return s
}

// enterStep makes s the given variable of the present step.
func (s *source) enterStep(ctx context.Context, info variable.Info) (err error) {
	if s.present {
		return fmt.Errorf("%s: one step has both %q and %q, which would share a column: export them apart", s.r.Name(), s.now.Name, info.Name)
	}
	if s.array == nil || info.Name != s.now.Name {
		s.array, err = engine.InquireArray(ctx, s.r, info.Name)
	}
	s.present = true
	s.now = info
	return err
}

func (s *source) refuse(format string, args ...any) error {
	return fmt.Errorf("variable %q %s", s.Name, fmt.Sprintf(format, args...))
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

// selectors picks a slab of the leading axes, and returns how many cells a Get then gives.
func (s *source) selectors(step int, slab selection.Box) (selectors []engine.Selector, cells int) {
	selectors = append(selectors, engine.AtStep(step))
	if s.block >= 0 {
		selectors = append(selectors, engine.BlockID(s.block))
	}
	if len(s.taken) == 0 {
		return selectors, 1
	}
	part := selection.All(s.taken...).Clone()
	for i, axis := range s.axes[:min(len(s.axes), len(slab.Count))] {
		part.Start[axis], part.Count[axis] = slab.Start[i], slab.Count[i]
	}
	region := s.region
	if part.Size() > 0 {
		region = region.Narrow(part)
	}
	selectors = append(selectors, engine.In(region.Box), engine.Stride(region.Stride...))
	if !slices.IsSorted(s.axes) {
		order := slices.Clone(s.axes)
		for axis := range s.taken {
			if !slices.Contains(order, axis) {
				order = append(order, axis)
			}
		}
		selectors = append(selectors, engine.AxisOrder(order...))
	}
	return selectors, part.Size()
}

// read returns the cells of a slab. They last until the next call.
func (s *source) read(ctx context.Context, step int, slab selection.Box, fill string) (table.Chunk, error) {
	selectors, cells := s.selectors(step, slab)
	if s.Type == variable.String {
		values, err := s.array.Values(ctx, s.r, selectors...)
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = value.String()
		}
		return table.Chunk{Strings: texts}, err
	}
	err := s.get(ctx, selectors, cells)
	if !errors.Is(err, engine.ErrUnwritten) {
		return table.Chunk{Data: s.data}, err
	}
	if fill == "" { // the engine's advice is for Go programs
		return table.Chunk{}, s.refuseHoles(step)
	}
	filler, err := s.fillWith(fill)
	if err != nil {
		return table.Chunk{}, err
	}
	err = s.get(ctx, append(selectors, filler), cells)
	return table.Chunk{Data: s.data}, err
}

func (s *source) get(ctx context.Context, selectors []engine.Selector, cells int) (err error) {
	if size := cells * s.ElementSize(); size <= cap(s.data) {
		s.data = s.data[:size]
		return s.array.Get(ctx, s.r, s.data, selectors...)
	}
	// Read makes sure that the cells exist before it allocates for them.
	s.data, err = s.array.Read(ctx, s.r, selectors...)
	return err
}
