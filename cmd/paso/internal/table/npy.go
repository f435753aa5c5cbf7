package table

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/paso/paso/variable"
)

var dtypes = map[variable.Type]string{
	variable.Char: "|i1", variable.Int8: "|i1", variable.Int16: "<i2", variable.Int32: "<i4", variable.Int64: "<i8",
	variable.Uint8: "|u1", variable.Uint16: "<u2", variable.Uint32: "<u4", variable.Uint64: "<u8",
	variable.Float32: "<f4", variable.Float64: "<f8", variable.LongDouble: "<f16",
	variable.Complex64: "<c8", variable.Complex128: "<c16",
}

// An NPY says what array the rows of a table make. Each row is one element.
type NPY struct {
	// Fields makes the element a record with a field for each column. Otherwise there is one column.
	Fields bool
	// Shape returns the array's shape. Its number of axes must not change.
	Shape func(steps, rows int) []int
}

type npyWriter struct {
	NPY
	out         io.WriteSeeker
	columns     []Column
	steps, rows int
	records     []byte
}

// NewNPY returns a Writer of NumPy's format, which has neither strings nor nulls.
func NewNPY(out io.WriteSeeker, columns []Column, array NPY) (Writer, error) {
	w := &npyWriter{NPY: array, out: out, columns: columns}
	_, err := out.Write(w.header())
	return w, err
}

// header is as long for one number of rows as for another, so that Close can write it again.
//
//	0 "\x93NUMPY" | 6 version, 1.0 or 2.0 | 8 length of the rest, u16 or u32 | a Python dict, padded to 64 bytes with "\n" last
func (w *npyWriter) header() []byte {
	descr := strconv.Quote(dtypes[w.columns[0].Type])
	if w.Fields {
		fields := make([]string, len(w.columns))
		for i, c := range w.columns {
			fields[i] = fmt.Sprintf("(%+q, %q, %s)", c.Name, dtypes[c.Type], tuple(c.Shape))
		}
		descr = "[" + strings.Join(fields, ", ") + "]"
	}
	shape := w.Shape(w.steps, w.rows)
	dict := `{"descr": ` + descr + `, "fortran_order": False, "shape": `
	const longestExtent, longestPrefix = len("9223372036854775807, "), 12
	size := (longestPrefix + len(dict) + len(shape)*longestExtent + len("()}\n") + 63) &^ 63

	header := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(size-10))
	if size > math.MaxUint16 {
		header = binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), uint32(size-12))
	}
	header = append(header, dict+tuple(shape)+"}"...)
	return append(header, strings.Repeat(" ", size-len(header)-1)+"\n"...)
}

func tuple(numbers []int) string {
	s := "("
	for _, n := range numbers {
		s += strconv.Itoa(n) + ", "
	}
	return strings.TrimSuffix(s, " ") + ")"
}

func (w *npyWriter) Write(rows int, chunks []Chunk) error {
	w.rows += rows
	data := chunks[0].Data
	if len(chunks) > 1 {
		w.records = w.records[:0]
		sizes := make([]int, len(chunks))
		for i, c := range w.columns {
			sizes[i] = c.RowSize()
		}
		for row := range rows {
			for i, size := range sizes {
				w.records = append(w.records, chunks[i].Data[row*size:][:size]...)
			}
		}
		data = w.records
	}
	_, err := w.out.Write(data)
	return err
}

func (w *npyWriter) EndStep() error {
	w.steps++
	return nil
}

func (w *npyWriter) Close() error {
	_, err := w.out.Seek(0, io.SeekStart)
	if err == nil {
		_, err = w.out.Write(w.header())
	}
	return err
}
