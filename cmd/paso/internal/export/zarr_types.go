package export

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/zarr"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// typeAttribute is how the Python package marks a variable of bools, or says more of a struct's fields than ADIOS2 can.
const typeAttribute = "paso.type"

var zarrTypes = map[variable.Type]zarr.DataType{
	variable.Char:       zarr.Int8,
	variable.Int8:       zarr.Int8,
	variable.Int16:      zarr.Int16,
	variable.Int32:      zarr.Int32,
	variable.Int64:      zarr.Int64,
	variable.Uint8:      zarr.Uint8,
	variable.Uint16:     zarr.Uint16,
	variable.Uint32:     zarr.Uint32,
	variable.Uint64:     zarr.Uint64,
	variable.Float32:    zarr.Float32,
	variable.Float64:    zarr.Float64,
	variable.Complex64:  zarr.Complex64,
	variable.Complex128: zarr.Complex128,
	variable.String:     zarr.String,
}

// partOf returns the type of the two parts of a complex number, and any other type as it is.
func partOf(t variable.Type) variable.Type {
	switch t {
	case variable.Complex64:
		return variable.Float32
	case variable.Complex128:
		return variable.Float64
	}
	return t
}

// notANumber returns the NaN of a type of floats or complex numbers.
func notANumber(t variable.Type) variable.Value {
	part := binary.LittleEndian.AppendUint64(nil, 0x7ff8<<48)
	if partOf(t) == variable.Float32 {
		part = binary.LittleEndian.AppendUint32(nil, 0x7fc0<<16)
	}
	return variable.NewValue(t, slices.Repeat(part, t.Size()/len(part)))
}

// A field is the part of each element that one Zarr array has. Unless that is a struct, it is all of it.
type field struct {
	suffix string // of the array's name
	typ    zarr.DataType
	offset int
	shape  []int
}

// fieldsOf takes the text of a variable's typeAttribute.
func fieldsOf(info variable.Info, mark string) []field {
	if info.Type == variable.Uint8 && mark == "bool" {
		return []field{{typ: zarr.Bool}}
	}
	if info.Layout == nil {
		return []field{{typ: zarrTypes[info.Type]}}
	}
	marked := map[string]markedField{}
	readMark(marked, "", json.RawMessage(mark))
	var fields []field
	for _, stored := range info.Layout.Fields {
		f := field{suffix: "." + stored.Name, typ: zarrTypes[stored.Type], offset: stored.Offset}
		if stored.Count != 1 {
			f.shape = []int{stored.Count}
		}
		m, isMarked := marked[f.suffix]
		if cells, ok := selection.Size(m.shape...); isMarked && ok && cells == stored.Count {
			f.shape = m.shape
			if m.dtype == "|b1" && stored.Type == variable.Uint8 {
				f.typ = zarr.Bool
			}
		}
		fields = append(fields, f)
	}
	return fields
}

// A markedField is a field as NumPy had it.
type markedField struct {
	dtype string
	shape []int
}

// readMark enters the fields of a dtype, which is a string such as "<f8", a pair [dtype, shape], or
// {"names", "formats"}. What it does not understand it leaves out, and that field then stays as it is stored.
func readMark(fields map[string]markedField, path string, dtype json.RawMessage) {
	var f markedField
	var pair [2]json.RawMessage
	var record struct {
		Names   []string
		Formats []json.RawMessage
	}
	switch {
	case json.Unmarshal(dtype, &f.dtype) == nil:
		fields[path] = f
	case json.Unmarshal(dtype, &pair) == nil:
		if json.Unmarshal(pair[0], &f.dtype) == nil && json.Unmarshal(pair[1], &f.shape) == nil {
			fields[path] = f
		}
	case json.Unmarshal(dtype, &record) == nil && len(record.Names) == len(record.Formats):
		for i, name := range record.Names {
			readMark(fields, path+"."+name, record.Formats[i])
		}
	}
}
