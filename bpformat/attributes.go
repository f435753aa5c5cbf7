package bpformat

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// An attribute record is a struct GenericAttributes: a list of the numeric
// attributes and a list of the strings. The first byte of each name is
// '0'+type, plus attributeArrayFlag for an array.
//
// The older struct Attributes has a field BPg_<size>_<type>_<name> for a value,
// and for an array BPG_<name>_ElemCount and then BPG_<name>.
const (
	attributeArrayFlag = 18
	attributeEntrySize = 24

	// The fields of either kind of entry.
	attributeName   = 0
	attributeCount  = 1 // of bytes or of strings
	attributeValues = 2
)

var (
	attributeLists = ffs.Struct{Name: "GenericAttributes", Size: 32, Fields: []ffs.Field{
		{Name: "PrimAttrCount", Type: ffs.Integer, Size: 8},
		{Name: "PrimAttrs", Type: "PrimAttr[PrimAttrCount]", Size: attributeEntrySize, Offset: 8},
		{Name: "StrAttrCount", Type: ffs.Integer, Size: 8, Offset: 16},
		{Name: "StrAttrs", Type: "StrAttr[StrAttrCount]", Size: attributeEntrySize, Offset: 24},
	}}
	numberAttribute = ffs.Struct{Name: "PrimAttr", Size: attributeEntrySize, Fields: []ffs.Field{
		{Name: "name", Type: ffs.String, Size: 8},
		{Name: "TotalElementSize", Type: ffs.Integer, Size: 8, Offset: 8},
		{Name: "Values", Type: "char[TotalElementSize]", Size: 1, Offset: 16},
	}}
	stringAttribute = ffs.Struct{Name: "StrAttr", Size: attributeEntrySize, Fields: wordFields(
		"name", ffs.String, "ElementCount", ffs.Integer, "Values", "string[ElementCount]",
	)}

	attributesDescription = ffs.Describe(attributeLists, stringAttribute, numberAttribute)
	attributesID          = ffs.IDOf(attributesDescription)
)

// AppendAttributes appends a record of the attributes, padded to a multiple of
// 8, or nothing if there are none. It keeps no reference to them.
//
// The caller must have checked them: no name or string holds a NUL, the type is
// not Struct, Data is whole elements, and all but arrays have exactly one.
func (e *Encoder) AppendAttributes(dst []byte, attributes []variable.Attribute) []byte {
	if len(attributes) == 0 {
		return dst
	}
	e.announce(attributesID, attributesDescription)
	var counts [2]int
	for i := range attributes {
		counts[listOf(&attributes[i])]++
	}
	record := ffs.NewBuilder(dst, attributesID, attributeLists.Size)
	for list, count := range counts {
		record.SetWord(attributeLists.Fields[2*list].Offset, count)
		entry := record.SetArray(attributeLists.Fields[2*list+1].Offset, count*attributeEntrySize)
		for i := range attributes {
			if listOf(&attributes[i]) == list {
				putAttribute(&record, entry, &attributes[i])
				entry += attributeEntrySize
			}
		}
	}
	return record.Finish()
}

// listOf returns which of a record's two lists an attribute goes in.
func listOf(a *variable.Attribute) int {
	if a.Type == variable.String {
		return 1
	}
	return 0
}

func putAttribute(record *ffs.Builder, entry int, a *variable.Attribute) {
	code := '0' + byte(a.Type)
	if a.IsArray {
		code += attributeArrayFlag
	}
	var name [64]byte
	ffs.SetText(record, entry+8*attributeName, append(append(name[:0], code), a.Name...))
	if a.Type != variable.String {
		record.SetWord(entry+8*attributeCount, len(a.Data))
		copy(record.At(record.SetArray(entry+8*attributeValues, len(a.Data))), a.Data)
		return
	}
	record.SetWord(entry+8*attributeCount, len(a.Strings))
	pointers := record.SetArray(entry+8*attributeValues, len(a.Strings)*ffs.PointerSize)
	for i, s := range a.Strings {
		ffs.SetText(record, pointers+i*ffs.PointerSize, s)
	}
}

