package main

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// maxString is where ADIOS2's bpls, too, cuts a row that -S prints as a string.
const maxString = 10 << 20

// rows lays out the elements of a box, which arrive in row-major order.
type rows struct {
	*textView
	info      variable.Info
	box       selection.Box
	index     []int // of the next element
	widths    []int // of the index's parts
	column    int
	asStrings bool
	pending   []byte // the string so far
}

func (t *textView) newRows(info variable.Info, box selection.Box) *rows {
	r := &rows{textView: t, info: info, box: box, index: slices.Clone(box.Start)}
	r.asStrings = t.asStrings && info.Type.Size() == 1
	for axis, start := range box.Start {
		r.widths = append(r.widths, indexWidth(start+box.Count[axis]))
	}
	return r
}

// indexWidth returns the digits of the last index below extent. An empty axis
// has 20, since ADIOS2's bpls subtracts without a sign and pads to that.
func indexWidth(extent int) int {
	width := 1
	for last := uint64(extent - 1); last >= 10; last /= 10 {
		width++
	}
	return width
}

func (r *rows) put(element []byte) {
	line := r.out.AvailableBuffer()
	if r.column == 0 && len(r.pending) == 0 {
		line = r.appendIndex(line)
	}
	advance(r.index, r.box)
	switch {
	case r.asStrings:
		r.pending = append(r.pending, element...)
		if last := len(r.index) - 1; last < 0 || r.index[last] == r.box.Start[last] || len(r.pending) == maxString {
			line = r.appendPending(line)
		}
	case r.info.Type == variable.Struct:
		line = r.appendSeparator(r.style.appendStruct(line, r.info.Layout, element))
	default:
		line = r.appendSeparator(r.style.appendData(line, variable.NewValue(r.info.Type, element)))
	}
	r.out.write(line)
}

// end finishes the last line.
func (r *rows) end() {
	if len(r.pending) > 0 {
		r.out.write(r.appendPending(nil))
	}
	if r.column != 0 {
		r.out.printf("\n")
	}
}

func (r *rows) appendSeparator(line []byte) []byte {
	r.column++
	if r.column != r.columns {
		return append(line, ' ')
	}
	r.column = 0
	return append(line, '\n')
}

func (r *rows) appendIndex(line []byte) []byte {
	if r.noIndex || len(r.index) == 0 {
		return line
	}
	const blanks = "                    "
	var scratch [len(blanks)]byte
	line = append(line, "    ("...)
	for axis, i := range r.index {
		digits := strconv.AppendInt(scratch[:0], int64(i), 10)
		line = append(line, blanks[:r.widths[axis]-len(digits)]...)
		line = append(append(line, digits...), ',')
	}
	return append(line[:len(line)-1], ")    "...)
}

// appendPending takes the bytes as a C string if they end in a zero, and
// otherwise as a Fortran string, which is padded with spaces.
func (r *rows) appendPending(line []byte) []byte {
	all := r.pending
	r.pending = all[:0]
	trimmed := bytes.TrimRight(all, " ")
	text, _, _ := bytes.Cut(trimmed, []byte{0})
	line = append(line, '"')
	if all[len(all)-1] != 0 {
		line = append(line, bytes.Repeat([]byte{' '}, len(trimmed)-len(text))...)
	}
	line = append(append(line, r.style.escape(string(text))...), '"')
	if spaces := len(all) - len(trimmed); spaces > 0 {
		line = fmt.Appendf(line, " + %d spaces", spaces)
	}
	return append(line, '\n')
}
