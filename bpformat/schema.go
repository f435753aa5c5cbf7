package bpformat

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// A variable record is a struct MetaData: three fixed fields, and then one for
// each variable. Variable i was written in this step if bit i of BitField is
// set. A value's field holds the value, and an array's holds a struct that
// lists its blocks.
const variablesStruct = "MetaData"

// The fixed fields, as indices into recordFields.
const (
	recordWords = iota
	recordBits
	recordDataSize
)

var recordFields = wordFields(
	"BitFieldCount", "integer",
	"BitField", "integer[BitFieldCount]",
	"DataBlockSize", "integer",
)

// The fields of an array's struct, as indices into arrayFields.
const (
	arrayDims = iota
	arrayBlocks
	arrayEntries // Dims*BlockCount
	arrayShape
	arrayCounts
	arrayStarts
	arrayLocations
	arraySizes // only with an operator
)

var arrayFields = wordFields(
	"Dims", "integer",
	"BlockCount", "integer",
	"DBCount", "integer",
	"Shape", "integer[Dims]",
	"Count", "integer[DBCount]",
	"Offset", "integer[DBCount]",
	"DataBlockLocation", "integer[BlockCount]",
	"DataBlockSize", "integer[BlockCount]",
)

const (
	// joinedExtent marks the axis along which blocks are stacked: 2^64-2.
	joinedExtent = -2
	// NoLocation marks a block that has no data: 2^64-1.
	NoLocation = -1

	arrayStructPrefix = "MetaArray"
	// charStatsSuffix ends the name of the struct for a char array whose
	// statistics paso wrote. ADIOS2 ignores the suffix. Its own statistics for
	// char are wrong in 2.9, and absent since.
	charStatsSuffix = "Char"
)

// wordFields lays out 8-byte fields, given as pairs of name and type.
func wordFields(pairs ...string) []ffs.Field {
	fields := make([]ffs.Field, len(pairs)/2)
	for i := range fields {
		fields[i] = ffs.Field{Name: pairs[2*i], Type: pairs[2*i+1], Size: 8, Offset: 8 * i}
	}
	return fields
}

// arrayForm says which optional fields an array's struct has.
type arrayForm struct {
	operator bool
	statsOf  variable.Type // 0 for no statistics
}

func (a arrayForm) name() string {
	name := arrayStructPrefix
	if a.operator {
		name += "Op"
	}
	if a.statsOf != 0 {
		name += "MM" + strconv.Itoa(a.statsOf.Size())
	}
	if a.statsOf == variable.Char {
		name += charStatsSuffix
	}
	return name
}

// statsOffset returns the offset of the MinMax field, which comes last.
func (a arrayForm) statsOffset() int {
	if a.operator {
		return 8 * len(arrayFields)
	}
	return 8 * arraySizes
}

func (a arrayForm) size() int {
	if a.statsOf != 0 {
		return a.statsOffset() + ffs.PointerSize
	}
	return a.statsOffset()
}

func (a arrayForm) describe() ffs.Struct {
	fields := slices.Clone(arrayFields[:a.statsOffset()/8])
	if a.statsOf != 0 {
		typ := "char[" + strconv.Itoa(2*a.statsOf.Size()) + "][BlockCount]"
		fields = append(fields, ffs.Field{Name: "MinMax", Type: typ, Size: 1, Offset: a.statsOffset()})
	}
	return ffs.Struct{Name: a.name(), Size: a.size(), Fields: fields}
}

// usedStructs collects the structs that a format's fields hold, by name.
type usedStructs map[string]ffs.Struct

// addElement adds the struct for an element type that needs one.
func (u usedStructs) addElement(t variable.Type) {
	if t != variable.Complex64 && t != variable.Complex128 {
		return
	}
	half := t.Size() / 2
	u[ffsTypes[t]] = ffs.Struct{Name: ffsTypes[t], Size: t.Size(), Fields: []ffs.Field{
		{Name: "real", Type: ffs.Float, Size: half},
		{Name: "imag", Type: ffs.Float, Size: half, Offset: half},
	}}
}

// describe returns the description of top, with the structs in ADIOS2's order.
func (u usedStructs) describe(top ffs.Struct) []byte {
	structs := slices.SortedFunc(maps.Values(u), func(a, b ffs.Struct) int { return strings.Compare(b.Name, a.Name) })
	return ffs.Describe(slices.Insert(structs, 0, top)...)
}

// describeElement returns the description of the elements of an array of structs.
func describeElement(layout *variable.Layout) ([]byte, error) {
	if layout == nil || len(layout.Fields) == 0 || layout.Size <= 0 || layout.Size > maxElementSize {
		return nil, errs.Invalid("an array of structs needs a layout with fields and 1 to %d bytes", maxElementSize)
	}
	if err := checkFieldName(layout.Name); err != nil {
		return nil, err
	}
	top := ffs.Struct{Name: layout.Name, Size: layout.Size}
	used := usedStructs{}
	length := 0
	for _, f := range layout.Fields {
		if err := checkFieldName(f.Name); err != nil {
			return nil, err
		}
		if f.Type.Size() == 0 || f.Offset < 0 || f.Count < 1 || f.Count > (layout.Size-f.Offset)/f.Type.Size() {
			return nil, errs.Invalid("field %q is not numbers that lie inside struct %q", f.Name, layout.Name)
		}
		field := ffs.Field{Name: f.Name, Type: ffsTypes[f.Type], Size: f.Type.Size(), Offset: f.Offset}
		if f.Count != 1 {
			field.Type += "[" + strconv.Itoa(f.Count) + "]"
		}
		length += field.DescriptionSize()
		if length > maxFieldBytes {
			return nil, errs.Invalid("the fields of struct %q take more than %d bytes to describe", layout.Name, maxFieldBytes)
		}
		top.Fields = append(top.Fields, field)
		used.addElement(f.Type)
	}
	if _, taken := used[layout.Name]; taken {
		return nil, errs.Invalid("a struct with a complex field cannot be named %q", layout.Name)
	}
	return used.describe(top), nil
}

// compileElement is the inverse of describeElement.
func compileElement(format *ffs.Format) (*variable.Layout, error) {
	top := format.Top()
	layout := &variable.Layout{Name: top.Name, Size: top.Size, Fields: make([]variable.Field, len(top.Fields))}
	for i, f := range top.Fields {
		typ, known := elementTypeOf(f)
		if !known || f.IsPointer() {
			return nil, errs.Unsupported("field %.80q of struct %.80q has the type %.80q, which is not supported", f.Name, top.Name, f.Type)
		}
		if !top.Holds(f) {
			return nil, errs.Damaged("field %.80q lies outside struct %.80q", f.Name, top.Name)
		}
		count, _ := f.Count()
		layout.Fields[i] = variable.Field{Name: f.Name, Type: typ, Offset: f.Offset, Count: count}
	}
	return layout, nil
}
