// Package play writes a history through paso's public API, and reads a dataset
// back into one. The caller's IO decides the engine and its settings.
package play

import (
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// NewIO returns an IO for writing h: one that has its order of axes.
func NewIO(h history.History, options ...engine.Option) *engine.IO {
	if h.ColumnMajor {
		options = append([]engine.Option{engine.ColumnMajor()}, options...)
	}
	return engine.DeclareIO("play", options...)
}

// Compress has io put every array of h through op. The zero Operator changes nothing.
func Compress(io *engine.IO, h history.History, op operator.Operator) (err error) {
	for _, step := range h.Steps {
		for _, v := range step.Variables {
			if op.Name != "" && !v.Kind.IsValue() {
				err = errors.Join(err, io.AddOperation(v.Name, op))
			}
		}
	}
	return err
}

// Write opens a dataset, writes one rank's share of every step, and closes it.
func Write(ctx context.Context, io *engine.IO, path string, mode engine.Mode, h history.History, rank int) error {
	w, err := io.Open(ctx, path, mode)
	if err != nil {
		return err
	}
	for step := range h.Steps {
		if err := WriteStep(ctx, io, w, h, step, rank); err != nil {
			return errors.Join(err, w.Abandon(ctx))
		}
	}
	return w.Close(ctx)
}

// WriteStep writes one rank's share of a step to w, which io opened.
func WriteStep(ctx context.Context, io *engine.IO, w *engine.Engine, h history.History, step, rank int) error {
	if err := w.BeginStep(ctx); err != nil {
		return err
	}
	if err := PutStep(ctx, io, w, h, step, rank); err != nil {
		return err
	}
	return w.EndStep(ctx)
}

// PutStep is WriteStep without BeginStep and EndStep.
func PutStep(ctx context.Context, io *engine.IO, w *engine.Engine, h history.History, step, rank int) error {
	return PutStepFrom(ctx, nil, io, w, h, step, rank)
}

// PutStepFrom is PutStep with the arrays in a memory space, or in slices if that is nil.
func PutStepFrom(ctx context.Context, space memspace.Space, io *engine.IO, w *engine.Engine, h history.History, step, rank int) error {
	s, p := h.Steps[step], player{io, w, rank, h.ColumnMajor, space}
	err := p.attributes(s.Attributes)
	for piece := 0; err == nil && piece <= s.Flushes; piece++ {
		err = p.piece(s.Variables, piece)
		if err == nil && piece < s.Flushes {
			err = w.PerformDataWrite(ctx)
		}
	}
	return err
}

type player struct {
	io          *engine.IO
	w           *engine.Engine
	rank        int
	columnMajor bool
	space       memspace.Space
}

func (p player) attributes(set []variable.Attribute) (err error) {
	if p.rank == 0 {
		for _, a := range set {
			err = errors.Join(err, byType[a.Type].define(p.io, a))
		}
	}
	return err
}

// piece puts the rank's blocks that lie between two flushes.
func (p player) piece(vars []history.Variable, piece int) error {
	for _, v := range vars {
		for _, b := range v.Blocks {
			if b.Writer != p.rank || b.Piece != piece {
				continue
			}
			if err := byType[v.Type].put(p, v.Info, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// dims returns extents in the writer's order.
func (p player) dims(rowMajor []int) []int {
	dims := slices.Clone(rowMajor)
	if p.columnMajor {
		slices.Reverse(dims)
	}
	return dims
}

// definition returns how to define a variable so that it takes a block.
func (p player) definition(v variable.Info, box selection.Box) []engine.Definition {
	count := p.dims(box.Count)
	switch v.Kind {
	case variable.LocalValue:
		return []engine.Definition{engine.LocalValue()}
	case variable.GlobalArray:
		return []engine.Definition{engine.Shape(p.dims(v.Shape)...)}
	case variable.LocalArray:
		return []engine.Definition{engine.LocalArray(count...)}
	case variable.JoinedArray:
		axis := v.JoinedAxis
		if p.columnMajor {
			axis = len(count) - 1 - axis
		}
		return []engine.Definition{engine.JoinedArray(axis, count...)}
	}
	return nil
}

// byType leads from a stored type to the generic calls for it.
var byType = map[variable.Type]interface {
	put(player, variable.Info, history.Block) error
	define(*engine.IO, variable.Attribute) error
}{
	variable.Int8: typed[int8]{}, variable.Int16: typed[int16]{},
	variable.Int32: typed[int32]{}, variable.Int64: typed[int64]{},
	variable.Uint8: typed[uint8]{}, variable.Uint16: typed[uint16]{},
	variable.Uint32: typed[uint32]{}, variable.Uint64: typed[uint64]{},
	variable.Float32: typed[float32]{}, variable.Float64: typed[float64]{},
	variable.Complex64: typed[complex64]{}, variable.Complex128: typed[complex128]{},
	variable.LongDouble: typed[variable.Float80]{}, variable.Char: typed[variable.Character]{},
	variable.String: typed[string]{},
}

type typed[T any] struct{}

// elements returns texts if t is String, and otherwise what data holds.
func (typed[T]) elements(t variable.Type, data []byte, texts ...string) []T {
	if t == variable.String {
		elements := make([]T, len(texts))
		copy(raw.Strings(elements), texts)
		return elements
	}
	elements := make([]T, len(data)/t.Size())
	copy(raw.Bytes(elements), data)
	return elements
}

func (t typed[T]) define(io *engine.IO, a variable.Attribute) error {
	elements := t.elements(a.Type, a.Data, a.Strings...)
	if a.IsArray {
		return engine.DefineAttributeArray(io, a.Name, elements)
	}
	return engine.DefineAttribute(io, a.Name, elements[0])
}

func (t typed[T]) put(p player, info variable.Info, b history.Block) error {
	v, err := engine.InquireVariable[T](p.io, info.Name)
	if errors.Is(err, engine.ErrNotFound) {
		v, err = engine.DefineVariable[T](p.io, info.Name, p.definition(info, b.Box)...)
	}
	if err != nil {
		return err
	}
	elements := t.elements(info.Type, b.Data, string(b.Data))
	if info.Kind.IsValue() {
		return v.PutValue(p.w, elements[0])
	}
	box := selection.All(p.dims(b.Box.Count)...)
	if info.Kind == variable.GlobalArray {
		box.Start = p.dims(b.Box.Start)
		if err := v.SetShape(p.dims(info.Shape)...); err != nil {
			return err
		}
	}
	if p.space != nil {
		return withCopy(p.space, b.Data, func(copied memspace.Buffer[byte]) error {
			memory := device.Buffer[byte](copied).Memory()
			return v.PutBuffer(p.w, memspace.Buffer[T](device.BufferOf[T](memory)), engine.In(box))
		})
	}
	// Both kinds of Put get their share, and Put's promise is put to the test.
	if len(elements)%2 == 0 {
		return v.PutDeferred(p.w, elements, engine.In(box))
	}
	defer clear(elements)
	return v.Put(p.w, elements, engine.In(box))
}
