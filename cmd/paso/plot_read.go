package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/physical"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// field returns where a cut's number lies within an element.
func (c cut) field() (variable.Field, error) {
	if c.member == "" {
		return variable.Field{Type: c.info.Type}, nil
	}
	if c.info.Layout != nil {
		for _, f := range c.info.Layout.Fields {
			if f.Name == c.member && c.element < f.Count {
				f.Offset += c.element * f.Type.Size()
				return f, nil
			}
		}
	}
	return variable.Field{}, fmt.Errorf("variable %q lacks its member %q in some of the chosen steps", c.variable, c.member)
}

func (c cut) isComplex() bool {
	f, _ := c.field()
	return f.Type == variable.Complex64 || f.Type == variable.Complex128
}

// isWhole reports whether the values are integers.
func (c cut) isWhole() bool {
	f, _ := c.field()
	isReal := f.Type == variable.Float32 || f.Type == variable.Float64 || f.Type == variable.LongDouble
	return !isReal && !c.isComplex() && c.offset == physical.Offset{}
}

// selectors picks the variable's cells for a part of the cut, which must have some.
func (c cut) selectors(part selection.Box) []engine.Selector {
	cells := c.Narrow(part)
	if c.hasColumn {
		insert := func(perAxis []int, n int) []int { return slices.Insert(slices.Clone(perAxis), c.axis, n) }
		cells.Box.Start = insert(cells.Box.Start, c.column)
		cells.Box.Count = insert(cells.Box.Count, 1)
		cells.Stride = insert(c.Stride, 1)
	}
	if len(cells.Box.Count) == 0 {
		return slices.Clip(c.where)
	}
	return inRegion(cells, c.where...)
}

// unwritten returns the cells of a part that no block covers, counted from the part's first.
func (c cut) unwritten(ctx context.Context, part selection.Box) ([]selection.Box, error) {
	if len(c.shape) == 0 && !c.hasColumn {
		return nil, nil
	}
	holes, err := c.array.Unwritten(ctx, c.selectors(part)...)
	for i, hole := range holes {
		holes[i] = selection.Box{Start: ownAxes(c.quantity, hole.Start), Count: ownAxes(c.quantity, hole.Count)}
	}
	return holes, err
}

// A numberReader reads cuts as real numbers, into memory that it uses again.
type numberReader struct {
	*subject
	stored  []byte
	numbers []float64
	offsets *numberReader
}

// read returns a part of a cut, with NaN where no block was written. The numbers last until the next call.
func (n *numberReader) read(ctx context.Context, c cut, part selection.Box) ([]float64, error) {
	field, err := c.field()
	if err != nil {
		return nil, err
	}
	size := part.Size() * c.info.ElementSize()
	n.stored = slices.Grow(n.stored[:0], size)[:size]
	n.bytesRead += int64(size)
	var holes []selection.Box
	err = c.array.Get(ctx, n.r, n.stored, c.selectors(part)...)
	if errors.Is(err, engine.ErrUnwritten) {
		if holes, err = c.unwritten(ctx, part); err == nil {
			err = c.array.Get(ctx, n.r, n.stored, append(c.selectors(part), engine.SkipUnwritten())...)
		}
	}
	if err != nil {
		return nil, err
	}
	n.numbers = slices.Grow(n.numbers[:0], part.Size())
	decode := decoderOf(field.Type)
	for element := range slices.Chunk(n.stored, c.info.ElementSize()) {
		n.numbers = append(n.numbers, decode(element[field.Offset:])+c.offset.Constant)
	}
	for _, hole := range holes {
		blank(n.numbers, part.Count, hole)
	}
	if c.offsetCut == nil {
		return n.numbers, nil
	}
	if n.offsets == nil {
		n.offsets = &numberReader{subject: n.subject}
	}
	offsets, err := n.offsets.read(ctx, *c.offsetCut, part)
	for i, offset := range offsets {
		n.numbers[i] += c.offset.Factor * offset
	}
	return n.numbers, err
}

// blank puts NaN in a box of the cells of an array.
func blank(cells []float64, shape []int, hole selection.Box) {
	if len(shape) == 0 {
		cells[0] = math.NaN()
		return
	}
	perIndex := len(cells) / shape[0]
	rest := selection.Box{Start: hole.Start[1:], Count: hole.Count[1:]}
	for i := range hole.Count[0] {
		blank(cells[(hole.Start[0]+i)*perIndex:][:perIndex], shape[1:], rest)
	}
}

// decoderOf returns a function from the bytes that start with an element to the number that is drawn.
// The common types go around variable.Value, which allocates.
func decoderOf(t variable.Type) func([]byte) float64 {
	order := binary.LittleEndian
	switch t {
	case variable.Float64:
		return func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	case variable.Float32:
		return func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	case variable.Int64:
		return func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case variable.Uint64:
		return func(b []byte) float64 { return float64(order.Uint64(b)) }
	case variable.Int32:
		return func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case variable.Complex64, variable.Complex128:
		return func(b []byte) float64 { return cmplx.Abs(variable.NewValue(t, b[:t.Size()]).Complex128()) }
	}
	return func(b []byte) float64 { return variable.NewValue(t, b[:t.Size()]).Float64() }
}
