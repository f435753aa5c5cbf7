package ffs

import (
	"bytes"
	"math/bits"

	"github.com/paso/paso/internal/base/errs"
)

// A record is a head and a body:
//
//	0 ID | 12 length of the body u64 | 20 zeros | 24 body
//	0 ID | 12 zeros | 16 body                      if the format has no pointer or string
const (
	variantHeadSize = 24
	fixedHeadSize   = 16
)

// RecordID returns the ID of a record's format.
func RecordID(record []byte) (ID, error) {
	if len(record) < fixedHeadSize {
		return ID{}, errs.Damaged("a record of %d bytes is shorter than its head", len(record))
	}
	return ID(record), nil
}

// Body is a record's top struct and then whatever that points to. A pointer is
// an offset into the body, and 0 is nil.
type Body []byte

// Body returns the body of a record of this format. It holds at least the top
// struct, and aliases the record.
func (f *Format) Body(record []byte) (Body, error) {
	head := fixedHeadSize
	length := uint64(f.Top().Size)
	if f.variant {
		head = variantHeadSize
		if len(record) >= head {
			length = le.Uint64(record[IDSize:])
		}
	}
	if len(record) < head || length > uint64(len(record)-head) || length < uint64(f.Top().Size) {
		return nil, errs.Damaged("a record of %d bytes claims a body of %d, and its format needs %d", len(record), length, f.Top().Size)
	}
	return record[head:][:length:length], nil
}

// Word returns the 8-byte number or pointer at an offset in a struct. The
// offset must come from Struct.Offsets, or have passed Struct.Holds.
func Word(b []byte, offset int) uint64 { return le.Uint64(b[offset : offset+8]) }

// Array returns count elements of the given size, or false if the
// pointer does not lead to that many. Any pointer will do for no elements.
func (b Body) Array(pointer, count uint64, size int) ([]byte, bool) {
	if count == 0 {
		return nil, true
	}
	length := uint64(len(b))
	overflow, n := bits.Mul64(count, uint64(size))
	if pointer == 0 || pointer > length || overflow != 0 || n > length-pointer {
		return nil, false
	}
	return b[pointer : pointer+n : pointer+n], true
}

// Text returns a string without its NUL, or false if it does not end inside
// the body. A nil pointer gives the empty string.
func (b Body) Text(pointer uint64) ([]byte, bool) {
	if pointer == 0 {
		return b[:0:0], true
	}
	if pointer > uint64(len(b)) {
		return nil, false
	}
	text, _, ok := bytes.Cut(b[pointer:], []byte{0})
	return text[:len(text):len(text)], ok
}

// Builder appends a record of a format that has a pointer or a string. Offsets
// count from the start of the body.
type Builder struct {
	b    []byte
	body int
}

// NewBuilder starts a record after dst, with a top struct of size zero bytes.
func NewBuilder(dst []byte, id ID, size int) Builder {
	body := len(dst) + variantHeadSize
	dst = append(dst, id[:]...)
	return Builder{append(dst, make([]byte, variantHeadSize-IDSize+Align(size, 8))...), body}
}

// At returns the body from an offset on. It is valid until the record grows.
func (r *Builder) At(offset int) []byte { return r.b[r.body+offset:] }

// SetWord stores an 8-byte number or pointer.
func (r *Builder) SetWord(offset, value int) { le.PutUint64(r.b[r.body+offset:], uint64(value)) }

// Reserve adds n zero bytes, aligned to 8, and returns their offset.
func (r *Builder) Reserve(n int) int {
	offset := Align(len(r.b)-r.body, 8)
	r.b = append(r.b, make([]byte, r.body+offset+n-len(r.b))...)
	return offset
}

// SetArray reserves n bytes, points to them from the given offset, and returns
// their own. If n is 0 the pointer stays nil.
func (r *Builder) SetArray(offset, n int) int {
	target := r.Reserve(n)
	if n > 0 {
		r.SetWord(offset, target)
	}
	return target
}

// SetText adds a string, which must be free of NUL, and points to it from the
// given offset.
func SetText[T string | []byte](r *Builder, offset int, text T) {
	r.SetWord(offset, len(r.b)-r.body)
	r.b = append(append(r.b, text...), 0)
}

// Finish returns dst with the record appended and padded to a multiple of 8.
func (r *Builder) Finish() []byte {
	le.PutUint64(r.b[r.body-variantHeadSize+IDSize:], uint64(len(r.b)-r.body))
	r.Reserve(0)
	return r.b
}
