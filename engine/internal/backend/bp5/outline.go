package bp5

import (
	"github.com/klauspost/compress/s2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// An outline is what rank 0 sends other readers of a step that has many writers. It has
// all of the step's records, in sections of neighbouring writers that are compressed one by one,
// and says where each section's blocks lie. So a rank opens only the sections that it reads from.
//
// In package wire's encoding:
//
//	the length of mmd.0 | whether paso wrote the step | whether its data has checksums | the salt
//	a count, and so many attribute records
//	a count, and for each section: its first writer | the list of its variable records, compressed
//	for each variable, by name: the name | its footprints, or nothing if it has to be decoded whole
//
// A variable's footprints are its kind and number of axes, and then for each section that has it:
//
//	the section's number | its blocks | for each axis, the least start and the greatest end of those
const (
	// sectionSize is about the bytes of a section's records.
	sectionSize = 32 << 10
	// A step of fewer than minSections is sent as it is.
	minSections = 4
)

// Outline implements disk.Outliner.
func (d *dataset) Outline(loaded disk.Step) []byte {
	s := loaded.(*step)
	if s.entry.Writers() < minSections || len(s.extent) < minSections*sectionSize {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	extent, err := bpformat.DecodeExtent(&d.header, &s.entry, s.extent)
	if err != nil {
		return nil
	}
	records, err := extent.Variables(nil)
	if err != nil {
		return nil
	}
	var w wire.Writer
	w.Int(d.formatsSize)
	w.Bool(s.ByPaso)
	w.Bool(s.Seal.Checksums)
	w.Int(int(s.Seal.Salt))
	encodeAttributeRecords(&w, extent.Attributes())

	sections := cutSections(records)
	w.Int(len(sections))
	variables := footprints{}
	var plain wire.Writer
	var packed []byte
	first := 0
	for number, section := range sections {
		opened, err := d.formats.Records(section, d.header.ColumnMajor())
		if err != nil {
			return nil
		}
		variables.addSection(number, first, opened)
		plain = plain[:0]
		for _, record := range section {
			plain.Bytes(record)
		}
		packed = s2.Encode(packed[:cap(packed)], plain)
		w.Int(first)
		w.Bytes(packed)
		first += len(section)
	}
	for _, name := range s.Names() {
		w.String(name)
		w.Bytes(variables[name].encoded)
	}
	return w
}

// encodeAttributeRecords leaves out the empty ones, which most writers have.
func encodeAttributeRecords(w *wire.Writer, records [][]byte) {
	var filled [][]byte
	for _, record := range records {
		if len(record) > 0 {
			filled = append(filled, record)
		}
	}
	w.Int(len(filled))
	for _, record := range filled {
		w.Bytes(record)
	}
}

// cutSections gives the first writer one of its own, since every rank asks that for the shapes.
func cutSections(records [][]byte) (sections [][][]byte) {
	first := 0
	size := 0
	for i, record := range records {
		size += len(record)
		if size >= sectionSize || i == 0 || i == len(records)-1 {
			sections = append(sections, records[first:i+1])
			first = i + 1
			size = 0
		}
	}
	return sections
}

// decodeSection decodes a section's blocks of a variable, with the boxes that they have in the whole step.
func decodeSection(records *bpformat.Records, firstWriter int, name string, into *model.Variable) error {
	_, err := (&bpstep.Step{Records: records}).Decode(name, into)
	for i := 0; into.Kind == variable.LocalValue && i < into.Len(); i++ {
		into.Boxes.At(i).Start[0] += firstWriter
	}
	return err
}

// footprints has those of each variable.
type footprints map[string]*footprintList

type footprintList struct {
	element
	// encoded is nil once a section has failed to decode, or differs from the first.
	encoded wire.Writer
}

// element is what all the writers of a variable must agree on.
type element struct {
	typ    variable.Type
	kind   variable.Kind
	layout *variable.Layout
	axes   int
}

func (f footprints) addSection(number, firstWriter int, records *bpformat.Records) {
	v := sectionVariables.Get().(*model.Variable)
	defer sectionVariables.Put(v)
	for _, name := range records.Names() {
		err := decodeSection(records, firstWriter, name, v)
		e := element{typ: v.Type, kind: v.Kind, layout: v.Layout, axes: len(v.Shape)}
		if v.Len() > 0 {
			e.axes = len(v.Boxes.At(0).Count)
		}
		list := f[name]
		if list == nil {
			list = &footprintList{element: e}
			list.encoded.Int(int(e.kind))
			list.encoded.Int(e.axes)
			f[name] = list
		}
		// Where a joined array's blocks lie depends on all those before them.
		if err != nil || e != list.element || e.kind == variable.JoinedArray {
			list.encoded = nil
		}
		if list.encoded != nil {
			list.add(number, &v.Boxes)
		}
	}
}

func (l *footprintList) add(section int, boxes *selection.Boxes) {
	l.encoded.Int(section)
	l.encoded.Int(boxes.Len())
	for axis := range l.axes {
		start := 0
		end := 0
		for i := range boxes.Len() {
			box := boxes.At(i)
			if i == 0 || box.Start[axis] < start {
				start = box.Start[axis]
			}
			end = max(end, box.Start[axis]+box.Count[axis])
		}
		l.encoded.Int(start)
		l.encoded.Int(end)
	}
}
