package qcdfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// The notes of a LIME file. Those of a field have its name and a slash before them.
const (
	fileNote     = "scidac/file-xml"
	lfnNote      = "ildg/lfn"
	otherNote    = "lime/records" // type and text, in turn
	recordNote   = "record-xml"
	datatypeNote = "datatype" // a siteType, if it is not the usual one
	dateNote     = "date"
	gridNote     = "grid-format"
)

// limeReader takes in records. What describes a field comes before it, and its checksum after.
type limeReader struct {
	File
	file            io.ReaderAt
	layout          *Layout // nil if the user gave none
	dims            []int
	described       map[string]string // by type, since the last payload
	expectsChecksum bool              // whether the last field has a private record, which a checksum goes with
	notes           []Notes           // of each field
}

func parseLIME(r io.ReaderAt, size int, layout *Layout) (*File, error) {
	records, err := readRecords(r, size)
	l := &limeReader{File: File{Format: SciDAC, Notes: Notes{}}, file: r, layout: layout, described: map[string]string{}}
	for i := 0; err == nil && i < len(records); i++ {
		err = l.take(&records[i])
	}
	if err == nil {
		err = l.checkEnd(&records[len(records)-1])
	}
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for i := range l.Fields {
		f := &l.Fields[i]
		switch {
		case f.Name != "" && !names[f.Name]:
		case len(l.Fields) > 1:
			f.Name = fmt.Sprintf("field%0*d", len(strconv.Itoa(len(l.Fields)-1)), i)
		default:
			f.Name = f.usualName()
		}
		if names[f.Name] {
			return nil, errs.Damaged("two fields have the name %.40q", f.Name)
		}
		names[f.Name] = true
		for name, note := range l.notes[i] {
			l.Notes[f.Name+"/"+name] = note
		}
	}
	l.takeAttributes()
	return &l.File, nil
}

// checkEnd finds a file that was cut between two records.
func (l *limeReader) checkEnd(last *record) error {
	switch {
	case len(l.Fields) == 0 || len(l.described) > 0:
		return errs.Damaged("the LIME file ends after record %.40q, without the payload of a field", last.kind)
	case l.expectsChecksum && !last.endsMessage && l.Fields[len(l.Fields)-1].Has == 0:
		return errs.Damaged("the LIME file ends within a message, after record %.40q and before the checksum", last.kind)
	}
	return nil
}

func (l *limeReader) takeChecksum(e Notes) (err error) {
	if len(l.Fields) == 0 {
		return errs.Damaged("a checksum comes before any field")
	}
	f := &l.Fields[len(l.Fields)-1]
	var sums [2]uint32
	for i, name := range []string{"suma", "sumb"} {
		if sums[i], err = parseSum(name, e.First(name)); err != nil {
			return err
		}
	}
	if f.Has != 0 && sums != f.Sums.SciDAC {
		return errs.Damaged("a field has the checksum as both %08x and %08x", f.Sums.SciDAC, sums)
	}
	f.Has = SciDACSum
	f.Sums.SciDAC = sums
	return e.unambiguous(checksum, "suma", "sumb")
}

func (l *limeReader) take(r *record) (err error) {
	switch r.kind {
	case ildgData, scidacData:
		return l.takeField(r)
	case checksum:
		return l.takeChecksum(elements(r.text))
	case privateFile:
		e := elements(r.text)
		// Version 1.0 has the number of files instead of their format.
		if cmp.Or(e.First("volfmt"), "0") != "0" || e.First("version") == "1.0" && cmp.Or(e.First("multifile"), "1") != "1" {
			return errs.Unsupported("it is one part of a field that is split over files")
		}
		l.dims, err = parseExtents("dims in "+privateFile, strings.Fields(e.First("dims"))...)
		err = cmp.Or(e.unambiguous(privateFile, "dims", "volfmt"), err)
	case privateRecord, userRecord, ildgFormat, gridFormat:
		if old, twice := l.described[r.kind]; twice && old != r.text {
			return errs.Damaged("a field has two %s records that differ, the second at byte %d", r.kind, r.offset)
		}
		l.described[r.kind] = r.text
	case nerscRecord:
		l.Notes[nerscNote] = strings.Split(r.text, "\n")
	case userFile:
		l.Notes[fileNote] = []string{r.text}
	case ildgName:
		l.Notes[lfnNote] = append(l.Notes[lfnNote], r.text)
	case gridNorm: // which would not hold in another precision
	default:
		l.Notes[otherNote] = append(l.Notes[otherNote], r.kind, r.text)
	}
	return err
}

