package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/variable"
)

type csvWriter struct {
	out     io.Writer
	columns []csvColumn
	line    []byte
}

// csvColumn is a Column as so many fields of a real type.
type csvColumn struct {
	typ          variable.Type
	size, fields int
}

// NewCSV returns a Writer of CSV with a header line. Each cell of a row, and
// each half of a complex number, is a field: "v[0]", "z.re".
func NewCSV(out io.Writer, columns []Column) (Writer, error) {
	w := &csvWriter{out: out}
	seen := map[string]bool{}
	for _, c := range columns {
		names := fieldNames(c)
		t := c.Type
		for _, name := range names {
			if seen[name] {
				return nil, fmt.Errorf("two columns would be named %q: export them apart", name)
			}
			seen[name] = true
			w.line = append(AppendText(w.line, name), ',')
		}
		if half, ok := realPart[t]; ok {
			t = half
		}
		w.columns = append(w.columns, csvColumn{t, t.Size(), len(names)})
	}
	return w, w.endLine()
}

func fieldNames(c Column) []string {
	names := []string{c.Name}
	split := func(n int, suffix func(int) string) {
		whole := names
		names = nil
		for _, name := range whole {
			for i := range n {
				names = append(names, name+suffix(i))
			}
		}
	}
	if c.cells() == 0 {
		return nil
	}
	for _, n := range c.Shape {
		split(n, func(i int) string { return "[" + strconv.Itoa(i) + "]" })
	}
	if _, ok := realPart[c.Type]; ok {
		split(2, func(i int) string { return []string{".re", ".im"}[i] })
	}
	return names
}

func (w *csvWriter) Write(rows int, chunks []Chunk) error {
	for row := range rows {
		for i, c := range w.columns {
			chunk := &chunks[i]
			for at := row * c.fields; at < (row+1)*c.fields; at++ {
				switch {
				case chunk.Absent:
				case c.typ == variable.String:
					w.line = AppendText(w.line, chunk.Strings[at])
				default:
					w.line = appendNumber(w.line, c.typ, chunk.Data[at*c.size:][:c.size])
				}
				w.line = append(w.line, ',')
			}
		}
		if err := w.endLine(); err != nil {
			return err
		}
	}
	return nil
}

func (w *csvWriter) endLine() error {
	w.line[len(w.line)-1] = '\n'
	_, err := w.out.Write(w.line)
	w.line = w.line[:0]
	return err
}

func (w *csvWriter) EndStep() error { return nil }
func (w *csvWriter) Close() error   { return nil }

// AppendText always quotes, which tells an empty string from none. Quotes do not
// stop a spreadsheet from running a formula, but an apostrophe does.
func AppendText(line []byte, s string) []byte {
	s = text.Safe(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		s = "'" + s
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(s, `"`, `""`)...)
	return append(line, '"')
}

// appendNumber appends the shortest text that identifies a real number.
func appendNumber(line []byte, t variable.Type, data []byte) []byte {
	var x float64
	switch t {
	case variable.Int64: // every row has some, and a Value allocates
		return strconv.AppendInt(line, int64(binary.LittleEndian.Uint64(data)), 10)
	case variable.Uint64:
		return strconv.AppendUint(line, binary.LittleEndian.Uint64(data), 10)
	case variable.Float32:
		x = float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
	case variable.Float64:
		x = math.Float64frombits(binary.LittleEndian.Uint64(data))
	case variable.LongDouble:
		exact := variable.Float80(data).Big()
		if exact != nil && !exact.IsInf() {
			return markFloat(append(line, variable.NewValue(t, data).String()...), len(line))
		}
		x = variable.Float80(data).Float64()
	default:
		return strconv.AppendInt(line, variable.NewValue(t, data).Int64(), 10)
	}
	switch {
	case math.IsNaN(x):
		return append(line, "nan"...)
	case math.IsInf(x, 1):
		return append(line, "inf"...)
	case math.IsInf(x, -1):
		return append(line, "-inf"...)
	}
	return markFloat(strconv.AppendFloat(line, x, 'g', -1, 8*t.Size()), len(line))
}

// markFloat keeps a reader that guesses types from taking line[start:] for an integer, and -0 for 0.
func markFloat(line []byte, start int) []byte {
	if bytes.IndexByte(line[start:], '.') < 0 && bytes.IndexByte(line[start:], 'e') < 0 {
		return append(line, ".0"...)
	}
	return line
}
