package main

import (
	"encoding/hex"
	"strings"

	"github.com/paso/paso/cmd/bpls/internal/cformat"
	"github.com/paso/paso/variable"
)

// unknown stands for a value that the dataset does not have.
const unknown = "N/A"

var (
	asInteger    = cformat.MustParse("%d")
	asReal       = cformat.MustParse("%g")
	asScientific = cformat.MustParse("%e")
	asComplex    = cformat.MustParse("(%g,i%g)")
)

// cTypes has the name and the default format that ADIOS2's bpls gives each type.
var cTypes = [...]struct {
	name   string
	format *cformat.Format
}{
	variable.Int8: {"int8_t", asInteger}, variable.Uint8: {"uint8_t", asInteger},
	variable.Int16: {"int16_t", asInteger}, variable.Uint16: {"uint16_t", asInteger},
	variable.Int32: {"int32_t", asInteger}, variable.Uint32: {"uint32_t", asInteger},
	variable.Int64: {"int64_t", asInteger}, variable.Uint64: {"uint64_t", asInteger},
	variable.Float32: {"float", asReal}, variable.Float64: {"double", asReal},
	variable.LongDouble: {"long double", asReal},
	variable.Complex64:  {"float complex", asComplex}, variable.Complex128: {"double complex", asComplex},
	variable.String: {"string", cformat.MustParse(`"%s"`)},
	variable.Char:   {"char", cformat.MustParse("%c")},
	variable.Struct: {"struct", nil},
}

// elementStyle turns elements into text.
type elementStyle struct {
	format *cformat.Format     // from -f, or nil
	escape func(string) string // for all text from the dataset
}

// appendData formats an element of a dump.
func (s elementStyle) appendData(dst []byte, v variable.Value) []byte {
	if !v.IsValid() {
		return append(dst, unknown...)
	}
	format := s.format
	if format == nil {
		format = cTypes[v.Type()].format
	}
	return format.Append(dst, v, s.escape)
}

// summary formats an element of a listing, to which -f does not apply.
func (s elementStyle) summary(v variable.Value) string { return string(s.appendSummary(nil, v)) }

func (s elementStyle) appendSummary(dst []byte, v variable.Value) []byte {
	if !v.IsValid() {
		return append(dst, unknown...)
	}
	format := cTypes[v.Type()].format
	if x := v.Float64(); format == asReal && (x <= -1e4 || x >= 1e5) {
		format = asScientific
	}
	return format.Append(dst, v, s.escape)
}

// appendStruct formats the fields of a struct in braces, or its bytes in
// hexadecimal if no field is known.
func (s elementStyle) appendStruct(dst []byte, layout *variable.Layout, data []byte) []byte {
	separator := "{"
	values := make([]variable.Value, 0, usualFieldLength)
	for _, field := range layout.Fields {
		values = appendFieldValues(values[:0], field, data)
		for _, v := range values {
			dst = s.appendData(append(dst, separator...), v)
			separator = ", "
		}
	}
	if separator == "{" {
		return hex.AppendEncode(dst, data)
	}
	return append(dst, '}')
}

// usualFieldLength is how many elements of a field are formatted with no list on the heap.
const usualFieldLength = 16

// appendFieldValues appends the elements of a field that lie inside the struct.
func appendFieldValues(values []variable.Value, field variable.Field, data []byte) []variable.Value {
	size := field.Type.Size()
	if size == 0 || field.Offset < 0 {
		return values
	}
	for i := range min(field.Count, (len(data)-field.Offset)/size) {
		values = append(values, variable.NewValue(field.Type, data[field.Offset+i*size:][:size]))
	}
	return values
}

// attribute formats an attribute's value, or its list of values.
func (s elementStyle) attribute(a variable.Attribute) string {
	mayBeXML := a.Type == variable.String && strings.HasSuffix(strings.ToLower(a.Name), "xml")
	items := make([]string, a.Len())
	for i := range items {
		items[i] = s.summary(a.At(i))
		if !mayBeXML {
			continue
		}
		if document, ok := indentXML(a.Strings[i]); ok {
			lines := strings.Split(document, "\n")
			for n, line := range lines {
				lines[n] = s.escape(line)
			}
			items[i] = strings.Join(lines, "\n")
		}
	}
	if a.IsArray {
		return "{" + strings.Join(items, ", ") + "}"
	}
	return strings.Join(items, ", ")
}
