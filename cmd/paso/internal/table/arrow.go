package table

import (
	"io"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/bitutil"
	"github.com/apache/arrow/go/v14/arrow/ipc"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/paso/paso/cmd/internal/text"
	pasoarrow "github.com/paso/paso/engine/arrow"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/variable"
)

// batchSize is how many bytes of rows make a record batch. Each batch costs its
// writer and its reader some microseconds and some hundred bytes.
const batchSize = 1 << 20

type arrowWriter struct {
	schema  *arrow.Schema
	columns []arrowColumn
	out     interface {
		Write(arrow.Record) error
		Close() error
	}
	flush      func() error // if each step is to be sent at once
	rows, size int          // of the batch in the making
}

// arrowColumn holds a column's part of the batch in the making.
type arrowColumn struct {
	Column
	data    []byte
	strings []string
	valid   []byte // a bit for each row
	nulls   int
}

// NewArrowFile returns a Writer of Arrow's IPC file format.
func NewArrowFile(out io.WriteSeeker, columns []Column, attributes []variable.Attribute) (Writer, error) {
	w, err := newArrow(columns, attributes)
	if err == nil {
		w.out, err = ipc.NewFileWriter(out, ipc.WithSchema(w.schema))
	}
	return w, err
}

// NewArrowStream returns a Writer of Arrow's IPC streaming format. Unless flush is nil, each step is sent as it ends, and flush follows.
func NewArrowStream(out io.Writer, columns []Column, attributes []variable.Attribute, flush func() error) (Writer, error) {
	w, err := newArrow(columns, attributes)
	if err != nil {
		return nil, err
	}
	w.out = ipc.NewWriter(out, ipc.WithSchema(w.schema))
	w.flush = flush
	return w, nil
}

// BreakArrowStream makes the reader of a stream fail. To Arrow, bytes that just
// stop after a batch are a good end, so this begins a message and leaves it unfinished.
func BreakArrowStream(out io.Writer) error {
	_, err := io.WriteString(out, "\xff\xff\xff\xff"+"\x40\x00\x00\x00"+"paso export failed")
	return err
}

func newArrow(columns []Column, attributes []variable.Attribute) (*arrowWriter, error) {
	w := new(arrowWriter)
	fields := make([]arrow.Field, len(columns))
	owned := byOwner(attributes)
	for i, c := range columns {
		w.columns = append(w.columns, arrowColumn{Column: c})
		empty, err := w.columns[i].build(0, nil)
		if err != nil {
			return nil, err
		}
		fields[i] = empty.Field
		fields[i].Metadata = withAttributes(empty.Field.Metadata, owned[c.Name])
	}
	metadata := withAttributes(arrow.Metadata{}, attributes)
	w.schema = arrow.NewSchema(fields, &metadata)
	return w, nil
}

func (w *arrowWriter) Write(rows int, chunks []Chunk) error {
	size := 0
	for i, c := range w.columns {
		size += rows * c.RowSize()
		for _, s := range chunks[i].Strings {
			size += len(s) + arrow.Int32SizeBytes
		}
	}
	if w.size+size > batchSize {
		if err := w.send(nil); err != nil {
			return err
		}
	}
	isLarge := size > batchSize
	for i, chunk := range chunks {
		if isLarge {
			chunk.Data = nil // send takes the numbers from where they are
		}
		w.columns[i].add(w.rows, rows, chunk)
	}
	w.rows += rows
	w.size += size
	if isLarge {
		return w.send(chunks)
	}
	return nil
}

// add appends rows to those that c has.
func (c *arrowColumn) add(has, rows int, chunk Chunk) {
	c.valid = append(c.valid, make([]byte, (has+rows+7)/8-len(c.valid))...)
	bitutil.SetBitsTo(c.valid, int64(has), int64(rows), !chunk.Absent)
	if chunk.Absent {
		c.nulls += rows
		c.data = append(c.data, make([]byte, rows*c.RowSize())...)
		if c.Type == variable.String {
			chunk.Strings = make([]string, rows*c.cells())
		}
	}
	c.data = append(c.data, chunk.Data...)
	c.strings = append(c.strings, chunk.Strings...)
}

