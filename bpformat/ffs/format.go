// Package ffs reads and writes FFS, the self-describing encoding in which
// ADIOS2 keeps BP5's metadata and sends SST's messages.
//
// A format describes a C struct and the structs that it uses. A record is one
// such struct, followed by whatever it points to, and names its format by ID.
// Only what a 64-bit little-endian machine writes is supported.
package ffs

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// A description is a head, the top struct, and each struct that it uses.
// Numbers are little-endian unless marked be.
//
//	head:   0 length, low u16be | 2 byte order | 3 version | 4 further structs u8 | 6 length, high u16be
//	struct: 0 length, low u16be | 2 version | 3 byte order | 4 name u32 | 8 fields u32 | 12 size u32
//	        16 pointer size | 17 header size | 18 float kind u16 | 20 options, low u16
//	        23 alignment | 24 length, high u16be | 26 options, high u16
//	        28 per field, four u32: name, type, size, offset
//	        NUL-ended strings, zeros to a multiple of 4, then the options: 12 zeros
//
// Names, types and options are given as offsets from the start of their struct.
const (
	headSize       = 8
	structHeadSize = 28
	optionsSize    = 12
	version        = 2
	littleFloats   = 2
	fieldEntrySize = 16

	// MaxDescription is the longest description whose length an ID can hold.
	MaxDescription = 1<<26 - 4
	// PointerSize is the width of a pointer, a string or a counted array in a struct.
	PointerSize = 8
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

// Format is a parsed description. It is never changed, so it can be shared.
type Format struct {
	// Structs holds the top struct and then those that it uses.
	Structs []Struct
	// variant formats hold a pointer or a string, so their records state a length.
	variant bool
}

// Top returns the struct with which a record starts.
func (f *Format) Top() *Struct { return &f.Structs[0] }

// Struct returns the struct of that name, or nil.
func (f *Format) Struct(name string) *Struct {
	for i := range f.Structs {
		if f.Structs[i].Name == name {
			return &f.Structs[i]
		}
	}
	return nil
}

// Trim returns the description with which b starts, without any padding.
func Trim(b []byte) ([]byte, error) {
	if len(b) < headSize {
		return nil, errs.Damaged("a format of %d bytes is shorter than its head", len(b))
	}
	length := uint64(be.Uint16(b)) | uint64(be.Uint16(b[6:]))<<16
	if length < headSize || length > uint64(min(len(b), MaxDescription)) {
		return nil, errs.Damaged("a format claims %d bytes, but has %d and may have %d", length, len(b), MaxDescription)
	}
	return b[:length], nil
}

// Parse decodes a description. The result shares no memory with it.
func Parse(description []byte) (*Format, error) {
	b, err := Trim(description)
	switch {
	case err != nil:
		return nil, err
	case b[2] != 0:
		return nil, errs.Unsupported("metadata from a big-endian machine is not supported")
	case b[3] < version:
		return nil, errs.Unsupported("the metadata layout of ADIOS2 2.8 (FFS version %d) is not supported", b[3])
	case b[3] > version:
		return nil, errs.Unsupported("FFS version %d is not supported", b[3])
	}
	f := &Format{Structs: make([]Struct, 1+int(b[4]))}
	b = b[headSize:]
	for i := range f.Structs {
		if b, err = f.Structs[i].parse(b); err != nil {
			return nil, err
		}
		f.variant = f.variant || slices.ContainsFunc(f.Structs[i].Fields, Field.IsPointer)
	}
	return f, nil
}

// parse decodes the struct with which b starts, and returns the rest of b.
func (s *Struct) parse(b []byte) ([]byte, error) {
	if len(b) < structHeadSize {
		return nil, errs.Damaged("a format ends before its last struct")
	}
	length := int(be.Uint16(b)) | int(be.Uint16(b[24:]))<<16
	count := int(le.Uint32(b[8:]))
	switch {
	case b[3] != 0 || le.Uint16(b[18:]) != littleFloats:
		return nil, errs.Unsupported("metadata from a machine that is not little-endian is not supported")
	case b[16] != PointerSize:
		return nil, errs.Unsupported("metadata from a machine with %d-bit pointers is not supported", 8*int(b[16]))
	case b[17] != structHeadSize || length > len(b) || structHeadSize+count*fieldEntrySize > length:
		return nil, errs.Damaged("a struct of %d fields and %d bytes does not fit its format", count, length)
	}
	texts := stringTable{text: string(b[:length]), left: length}
	*s = Struct{Name: texts.at(le.Uint32(b[4:])), Size: int(le.Uint32(b[12:])), Fields: make([]Field, count)}
	for i := range s.Fields {
		entry := b[structHeadSize+i*fieldEntrySize:]
		s.Fields[i] = Field{
			Name: texts.at(le.Uint32(entry)), Type: texts.at(le.Uint32(entry[4:])),
			Size: int(le.Uint32(entry[8:])), Offset: int(le.Uint32(entry[12:])),
		}
	}
	if texts.left < 0 {
		return nil, errs.Damaged("the names in a format overlap or lie outside it")
	}
	return b[length:], nil
}

// stringTable hands out no more text than it holds, so that fields which all
// name one long string cannot make the work quadratic.
type stringTable struct {
	text string
	left int // negative after a failure
}

func (t *stringTable) at(offset uint32) string {
	if t.left >= 0 && int(offset) < len(t.text) {
		if s, _, ok := strings.Cut(t.text[offset:], "\x00"); ok {
			t.left -= len(s)
			return s
		}
	}
	t.left = -1
	return ""
}

// Describe returns the description of the first struct, which uses the others.
// A struct must come before those that it holds, names must be free of NUL, and
// the result must not exceed MaxDescription.
func Describe(structs ...Struct) []byte {
	alignments := make(map[string]int, len(structs))
	for _, s := range slices.Backward(structs) {
		widest := 0
		for _, field := range s.Fields {
			widest = max(widest, field.alignment(alignments))
		}
		alignments[s.Name] = widest
	}
	b := []byte{3: version, 4: byte(len(structs) - 1), headSize - 1: 0}
	for _, s := range structs {
		b = s.appendDescription(b, alignments[s.Name])
	}
	be.PutUint16(b, uint16(len(b)))
	be.PutUint16(b[6:], uint16(len(b)>>16))
	return b
}

func (s *Struct) appendDescription(b []byte, alignment int) []byte {
	start := len(b)
	b = append(b, make([]byte, structHeadSize+len(s.Fields)*fieldEntrySize)...)
	text := func(at int, s string) {
		le.PutUint32(b[start+at:], uint32(len(b)-start))
		b = append(append(b, s...), 0)
	}
	text(4, s.Name)
	for i, field := range s.Fields {
		at := structHeadSize + i*fieldEntrySize
		text(at, field.Name)
		text(at+4, field.Type)
		le.PutUint32(b[start+at+8:], uint32(field.Size))
		le.PutUint32(b[start+at+12:], uint32(field.Offset))
	}
	options := Align(len(b)-start, 4)
	length := options + optionsSize
	b = append(b, make([]byte, start+length-len(b))...)

	head := b[start:]
	head[2] = version
	head[16] = PointerSize
	head[17] = structHeadSize
	head[18] = littleFloats
	head[23] = byte(alignment)
	be.PutUint16(head, uint16(length))
	be.PutUint16(head[24:], uint16(length>>16))
	le.PutUint32(head[8:], uint32(len(s.Fields)))
	le.PutUint32(head[12:], uint32(s.Size))
	le.PutUint16(head[20:], uint16(options))
	le.PutUint16(head[26:], uint16(options>>16))
	return b
}

// Align rounds n up to a multiple of a power of two.
func Align(n, multiple int) int { return (n + multiple - 1) &^ (multiple - 1) }
