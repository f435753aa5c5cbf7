package qcdfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/paso/paso/internal/base/errs"
)

// renderLIME writes the records that QIO does. It takes no date from the clock, so the same field gives the same bytes.
func (f *File) renderLIME() ([]Chunk, error) {
	dims, err := f.limeLattice()
	if err != nil {
		return nil, err
	}
	var w limeWriter
	w.add(privateFile, beginsMessage, document("scidacFile",
		"version", "1.1", "spacetime", strconv.Itoa(len(dims)), "dims", strings.Trim(fmt.Sprint(dims), "[]")+" ", "volfmt", "0"))
	w.add(userFile, endsMessage, userText(f.Notes.First(fileNote), &f.Fields[0]))
	for i := range f.Fields {
		payload := f.describeField(&w, i)
		if i == len(f.Fields)-1 {
			if err := f.renderOthers(&w); err != nil {
				return nil, err
			}
		}
		renderPayload(&w, payload, &f.Fields[i])
	}
	if w.texts > maxText || w.records > maxRecords {
		return nil, errs.Invalid("the file would have %d records and %d bytes outside its fields; the limits are %d and %d", w.records, w.texts, maxRecords, maxText)
	}
	f.Length = w.at
	return w.chunks, nil
}

// limeLattice checks the fields, and returns the extents that they share.
func (f *File) limeLattice() (dims []int, _ error) {
	for i := range f.Fields {
		field := &f.Fields[i]
		if dims == nil && !field.isSerialState() {
			dims = field.Dims
		}
		texts := strings.Join(slices.Concat(f.Notes[field.Name+"/"+datatypeNote], f.Notes[field.Name+"/"+dateNote]), "")
		switch {
		case f.Format == ILDG && !field.IsGauge():
			return nil, errs.Invalid("an ILDG file holds gauge fields in four dimensions, which %q is not", field.Name)
		case field.Dims != nil && !field.isSerialState() && !slices.Equal(field.Dims, dims):
			return nil, errs.Invalid("the fields of a LIME file have one lattice, but %q has %v and another %v", field.Name, field.Dims, dims)
		case strings.ContainsFunc(field.Name+texts, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }):
			return nil, errs.Invalid("the name, datatype or date of %q has a control character, which XML cannot hold", field.Name)
		}
	}
	if dims == nil { // QIO wants a lattice even for global arrays alone
		return []int{1}, nil
	}
	return dims, nil
}

// isSerialState tells the one generator that is beside the lattice, which LIME holds as a global array.
func (f *Field) isSerialState() bool {
	return f.Integer && f.Kind != "" && slices.Equal(f.Dims, []int{1})
}

// renderOthers adds the records that belong to no field. They go right before the last payload,
// where QIO passes over them: between or after fields it would take them for the start of one.
func (f *File) renderOthers(w *limeWriter) error {
	for i, lfn := range f.Notes[lfnNote] {
		if lfn != "" && (f.Format != ILDG || i >= len(f.Fields)) {
			w.add(ildgName, 0, lfn+"\x00")
		}
	}
	if lines := slices.Concat(f.Notes[nerscNote], attributeLines(f.Attributes)); len(lines) > 0 {
		if _, err := keptLines(lines); err != nil {
			return err
		}
		w.add(nerscRecord, 0, strings.Join(lines, "\n")+"\x00")
	}
	for other := range slices.Chunk(f.Notes[otherNote], 2) {
		if kind := other[0]; len(other) < 2 || knownType(kind) != "" || len(kind) > 127 || strings.ContainsRune(kind, 0) {
			return errs.Invalid("attribute %s has pairs of a type of the user's own and a text, and %.40q does not start one", otherNote, kind)
		}
		w.add(other[0], 0, other[1])
	}
	return nil
}

// StatesPlaquette reports whether the file will state a field's plaquette.
func (f *File) StatesPlaquette(field *Field) bool {
	if f.Format != ILDG && f.Format != SciDAC {
		return field.IsGauge() && (f.Format == NERSC || f.Format == OpenQCD)
	}
	return field.IsGauge() && (f.hasGridOrder() || f.note(field, gridNote) != "" || isUSQCDInfo(f.note(field, recordNote)+f.Notes.First(fileNote)))
}

func (f *File) note(field *Field, name string) string { return f.Notes.First(field.Name + "/" + name) }

// paddedMean pads a plaquette or link trace, so that no record moves when it is known.
func paddedMean(text string) string { return fmt.Sprintf("%-24s", cmp.Or(text, "0")) }

// userText returns a user's record, with what it says of the field brought up to date.
func userText(text string, field *Field) string {
	switch {
	case text == "": // readers that parse it as XML stop at an empty one
		return document("info")
	case field.IsGauge() && isUSQCDInfo(text):
		text = withElements(text, map[string]string{"plaq": paddedMean(field.Plaquette), "linktr": paddedMean(field.LinkTrace)})
	}
	return text + "\x00"
}