// Attributes decodes an attribute record, which may be empty. The results share
// no memory with it. If its format is not loaded, the error matches
// ErrUnknownFormat.
func (f *Formats) Attributes(record []byte) ([]variable.Attribute, error) {
	if len(record) == 0 {
		return nil, nil
	}
	format, body, err := f.open(record)
	if err != nil {
		return nil, fmt.Errorf("attributes: %w", err)
	}
	d := attributeDecoder{body: body, left: len(body)}
	switch top := format.Top(); top.Name {
	case attributeLists.Name:
		err = d.lists(format.Format)
	case "Attributes":
		err = d.fields(top)
	default:
		err = errs.Damaged("format %.80q is not that of an attribute record", top.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("attributes: %w", err)
	}
	return d.attributes, nil
}

// attributeDecoder copies no more bytes than its record holds, so that entries
// which all point to one large array cannot multiply it.
type attributeDecoder struct {
	body       ffs.Body
	left       int // negative after a failure
	attributes []variable.Attribute
}

// charge counts bytes against what is left. It returns nil if they are too many, or were not found.
func (d *attributeDecoder) charge(b []byte, ok bool) []byte {
	d.left -= len(b)
	if !ok || d.left < 0 {
		d.left = -1
		return nil
	}
	return b
}

func (d *attributeDecoder) text(pointer uint64) string {
	if d.left < 0 {
		return ""
	}
	return string(d.charge(d.body.Text(pointer)))
}

// add adds an attribute, given its elements as they lie in the record.
func (d *attributeDecoder) add(a variable.Attribute, elements []byte) error {
	width := widthOf(a.Type)
	if d.left >= 0 && (width == 0 || len(elements)%width != 0 || !a.IsArray && len(elements) != width) {
		return errs.Damaged("attribute %.80q of type %v has %d bytes", a.Name, a.Type, len(elements))
	}
	if a.Type == variable.String {
		a.Strings = make([]string, len(elements)/width)
		for i := range a.Strings {
			a.Strings[i] = d.text(ffs.Word(elements, i*width))
		}
	} else {
		a.Data = bytes.Clone(elements)
	}
	if d.left < 0 {
		return errs.Damaged("attribute %.80q overlaps others or lies outside the record", a.Name)
	}
	d.attributes = append(d.attributes, a)
	return nil
}

func (d *attributeDecoder) lists(format *ffs.Format) error {
	at, err := format.Top().Offsets(attributeLists.Fields...)
	if err != nil {
		return err
	}
	for list, want := range [...]*ffs.Struct{&numberAttribute, &stringAttribute} {
		entries, ok := d.body.Array(ffs.Word(d.body, at[2*list+1]), ffs.Word(d.body, at[2*list]), want.Size)
		s := format.Struct(want.Name)
		if !ok || s == nil || s.Size != want.Size {
			return errs.Damaged("the list of %s does not fit the record or its format", want.Name)
		}
		entryAt, err := s.Offsets(want.Fields...)
		for ; err == nil && len(entries) > 0; entries = entries[s.Size:] {
			err = d.entry(entries, entryAt, want)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *attributeDecoder) entry(entry []byte, at []int, list *ffs.Struct) error {
	isString := list == &stringAttribute
	name := d.text(ffs.Word(entry, at[attributeName]))
	if name == "" {
		return errs.Damaged("attribute %d has no name inside the record", len(d.attributes))
	}
	a := variable.Attribute{Name: name[1:], Type: variable.Type(name[0] - '0')}
	a.IsArray = a.Type > attributeArrayFlag
	if a.IsArray {
		a.Type -= attributeArrayFlag
	}
	if isString != (a.Type == variable.String) {
		return errs.Damaged("attribute %.80q of type %v is in the wrong list", a.Name, a.Type)
	}
	size := 1
	if isString {
		size = ffs.PointerSize
	}
	return d.add(a, d.charge(d.body.Array(ffs.Word(entry, at[attributeValues]), ffs.Word(entry, at[attributeCount]), size)))
}

// fields decodes the older style of record.
func (d *attributeDecoder) fields(top *ffs.Struct) (err error) {
	for fields := top.Fields; err == nil && len(fields) > 0; fields = fields[1:] {
		if strings.HasPrefix(fields[0].Name, "BPG_") && len(fields) > 1 {
			err = d.arrayField(top, fields[0], fields[1])
			fields = fields[1:]
		} else {
			err = d.valueField(top, fields[0])
		}
	}
	return err
}

func (d *attributeDecoder) valueField(top *ffs.Struct, f ffs.Field) error {
	rest, isValue := strings.CutPrefix(f.Name, "BPg_")
	size, typ, name, ok := cutSizeAndType(rest)
	if !isValue || !ok || typ == variable.Struct || f.Type != ffsTypes[typ] || f.Size != size || !top.Holds(f) {
		return errs.Damaged("field %.80q does not hold an attribute", f.Name)
	}
	return d.add(variable.Attribute{Name: name, Type: typ}, d.charge(d.body[f.Offset:][:size], true))
}

func (d *attributeDecoder) arrayField(top *ffs.Struct, count, f ffs.Field) error {
	name, isArray := strings.CutPrefix(f.Name, "BPG_")
	typ, ok := elementTypeOf(f)
	counted := count.Type == ffs.Integer && count.Size == 8 && top.Holds(count)
	if !isArray || !ok || !counted || f.Type != ffsTypes[typ]+"["+count.Name+"]" || !top.Holds(f) {
		return errs.Damaged("field %.80q does not hold an attribute", f.Name)
	}
	elements := d.charge(d.body.Array(ffs.Word(d.body, f.Offset), ffs.Word(d.body, count.Offset), f.Size))
	return d.add(variable.Attribute{Name: name, Type: typ, IsArray: true}, elements)
}