// send writes the batch. If it is one large Write, the numbers are in that one's chunks.
func (w *arrowWriter) send(large []Chunk) error {
	if w.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(w.columns))
	for i := range w.columns {
		c := &w.columns[i]
		data := c.data
		if large != nil && !large[i].Absent {
			data = large[i].Data
		}
		built, err := c.build(w.rows, data)
		if err != nil {
			return err
		}
		arrays[i] = withNulls(built.Array, c.valid, c.nulls)
		*c = arrowColumn{Column: c.Column, data: c.data[:0], strings: c.strings[:0], valid: c.valid[:0]}
	}
	record := array.NewRecord(w.schema, arrays, int64(w.rows))
	w.rows, w.size = 0, 0
	return w.out.Write(record)
}

func (w *arrowWriter) EndStep() error {
	if w.flush == nil {
		return nil
	}
	if err := w.send(nil); err != nil {
		return err
	}
	return w.flush()
}

func (w *arrowWriter) Close() error {
	if err := w.send(nil); err != nil {
		return err
	}
	return w.out.Close()
}

func withNulls(a arrow.Array, valid []byte, nulls int) arrow.Array {
	if nulls == 0 {
		return a
	}
	buffers := slices.Clone(a.Data().Buffers())
	buffers[0] = memory.NewBufferBytes(valid)
	return array.MakeFromData(array.NewData(a.DataType(), a.Len(), buffers, a.Data().Children(), nulls, 0))
}

func (c *arrowColumn) build(rows int, data []byte) (pasoarrow.Column, error) {
	t := c.Type
	shape := slices.Concat([]int{rows}, c.Shape)
	if half, ok := realPart[t]; ok {
		t = half
		shape = append(shape, 2)
	}
	if t != variable.String {
		return wrappers[t](asUTF8(c.Name), data, shape)
	}
	lists := array.NewListBuilder(memory.DefaultAllocator, arrow.BinaryTypes.String)
	values := lists.ValueBuilder().(*array.StringBuilder)
	for row := range rows {
		lists.Append(true)
		for _, s := range c.strings[row*c.cells():][:c.cells()] {
			values.Append(asUTF8(s))
		}
	}
	built := lists.NewArray()
	if len(c.Shape) == 0 {
		built = built.(*array.List).ListValues()
	}
	return pasoarrow.Column{Field: arrow.Field{Name: asUTF8(c.Name), Type: built.DataType(), Nullable: true}, Array: built}, nil
}

// asUTF8 escapes text that Arrow's readers would reject.
func asUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return text.Safe(s)
}

type wrapper func(name string, data []byte, shape []int) (pasoarrow.Column, error)

var wrappers = map[variable.Type]wrapper{
	variable.Char:    wrapperOf(arrow.Int8Traits.CastFromBytes),
	variable.Int8:    wrapperOf(arrow.Int8Traits.CastFromBytes),
	variable.Int16:   wrapperOf(arrow.Int16Traits.CastFromBytes),
	variable.Int32:   wrapperOf(arrow.Int32Traits.CastFromBytes),
	variable.Int64:   wrapperOf(arrow.Int64Traits.CastFromBytes),
	variable.Uint8:   wrapperOf(arrow.Uint8Traits.CastFromBytes),
	variable.Uint16:  wrapperOf(arrow.Uint16Traits.CastFromBytes),
	variable.Uint32:  wrapperOf(arrow.Uint32Traits.CastFromBytes),
	variable.Uint64:  wrapperOf(arrow.Uint64Traits.CastFromBytes),
	variable.Float32: wrapperOf(arrow.Float32Traits.CastFromBytes),
	variable.Float64: wrapperOf(arrow.Float64Traits.CastFromBytes),
}

func wrapperOf[T memspace.Number](cast func([]byte) []T) wrapper {
	return func(name string, data []byte, shape []int) (pasoarrow.Column, error) {
		return pasoarrow.NewColumn(name, cast(data), shape...)
	}
}