// gridText returns a kept grid-format record brought up to date, or "" if it is of a lattice with other axes.
func gridText(text string, field *Field) string {
	if len(field.Dims) == 0 || len(gridExtents(text)) != len(field.Dims) {
		return ""
	}
	extents := "<dimension>\n"
	for _, n := range field.Dims {
		extents += fmt.Sprintf("    <elem>%d</elem>\n", n)
	}
	// To Grid, zero means "not given".
	values := map[string]string{
		"floating_point": fmt.Sprintf("IEEE%dBIG", field.Bits), "checksum": "0", "scidac_checksuma": "0", "scidac_checksumb": "0",
		"plaquette": "0", "link_trace": "0",
	}
	if field.IsGauge() {
		values["plaquette"] = paddedMean(field.Plaquette)
		values["link_trace"] = paddedMean(field.LinkTrace)
	}
	return withElements(dimensions.ReplaceAllLiteralString(text, extents+"  </dimension>"), values)
}

// blankGridText returns a grid-format record that has all of Grid's elements, for gridText to fill in.
func blankGridText(dimensions int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "<?xml version=\"1.0\"?>\n<FieldMetaData>\n  <nd>%d</nd>\n", dimensions)
	fmt.Fprintf(&b, "  <dimension>%s</dimension>\n", strings.Repeat("<elem>0</elem>", dimensions))
	fmt.Fprintf(&b, "  <boundary>%s</boundary>\n", strings.Repeat("<elem>PERIODIC</elem>", dimensions))
	for _, number := range []string{"data_start", "link_trace", "plaquette", "checksum", "scidac_checksuma", "scidac_checksumb", "sequence_number"} {
		fmt.Fprintf(&b, "  <%s>0</%[1]s>\n", number)
	}
	for _, text := range []string{
		"hdr_version", "storage_format", "data_type", "ensemble_id", "ensemble_label", "ildg_lfn",
		"creator", "creator_hardware", "creation_date", "archive_date", "floating_point",
	} {
		fmt.Fprintf(&b, "  <%s></%[1]s>\n", text)
	}
	return b.String() + "</FieldMetaData>\n"
}

// describeField adds the records that come before a payload, and returns the type of the payload's own.
func (f *File) describeField(w *limeWriter, i int) (payload string) {
	field := &f.Fields[i]
	user := userText(f.note(field, recordNote), field)
	grid := gridText(f.note(field, gridNote), field)
	if f.hasGridOrder() && field.Dims != nil { // Grid's ILDG reader takes any order
		w.add(gridFormat, beginsMessage, cmp.Or(grid, gridText(blankGridText(len(field.Dims)), field)))
		w.add(userRecord, 0, user)
		w.add(privateRecord, 0, f.privateRecord(field, "1"))
		return ildgData
	}
	w.add(privateRecord, beginsMessage, f.privateRecord(field, ""))
	w.add(userRecord, 0, user)
	payload = scidacData
	if f.Format == ILDG {
		lfn := ""
		if names := f.Notes[lfnNote]; i < len(names) {
			lfn = names[i]
		}
		w.add(ildgFormat, 0, ildgText(field))
		w.add(ildgName, 0, lfn+"\x00")
		payload = ildgData
	}
	if grid != "" {
		w.add(gridFormat, 0, grid)
	}
	return payload
}

func (f *File) hasGridOrder() bool { return f.GridOrder && f.Format == SciDAC }

func renderPayload(w *limeWriter, kind string, field *Field) {
	field.Offset = w.reserve(kind, 0, field.Size())
	w.add(checksum, endsMessage, document("scidacChecksum",
		"version", "1.0", "suma", fmt.Sprintf("%08x", field.Sums.SciDAC[0]), "sumb", fmt.Sprintf("%08x", field.Sums.SciDAC[1])))
}

// privateRecord gives a site without colours or spins the number none of them: Grid writes 1, and QIO no element.
func (f *File) privateRecord(field *Field, none string) string {
	t := typeOf(field, f.Notes[field.Name+"/"+datatypeNote])
	global := "0"
	if field.Dims == nil || field.isSerialState() {
		global = "1"
	}
	pairs := []string{"version", "1.1", "date", f.note(field, dateNote), "recordtype", global, "datatype", t.name, "precision", precisionOf(field)}
	if colors := cmp.Or(t.colors, none); colors != "" {
		pairs = append(pairs, "colors", colors)
	}
	if spins := cmp.Or(t.spins, none); spins != "" {
		pairs = append(pairs, "spins", spins)
	}
	count, _ := strconv.Atoi(t.count) // which typeOf has checked
	return document("scidacRecord", append(pairs, "typesize", strconv.Itoa(field.SiteSize()/count), "datacount", t.count, "variable", field.Name)...)
}
