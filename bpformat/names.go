package bpformat

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/variable"
)

// A variable's field has a name that says what it is:
//
//	BPg_<name>, BPl_<name>                    a global or local value
//	BPG_<size>_<type>_<name>                  a global array; L is local and J joined
//	BPG_<size>_16_<format ID>_<name>          an array of structs
//	BPG-<n>-<n characters>-<size>_<type>_...  an array derived by an encoded expression
//
// Nothing is escaped, so a name can only be split from the left.

// kindLetters has the third letter of a field's name, indexed by kind.
const kindLetters = "?glGLJ"

// fieldName is what the name of a field says.
type fieldName struct {
	name string
	kind variable.Kind
	// A value's name says none of these.
	typ     variable.Type
	size    int
	element ffs.ID
}

func (n fieldName) String() string {
	prefix := "BP" + kindLetters[n.kind:n.kind+1] + "_"
	switch {
	case n.kind.IsValue():
		return prefix + n.name
	case n.typ == variable.Struct:
		return fmt.Sprintf("%s%d_%d_%v_%s", prefix, n.size, n.typ, n.element, n.name)
	}
	return prefix + strconv.Itoa(n.size) + "_" + strconv.Itoa(int(n.typ)) + "_" + n.name
}

func parseFieldName(s string) (n fieldName, ok bool) {
	if len(s) < 4 || s[:2] != "BP" || strings.IndexByte(kindLetters, s[2]) < 1 {
		return n, false
	}
	n.kind = variable.Kind(strings.IndexByte(kindLetters, s[2]))
	n.name = s[4:]
	switch {
	case n.kind.IsValue():
		return n, s[3] == '_'
	case s[3] == '-':
		length, rest, ok := cutNumber(n.name, "-")
		if !ok || length >= len(rest) || rest[length] != '-' {
			return n, false
		}
		n.name = rest[length+1:]
	case s[3] != '_':
		return n, false
	}
	n.size, n.typ, n.name, ok = cutSizeAndType(n.name)
	if !ok || n.typ != variable.Struct {
		return n, ok
	}
	var id string
	id, n.name, ok = strings.Cut(n.name, "_")
	if !ok || len(id) != 2*ffs.IDSize {
		return n, false
	}
	_, err := hex.Decode(n.element[:], []byte(id))
	return n, err == nil
}

// cutSizeAndType splits "<size>_<type>_<rest>".
func cutSizeAndType(s string) (size int, typ variable.Type, rest string, ok bool) {
	size, rest, sized := cutNumber(s, "_")
	code, rest, typed := cutNumber(rest, "_")
	return size, variable.Type(code), rest, sized && typed && code > 0 && code <= int(variable.Struct)
}

func cutNumber(s, separator string) (n int, rest string, ok bool) {
	digits, rest, ok := strings.Cut(s, separator)
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), rest, ok && err == nil
}

// ffsTypes names each element type in FFS. ADIOS2 stores a char as a 1-byte
// integer and crashes on FFS's own char, so a field of one reads back as Int8.
var ffsTypes = [...]string{
	variable.Int8: ffs.Integer, variable.Int16: ffs.Integer, variable.Int32: ffs.Integer, variable.Int64: ffs.Integer,
	variable.Uint8: ffs.Unsigned, variable.Uint16: ffs.Unsigned, variable.Uint32: ffs.Unsigned, variable.Uint64: ffs.Unsigned,
	variable.Float32: ffs.Float, variable.Float64: ffs.Float, variable.LongDouble: ffs.Float,
	variable.Complex64: "complex4", variable.Complex128: "complex8",
	variable.String: ffs.String, variable.Char: ffs.Integer,
}

// widthOf returns the bytes that one element takes in a struct.
func widthOf(t variable.Type) int {
	if t == variable.String {
		return ffs.PointerSize
	}
	return t.Size()
}

// elementTypeOf returns the type of a field's elements, if there is one.
func elementTypeOf(f ffs.Field) (variable.Type, bool) {
	base := f.Base()
	for t := variable.Int8; t <= variable.String; t++ {
		if widthOf(t) == f.Size && ffsTypes[t] == base {
			return t, true
		}
	}
	return 0, false
}
