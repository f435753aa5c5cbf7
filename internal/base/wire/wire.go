// Package wire encodes the small messages that paso's ranks and processes send
// each other: a fixed sequence of varints and counted strings.
package wire

import (
	"encoding/binary"

	"github.com/paso/paso/internal/base/errs"
)

// Writer is a message under construction.
type Writer []byte

// Int appends a number.
func (w *Writer) Int(n int) { *w = binary.AppendVarint(*w, int64(n)) }

// Bool appends a flag.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Ints appends a list of numbers.
func (w *Writer) Ints(list []int) {
	w.Int(len(list))
	for _, n := range list {
		w.Int(n)
	}
}

// Bytes appends a list of bytes.
func (w *Writer) Bytes(b []byte) {
	w.Int(len(b))
	*w = append(*w, b...)
}

// String appends a text.
func (w *Writer) String(s string) {
	w.Int(len(s))
	*w = append(*w, s...)
}

// Reader takes a message apart. After a mistake it gives zeros, and Err says so.
type Reader struct {
	rest      []byte
	malformed bool
}

// NewReader returns a reader whose results refer to the message.
func NewReader(message []byte) *Reader { return &Reader{rest: message} }

// Err reports whether the message was too short for what has been read.
func (r *Reader) Err() error {
	if r.malformed {
		return errs.Damaged("a message is malformed")
	}
	return nil
}

// More reports whether anything is left to read.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Int reads a number.
func (r *Reader) Int() int {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		*r = Reader{malformed: true}
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

// Count reads the length of a list whose items take at least a byte each.
func (r *Reader) Count() int {
	n := r.Int()
	if n < 0 || n > len(r.rest) {
		*r = Reader{malformed: true}
		return 0
	}
	return n
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Ints reads a list of numbers.
func (r *Reader) Ints() []int {
	list := make([]int, r.Count())
	for i := range list {
		list[i] = r.Int()
	}
	return list
}

// Bytes reads a list of bytes.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Text reads what Writer.String wrote.
func (r *Reader) Text() string { return string(r.Bytes()) }
