package ffs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// The simple types. A number's width is its field's Size.
const (
	Integer  = "integer"
	Unsigned = "unsigned integer"
	Float    = "float"
	Char     = "char"
	String   = "string"
)

// Struct describes a C struct. Bytes that no field covers are padding.
type Struct struct {
	Name   string
	Size   int
	Fields []Field
}

// Field is one member of a struct.
type Field struct {
	Name string
	// Type is a simple type or a struct's name, T, or is made from one: T[3] is
	// three in place, *T points to one, and T[n] points to as many as the
	// sibling field n says.
	Type string
	// Size is that of one T.
	Size   int
	Offset int
}

// Base returns the field's type without its dimensions.
func (f Field) Base() string {
	base, _, _ := strings.Cut(f.Type, "[")
	return base
}

// Count returns the number of elements that the field holds in place, or false
// if it holds a pointer to them.
func (f Field) Count() (int, bool) {
	base, dims, more := strings.Cut(f.Type, "[")
	count := 1
	for more {
		var dim string
		dim, dims, more = strings.Cut(dims, "[")
		n, err := strconv.ParseUint(strings.TrimSuffix(dim, "]"), 10, 31)
		count *= int(n)
		if err != nil || count >= 1<<31 {
			return 0, false
		}
	}
	return count, !strings.Contains(base, "*")
}

// IsPointer reports whether the field leads to bytes outside its struct.
func (f Field) IsPointer() bool {
	_, inPlace := f.Count()
	return !inPlace || f.Base() == String
}

// alignment follows FFS, which aligns a counted array as it does its elements.
func (f Field) alignment(structs map[string]int) int {
	switch f.Base() {
	case Integer, Unsigned, Char:
		return min(f.Size, 8)
	case Float:
		return f.Size
	default:
		if n, ok := structs[f.Base()]; ok {
			return n
		}
		return PointerSize
	}
}

// Holds reports whether all of the field lies inside s.
func (s *Struct) Holds(f Field) bool {
	width := PointerSize
	if count, inPlace := f.Count(); inPlace {
		width = count * f.Size
	}
	return width <= s.Size-f.Offset
}

// Offsets finds the given fields by name and returns their offsets in s, which
// may differ from theirs. Each lies inside s and has the given type and size.
func (s *Struct) Offsets(wanted ...Field) ([]int, error) {
	offsets := make([]int, len(wanted))
	for i, want := range wanted {
		found := slices.IndexFunc(s.Fields, func(f Field) bool {
			return f.Name == want.Name && f.Type == want.Type && f.Size == want.Size && s.Holds(f)
		})
		if found < 0 {
			return nil, errs.Damaged("struct %.80q lacks the field %s of type %s and size %d", s.Name, want.Name, want.Type, want.Size)
		}
		offsets[i] = s.Fields[found].Offset
	}
	return offsets, nil
}

// DescriptionSize returns the bytes that the field adds to a description.
func (f Field) DescriptionSize() int { return fieldEntrySize + len(f.Name) + 1 + len(f.Type) + 1 }
