// Package arrow gives arrays to Apache Arrow without copying them, as a tensor
// or as the columns of a record batch.
//
// [ReadTensor] and [ReadColumn] read any selection of a variable straight into
// the memory that Arrow then uses. [NewTensor] and [NewColumn] wrap a slice that
// the caller has, which must stay unchanged while Arrow uses it. All that memory
// is Go's, so calling Release is optional.
//
// Shapes have the slowest axis first. Arrow has no complex numbers, so they
// become real ones with a last axis of 2: the real part, then the imaginary.
package arrow

import (
	"context"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/memory"
	"github.com/apache/arrow/go/v14/arrow/tensor"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

var numberTypes = map[variable.Type]arrow.DataType{
	variable.Int8:       arrow.PrimitiveTypes.Int8,
	variable.Int16:      arrow.PrimitiveTypes.Int16,
	variable.Int32:      arrow.PrimitiveTypes.Int32,
	variable.Int64:      arrow.PrimitiveTypes.Int64,
	variable.Uint8:      arrow.PrimitiveTypes.Uint8,
	variable.Uint16:     arrow.PrimitiveTypes.Uint16,
	variable.Uint32:     arrow.PrimitiveTypes.Uint32,
	variable.Uint64:     arrow.PrimitiveTypes.Uint64,
	variable.Float32:    arrow.PrimitiveTypes.Float32,
	variable.Float64:    arrow.PrimitiveTypes.Float64,
	variable.Complex64:  arrow.PrimitiveTypes.Float32,
	variable.Complex128: arrow.PrimitiveTypes.Float64,
	variable.Char:       arrow.PrimitiveTypes.Int8,
}

// NewTensor returns a tensor of the given shape that shares the memory of
// cells. With no shape it has one axis.
func NewTensor[T memspace.Number](cells []T, shape ...int) (tensor.Interface, error) {
	numbers, shape, err := wrap(cells, shape)
	if err != nil {
		return nil, err
	}
	extents := make([]int64, len(shape))
	for axis, n := range shape {
		extents[axis] = int64(n)
	}
	return tensor.New(numbers, extents, nil, make([]string, len(shape))), nil
}

// ReadTensor reads what [engine.Variable.Get] would into a new tensor. If several
// steps are selected, a first axis counts them. A value in one step has shape [1].
func ReadTensor[T memspace.Number](ctx context.Context, r *engine.Engine, v *engine.Variable[T], selectors ...engine.Selector) (tensor.Interface, error) {
	cells, shape, err := read(ctx, r, v, selectors)
	if err != nil {
		return nil, err
	}
	return NewTensor(cells, shape...)
}

func read[T memspace.Number](ctx context.Context, r *engine.Engine, v *engine.Variable[T], selectors []engine.Selector) ([]T, []int, error) {
	cells, err := v.Read(ctx, r, selectors...)
	if err != nil {
		return nil, nil, err
	}
	shape, err := v.MemoryShape(ctx, selectors...)
	return cells, shape, err
}

// wrap returns cells as a flat array of real numbers, and the shape of those.
func wrap[T memspace.Number](cells []T, shape []int) (arrow.ArrayData, []int, error) {
	if len(shape) == 0 {
		shape = []int{len(cells)}
	}
	length, ok := selection.Size(shape...)
	if !ok || length != len(cells) {
		return nil, nil, errs.Invalid("%d elements do not make an array of shape %v", len(cells), shape)
	}
	stored, _ := variable.TypeOf[T]()
	if stored == variable.Complex64 || stored == variable.Complex128 {
		shape = slices.Concat(shape, []int{2})
		length *= 2
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(raw.Bytes(cells))}
	return array.NewData(numberTypes[stored], length, buffers, nil, 0, 0), shape, nil
}
