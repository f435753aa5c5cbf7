package bpformat

import (
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// A record that lists stand-ins has a BitField of twice the length that its
// fields need. ADIOS2 reads only the first half:
//
//	a bit for each field that is listed | a bit for each of those that is a stand-in

// withoutStandIns returns the bits of the variables that were really written.
func withoutStandIns(bitField []byte, fields int) []byte {
	half := bitFieldSize(fields)
	if len(bitField) != 2*half {
		return bitField
	}
	written := make([]byte, half)
	for i := range written {
		written[i] = bitField[i] &^ bitField[half+i]
	}
	return written
}

// standIn is a variable that a writer's record must answer for, though it lacks it.
type standIn struct {
	of *whereabouts
	// model is the first record that has the variable, and field its place there.
	model *writerRecord
	field *variableField
	// index and offset are those of the stand-in's own field. index is -1 until there is one.
	index, offset int
	// listed sets the field's bit, which tells ADIOS2 the variable's new place.
	listed bool
}

// locate finds the variable's field in the layout of the writer that lacks it.
func (s *standIn) locate(layout *recordLayout) {
	s.index = -1
	if i, ok := layout.byName[s.field.name]; ok && layout.fields[i].fieldName == s.field.fieldName {
		s.index = i
		s.offset = layout.fields[i].offset
	}
}

// withStandIns appends to dst a copy of a record that an Encoder made, with the
// stand-ins in it. If that needs a new format, it appends its entry to formats.
func (w *writerRecord) withStandIns(dst, formats []byte, standIns []standIn) (newDst, newFormats []byte, err error) {
	id := w.layout.id
	top := *w.layout.format.Top()
	if slices.ContainsFunc(standIns, func(s standIn) bool { return s.index < 0 }) {
		var description []byte
		if top, description, err = w.layout.widen(standIns); err != nil {
			return nil, nil, err
		}
		id = ffs.IDOf(description)
		formats = appendFormat(formats, id, description)
	}
	record := ffs.NewBuilder(dst, id, top.Size)
	oldSize := w.layout.format.Top().Size
	copy(record.At(0), w.body[:oldSize])
	w.putBitField(&record, len(top.Fields)-len(recordFields), standIns)

	rest := record.Reserve(len(w.body) - oldSize)
	copy(record.At(rest), w.body[oldSize:])
	w.movePointers(&record, rest-oldSize)
	for i := range standIns {
		standIns[i].put(&record)
	}
	return record.Finish(), formats, nil
}

// widen gives each stand-in that has no field one at the end, and returns the
// top struct and the description of the result.
func (l *recordLayout) widen(standIns []standIn) (ffs.Struct, []byte, error) {
	top := *l.format.Top()
	used := usedStructs{}
	top.Fields = slices.Clone(top.Fields)
	for _, s := range l.format.Structs[1:] {
		used[s.Name] = s
	}
	widest := 8
	for i := range l.fields {
		widest = max(widest, fieldAlignment(l.fields[i].kind, l.fields[i].typ))
	}
	for i := range standIns {
		s := &standIns[i]
		if s.index >= 0 {
			continue
		}
		format := s.model.layout.format
		field := format.Top().Fields[len(recordFields)+s.of.model.index]
		if inner := format.Struct(field.Type); inner != nil {
			used[inner.Name] = *inner
		}
		last := top.Fields[len(top.Fields)-1]
		alignment := fieldAlignment(s.field.kind, s.field.typ)
		field.Offset = ffs.Align(last.Offset+last.Size, alignment)
		s.index = len(top.Fields) - len(recordFields)
		s.offset = field.Offset
		top.Fields = append(top.Fields, field)
		widest = max(widest, alignment)
		top.Size = ffs.Align(field.Offset+field.Size, widest)
	}
	fieldBytes := 0
	for _, field := range top.Fields {
		fieldBytes += field.DescriptionSize()
	}
	if fieldBytes > maxFieldBytes {
		return top, nil, errs.Invalid("a writer's variables must be described in %d bytes, and these take %d", maxFieldBytes, fieldBytes)
	}
	return top, used.describe(top), nil
}

// putBitField lists the record's own variables, and those stand-ins that must be.
func (w *writerRecord) putBitField(record *ffs.Builder, fields int, standIns []standIn) {
	half := bitFieldSize(fields)
	size := half
	if slices.ContainsFunc(standIns, func(s standIn) bool { return s.listed }) {
		size = 2 * half
	}
	record.SetWord(8*recordWords, size/8)
	bits := record.At(record.SetArray(8*recordBits, size))
	copy(bits, w.listed)
	for _, s := range standIns {
		if s.listed {
			setBit(bits, s.index)
			setBit(bits[half:], s.index)
		}
	}
}

// movePointers follows the lists and strings of the record's own variables to their new place.
func (w *writerRecord) movePointers(record *ffs.Builder, distance int) {
	move := func(offset int) {
		if pointer := int(ffs.Word(w.body, offset)); pointer != 0 {
			record.SetWord(offset, pointer+distance)
		}
	}
	for i := range w.layout.fields {
		field := &w.layout.fields[i]
		switch {
		case field.array != nil:
			for _, list := range field.array.at[arrayShape:] {
				move(field.offset + list)
			}
		case field.typ == variable.String:
			move(field.offset)
		}
	}
}

// put fills the stand-in's field, which holds zeros.
func (s *standIn) put(record *ffs.Builder) {
	model := s.model.body
	field := s.field
	switch {
	case field.array != nil:
		s.putArray(record)
	case field.typ == variable.String:
		var text []byte
		if field.kind == variable.GlobalValue {
			text, _ = model.Text(ffs.Word(model, field.offset))
		}
		ffs.SetText(record, s.offset, text)
	case field.kind == variable.GlobalValue:
		copy(record.At(s.offset), model[field.offset:][:field.size])
	}
}

// putArray writes an array of no cells. If it comes first, ADIOS2 defines the
// variable by its shape or, for a local array, by what would be its first count.
func (s *standIn) putArray(record *ffs.Builder) {
	at := s.field.array.at
	dims := int(ffs.Word(s.model.body, s.field.offset+at[arrayDims]))
	record.SetWord(s.offset+at[arrayDims], dims)
	if s.field.kind == variable.LocalArray {
		s.copyList(record, at[arrayCounts], 8*dims)
		return
	}
	s.copyList(record, at[arrayShape], 8*dims)
	if s.field.kind == variable.JoinedArray {
		s.putEmptyBlock(record, dims)
	}
}

// putEmptyBlock gives a joined array a block of no rows. Without one, ADIOS2
// would take the mark of the joined axis for the axis's length.
func (s *standIn) putEmptyBlock(record *ffs.Builder, dims int) {
	array := s.field.array
	record.SetWord(s.offset+array.at[arrayBlocks], 1)
	record.SetWord(s.offset+array.at[arrayEntries], dims)
	shape := s.modelList(array.at[arrayShape], 8*dims)
	count := record.SetArray(s.offset+array.at[arrayCounts], 8*dims)
	for axis := range dims {
		if extent := int(ffs.Word(shape, 8*axis)); extent != joinedExtent {
			record.SetWord(count+8*axis, extent)
		}
	}
	record.SetArray(s.offset+array.at[arrayLocations], 8)
	if array.operator {
		record.SetArray(s.offset+array.at[arraySizes], 8)
	}
	if array.statsOf != 0 {
		s.copyList(record, array.statsAt, 2*s.field.size) // a real block's, which leave the array's range as it is
	}
}

// modelList returns the first bytes of the list that a member of the model's struct points to.
func (s *standIn) modelList(member, size int) []byte {
	return s.model.body[ffs.Word(s.model.body, s.field.offset+member):][:size]
}

func (s *standIn) copyList(record *ffs.Builder, member, size int) {
	list := record.SetArray(s.offset+member, size)
	copy(record.At(list), s.modelList(member, size))
}
