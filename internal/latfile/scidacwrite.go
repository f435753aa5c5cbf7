package latfile

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/errs"
)

// document returns XML with an element for each name and value. Like QIO's, it ends in a NUL.
func document(root string, pairs ...string) string {
	var b strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		fmt.Fprintf(&b, "<%s>%s</%[1]s>", pair[0], html.EscapeString(pair[1]))
	}
	name, _, _ := strings.Cut(root, " ")
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?><%s>%s</%s>`+"\x00", root, b.String(), name)
}

// renderLIME writes the records that QIO does. It writes no date, so the same field gives the same bytes.
func (f *File) renderLIME() ([]Chunk, error) {
	var dims []int
	for i := range f.Fields {
		field := &f.Fields[i]
		if dims == nil {
			dims = field.Dims
		}
		switch {
		case f.Format == ILDG && !field.IsGauge():
			return nil, errs.Invalid("an ILDG file holds gauge fields in four dimensions, which %q is not", field.Name)
		case field.Dims != nil && !slices.Equal(field.Dims, dims):
			return nil, errs.Invalid("the fields of a LIME file have one lattice, but %q has %v and another %v", field.Name, field.Dims, dims)
		}
	}
	var w limeWriter
	w.add(privateFile, beginsMessage, document("scidacFile",
		"version", "1.1", "spacetime", strconv.Itoa(len(dims)), "dims", strings.Trim(fmt.Sprint(dims), "[]"), "volfmt", "0"))
	w.add(userFile, endsMessage, f.Notes.First(fileNote)+"\x00")
	for i := range f.Fields {
		f.renderField(&w, &f.Fields[i])
	}
	if lfn := f.Notes.First(lfnNote); lfn != "" && f.Format != ILDG {
		w.add(ildgName, beginsMessage|endsMessage, lfn+"\x00")
	}
	for other := range slices.Chunk(f.Notes[otherNote], 2) {
		w.add(other[0], beginsMessage|endsMessage, other[len(other)-1])
	}
	f.Length = w.at
	return w.chunks, nil
}

var (
	// measured matches what a kept note says about its field, which may have changed since.
	measured      = regexp.MustCompile(`<(plaq|plaquette|linktr|link_trace)>[^<]*`)
	gridPrecision = regexp.MustCompile(`IEEE(32|64)(BIG)?`)
)

// StatesPlaquette reports whether the file will state a field's plaquette.
func (f *File) StatesPlaquette(field *Field) bool {
	notes := f.Notes.First(field.Name+"/"+recordNote) + f.Notes.First(field.Name+"/"+gridNote)
	return field.IsGauge() && (f.Format == NERSC || f.Format == OpenQCD || (f.Format == ILDG || f.Format == SciDAC) && measured.MatchString(notes))
}

func (f *File) note(field *Field, name string) string {
	text := f.Notes.First(field.Name + "/" + name)
	if !field.IsGauge() {
		return text
	}
	return measured.ReplaceAllStringFunc(text, func(element string) string {
		start, value := element[:strings.IndexByte(element, '>')+1], field.LinkTrace
		if strings.HasPrefix(start, "<plaq") {
			value = field.Plaquette
		}
		return fmt.Sprintf("%s%-24s", start, value)
	})
}

func (f *File) renderField(w *limeWriter, field *Field) {
	private, user, payload := f.privateRecord(field), f.note(field, recordNote)+"\x00", scidacData
	// A field that came from Grid keeps the records and the order that Grid's reader needs.
	grid := f.note(field, gridNote)
	if grid != "" && slices.Equal(elements(dimensionsOf(grid))["elem"], strings.Fields(strings.Trim(fmt.Sprint(field.Dims), "[]"))) {
		w.add(gridFormat, beginsMessage, gridPrecision.ReplaceAllString(grid, fmt.Sprintf("IEEE%dBIG", field.Bits)))
		w.add(userRecord, 0, user)
		w.add(privateRecord, 0, private)
		payload = ildgData
	} else {
		w.add(privateRecord, beginsMessage, private)
		w.add(userRecord, 0, user)
	}
	if f.Format == ILDG {
		pairs := []string{"version", "1.0", "field", "su3gauge", "precision", strconv.Itoa(field.Bits)}
		if field.Form().Rows == 2 {
			pairs = append(pairs, "rows", "2")
			pairs[1] = "1.2"
		}
		for i, n := range field.Dims {
			pairs = append(pairs, "l"+"xyzt"[i:i+1], strconv.Itoa(n))
		}
		w.add(ildgFormat, 0, document(`ildgFormat xmlns="http://www.lqcd.org/ildg"`, pairs...))
		w.add(ildgName, 0, f.Notes.First(lfnNote)+"\x00")
		payload = ildgData
	}
	field.Offset = w.reserve(payload, 0, field.Size())
	w.add(checksum, endsMessage, document("scidacChecksum",
		"version", "1.0", "suma", fmt.Sprintf("%08x", field.Sums.SciDAC[0]), "sumb", fmt.Sprintf("%08x", field.Sums.SciDAC[1])))
}

// qioTypes has the names that QIO gives the kinds of site, after their precision. The propagator is in Grid's order.
var qioTypes = map[string]string{
	Gauge: "QDP_%s3_ColorMatrix", Link: "QDP_%s3_ColorMatrix", ColourVector: "QDP_%s3_ColorVector", Complex: "QDP_%s_Complex",
	Spinor: "GRID_%s_SpinVector4_ColourVector3", Propagator: "GRID_%s_SpinMatrix4_ColourMatrix3", Real: "QDP_%s_Real",
}

func (f *File) privateRecord(field *Field) string {
	precision := map[bool]string{false: "FD", true: "IL"}[field.Integer][field.Bits/64:][:1]
	datatype, count := fmt.Sprintf(cmp.Or(qioTypes[field.Kind], "paso_%s_Numbers"), precision), 1
	if kept := f.Notes[field.Name+"/"+datatypeNote]; field.Kind == "" && len(kept) == 2 {
		if n, _ := strconv.Atoi(kept[1]); n > 0 && product(field.Site)%n == 0 {
			datatype, count = kept[0], n
		}
	}
	if field.Kind == Gauge {
		count = field.Site[0]
	}
	global := map[bool]string{true: "1", false: "0"}[field.Dims == nil]
	return document("scidacRecord", "version", "1.1", "date", "", "recordtype", global, "datatype", datatype, "precision", precision,
		"colors", "3", "spins", map[bool]string{true: "4", false: "1"}[field.Kind == Spinor || field.Kind == Propagator],
		"typesize", strconv.Itoa(field.SiteSize()/count), "datacount", strconv.Itoa(count), "variable", field.Name)
}