func (l *limeReader) takeField(r *record) (err error) {
	private, ildg := elements(l.described[privateRecord]), elements(l.described[ildgFormat])
	var f Field
	switch {
	case len(ildg) > 0: // it is right where the private record is not
		l.Format = ILDG
		f, err = ildgField(ildg, private, r.size)
	case len(private) > 0:
		f, err = l.scidacField(private, gridExtents(l.described[gridFormat]))
	default:
		f, err = l.undescribedField(r)
	}
	if err = cmp.Or(err, f.checkSize(r.size)); err != nil {
		return err
	}
	// Extents in another order pass the size and the checksum, and give another field.
	if len(ildg) > 0 && len(l.dims) == 4 && !slices.Equal(l.dims, f.Dims) {
		return errs.Damaged("%s has the extents %v, and %s has %v", ildgFormat, f.Dims, privateFile, l.dims)
	}
	f.Name = private.First("variable")
	f.Offset = r.offset
	f.Swap = f.Bits / 8
	if f.Kind == "" && private.First("datatype") != typeOf(&f, nil).name { // which says that they are plain numbers
		if err := f.recogniseGauge(l.file); err != nil {
			return err
		}
	}
	if f.IsGauge() {
		l.takeMeans(&f)
	}
	l.Fields = append(l.Fields, f)
	l.notes = append(l.notes, l.notesOf(&f, private))
	l.expectsChecksum = len(private) > 0
	clear(l.described)
	return nil
}

// undescribedField returns what the user says of a payload that has no record to describe it.
func (l *limeReader) undescribedField(r *record) (Field, error) {
	switch {
	case l.layout == nil && l.dims != nil: // a file that starts as SciDAC's describes all its fields
		return Field{}, errs.Damaged("no %s or %s record describes the payload at byte %d", ildgFormat, privateRecord, r.offset)
	case l.layout == nil:
		return Field{}, errs.Unsupported("no record describes the payload of %d bytes in this LIME file; %s", r.size, giveLayout)
	}
	layout := *l.layout
	layout.Order = binary.BigEndian
	f, err := layout.describe(l.file, r.offset, r.size)
	if f.IsGauge() && r.kind == ildgData {
		l.Format = ILDG
	}
	return f, err
}

func (l *limeReader) takeMeans(f *Field) {
	grid := elements(l.described[gridFormat])
	var user Notes
	if isUSQCDInfo(l.described[userRecord]) {
		user = elements(l.described[userRecord])
	}
	f.Plaquette = cmp.Or(unlessZero(grid.First("plaquette")), unlessZero(user.First("plaq")))
	f.LinkTrace = cmp.Or(unlessZero(grid.First("link_trace")), unlessZero(user.First("linktr")))
}

func (l *limeReader) notesOf(f *Field, private Notes) Notes {
	notes := Notes{}
	for name, text := range map[string]string{recordNote: l.described[userRecord], gridNote: l.described[gridFormat], dateNote: private.First("date")} {
		if text != "" {
			notes[name] = []string{text}
		}
	}
	stated := []string{private.First("datatype"), private.First("datacount"), private.First("colors"), private.First("spins")}
	if t := typeOf(f, stated); t != typeOf(f, nil) {
		notes[datatypeNote] = []string{t.name, t.count, t.colors, t.spins}
	}
	return notes
}

func (l *limeReader) scidacField(e Notes, gridDims []string) (f Field, err error) {
	if e.First("datacount") == "" {
		e["datacount"] = []string{"1"}
	}
	size, err := e.numbers(privateRecord, "typesize", "datacount")
	f.Dims = l.dims
	if err == nil && len(gridDims) > 0 {
		f.Dims, err = parseExtents(gridFormat, gridDims...)
	}
	if err = cmp.Or(err, e.unambiguous(privateRecord, "typesize", "datacount", "precision", "datatype", "globaldata", "recordtype")); err != nil {
		return f, err
	}
	if slices.Min(size) < 1 {
		return f, errs.Damaged("a field has typesize %d and datacount %d, which must be positive", size[0], size[1])
	}
	precision := strings.ToUpper(e.First("precision"))
	f.Bits = map[string]int{"F": 32, "D": 64, "I": 32, "S": 32, "L": 64}[precision]
	f.Integer = precision != "F" && precision != "D"
	place := cmp.Or(e.First("globaldata"), e.First("recordtype"), "0")
	if f.Bits == 0 || size[0]%(f.Bits/8) != 0 || slices.Max(size) > maxText || place != "0" && place != "1" {
		return f, errs.Unsupported("a field has precision %.40q, typesize %d, datacount %d and record type %.40q", precision, size[0], size[1], place)
	}
	stated := siteType{name: e.First("datatype"), count: e.First("datacount"), colors: e.First("colors")}
	numbers := size[0] * size[1] * 8 / f.Bits
	switch {
	case place == "1":
		f.Dims = []int{1}
		f.Kind, f.Site = kindOf(&f, stated, numbers)
		if !f.isSerialState() {
			f = Field{Site: []int{numbers}, Bits: f.Bits, Integer: f.Integer}
		}
	case len(f.Dims) == 0:
		return f, errs.Damaged("no record has the lattice's extents")
	default:
		f.Kind, f.Site = kindOf(&f, stated, numbers)
	}
	return f, nil
}
