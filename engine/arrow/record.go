package arrow

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/ipc"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// Column is one column of a record batch.
type Column struct {
	Field arrow.Field
	Array arrow.Array
}

// NewColumn returns a column that shares the memory of cells. The first axis of
// shape counts the rows; with no shape, each cell is a row.
//
// Further axes make each row an arrow.fixed_shape_tensor: a fixed-size list, with
// the shape in the field's metadata. One of 2^31 numbers or more is
// [errors.ErrUnsupported]. Rows without cells are empty lists.
func NewColumn[T memspace.Number](name string, cells []T, shape ...int) (Column, error) {
	data, shape, err := wrap(cells, shape)
	if err != nil {
		return Column{}, fmt.Errorf("column %q: %w", name, err)
	}
	field := arrow.Field{Name: name, Nullable: true}
	rows, row := shape[0], shape[1:]
	size, ok := selection.Size(row...)
	switch {
	case len(row) == 0:
	case !ok || size > math.MaxInt32:
		return Column{}, errs.Unsupported("column %q: a row of shape %v has more than the 2^31-1 numbers that Arrow allows", name, row)
	case size == 0 && rows > math.MaxInt32:
		return Column{}, errs.Unsupported("column %q: %d rows without cells are too many", name, rows)
	case size == 0: // Arrow's Go library has no fixed-size list of length 0.
		offsets := memory.NewBufferBytes(make([]byte, (rows+1)*arrow.Int32SizeBytes))
		data = array.NewData(arrow.ListOf(data.DataType()), rows, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{data}, 0, 0)
	default:
		data = array.NewData(arrow.FixedSizeListOf(int32(size), data.DataType()), rows, []*memory.Buffer{nil}, []arrow.ArrayData{data}, 0, 0)
		field.Metadata = arrow.NewMetadata(
			[]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName},
			[]string{"arrow.fixed_shape_tensor", `{"shape":` + strings.ReplaceAll(fmt.Sprint(row), " ", ",") + "}"})
	}
	field.Type = data.DataType()
	return Column{field, array.MakeFromData(data)}, nil
}

// ReadColumn reads what [engine.Variable.Get] would into a new column, named as
// the variable is. There is a row for each step if several are selected,
// and otherwise one for each index of the first axis, such as each particle of a list.
func ReadColumn[T memspace.Number](ctx context.Context, r *engine.Engine, v *engine.Variable[T], selectors ...engine.Selector) (Column, error) {
	cells, shape, err := read(ctx, r, v, selectors)
	if err != nil {
		return Column{}, err
	}
	return NewColumn(v.Name(), cells, shape...)
}

// NewRecord returns the record batch of columns that are equally long.
func NewRecord(columns ...Column) (arrow.Record, error) {
	fields := make([]arrow.Field, len(columns))
	arrays := make([]arrow.Array, len(columns))
	rows := 0
	for i, c := range columns {
		switch {
		case c.Array == nil || !arrow.TypeEqual(c.Field.Type, c.Array.DataType()):
			return nil, errs.Invalid("column %q has no array of its field's type", c.Field.Name)
		case i > 0 && c.Array.Len() != rows:
			return nil, errs.Invalid("column %q has %d rows, and %q has %d", c.Field.Name, c.Array.Len(), fields[0].Name, rows)
		}
		fields[i] = c.Field
		arrays[i] = c.Array
		rows = c.Array.Len()
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(rows)), nil
}
