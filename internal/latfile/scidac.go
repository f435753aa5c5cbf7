package latfile

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/errs"
)

// The notes of a LIME file. Those of a field have its name and a slash before them.
const (
	fileNote     = "scidac/file-xml"
	lfnNote      = "ildg/lfn"
	otherNote    = "lime/records" // type and text, in turn
	recordNote   = "record-xml"
	datatypeNote = "datatype" // its name, and how many of them a site has
	gridNote     = "grid-format"
)

// limeReader takes in records. What describes a field comes before it, and its checksum after.
type limeReader struct {
	File
	dims      []int
	described map[string]string // by type, since the last payload
	notes     []Notes           // of each field
}

func parseLIME(r io.ReaderAt, size int) (*File, error) {
	records, err := readRecords(r, size)
	l := &limeReader{File: File{Format: SciDAC, Notes: Notes{}}, described: map[string]string{}}
	for i := 0; err == nil && i < len(records); i++ {
		err = l.take(&records[i])
	}
	if err == nil && (len(l.Fields) == 0 || l.described[privateRecord] != "") {
		err = errs.Damaged("the LIME file ends without the payload of a field")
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
			f.Name = map[bool]string{true: "gauge", false: "field"}[f.Kind == Gauge]
		}
		if names[f.Name] {
			return nil, errs.Damaged("two fields have the name %.40q", f.Name)
		}
		names[f.Name] = true
		for name, note := range l.notes[i] {
			l.Notes[f.Name+"/"+name] = note
		}
	}
	return &l.File, nil
}

func (l *limeReader) take(r *record) (err error) {
	switch r.kind {
	case ildgData, scidacData:
		return l.takeField(r)
	case checksum:
		if len(l.Fields) == 0 {
			return errs.Damaged("a checksum comes before any field")
		}
		f, e := &l.Fields[len(l.Fields)-1], elements(r.text)
		for i, name := range []string{"suma", "sumb"} {
			if f.Sums.SciDAC[i], err = parseSum(name, e.First(name)); err != nil {
				return err
			}
		}
		f.Has = SciDACSum
	case privateFile:
		e := elements(r.text)
		if cmp.Or(e.First("volfmt"), "0") != "0" {
			return errs.Unsupported("it is one part of a field that is split over files")
		}
		l.dims, err = parseExtents(privateFile, strings.Fields(e.First("dims"))...)
	case privateRecord, userRecord, ildgFormat, gridFormat:
		l.described[r.kind] = r.text
	case userFile:
		l.Notes[fileNote] = []string{r.text}
	case ildgName:
		l.Notes[lfnNote] = []string{r.text}
	case gridNorm: // which would not hold in another precision
	default:
		l.Notes[otherNote] = append(l.Notes[otherNote], r.kind, r.text)
	}
	return err
}

func (l *limeReader) takeField(r *record) (err error) {
	private, grid, ildg := elements(l.described[privateRecord]), elements(l.described[gridFormat]), elements(l.described[ildgFormat])
	var f Field
	if len(ildg) > 0 { // it is right where the others are not
		l.Format = ILDG
		f, err = ildgField(ildg)
	} else {
		f, err = l.scidacField(private, elements(dimensionsOf(l.described[gridFormat]))["elem"])
	}
	if err != nil {
		return err
	}
	f.Name, f.Offset, f.Swap = html.UnescapeString(private.First("variable")), r.offset, f.Bits/8
	if user := elements(l.described[userRecord]); f.IsGauge() {
		f.Plaquette = cmp.Or(unlessZero(grid.First("plaquette")), unlessZero(user.First("plaq")))
		f.LinkTrace = cmp.Or(unlessZero(grid.First("link_trace")), unlessZero(user.First("linktr")))
	}
	notes := Notes{}
	for name, text := range map[string]string{recordNote: l.described[userRecord], gridNote: l.described[gridFormat]} {
		if text != "" {
			notes[name] = []string{text}
		}
	}
	if f.Kind == "" {
		notes[datatypeNote] = []string{private.First("datatype"), private.First("datacount")}
	}
	l.Fields, l.notes = append(l.Fields, f), append(l.notes, notes)
	clear(l.described)
	return f.Check(r.size)
}

func dimensionsOf(gridFormat string) string {
	_, rest, _ := strings.Cut(gridFormat, "<dimension>")
	dimensions, _, _ := strings.Cut(rest, "</dimension>")
	return dimensions
}

func ildgField(e Notes) (Field, error) {
	n, err := parseExtents(ildgFormat, e.First("lx"), e.First("ly"), e.First("lz"), e.First("lt"), e.First("precision"), cmp.Or(e.First("rows"), "3"))
	if err != nil {
		return Field{}, err
	}
	if what := cmp.Or(e.First("field"), "su3gauge"); !strings.EqualFold(what, "su3gauge") || n[4] != 32 && n[4] != 64 || n[5] != 2 && n[5] != 3 {
		return Field{}, errs.Unsupported("the ILDG field is %.40q of %d bits and %d rows, and paso reads su3gauge", what, n[4], n[5])
	}
	return gaugeField(n[:4], n[4], n[5]), nil
}

// datatypes has how the names of QIO's and Grid's types end, in the order to try them.
var datatypes = [][2]string{
	{"spinmatrix4_colourmatrix3", Propagator}, {"diracpropagator", Propagator}, {"spinvector4_colourvector3", Spinor}, {"diracfermion", Spinor},
	{"colourmatrix3", Link}, {"colormatrix", Link}, {"colourvector3", ColourVector}, {"colorvector", ColourVector}, {"complex", Complex}, {"real", Real},
}

func (l *limeReader) scidacField(e Notes, gridDims []string) (f Field, err error) {
	size, err := parseExtents(privateRecord, e.First("typesize"), cmp.Or(e.First("datacount"), "1"))
	if f.Dims = l.dims; err == nil && len(gridDims) > 0 {
		f.Dims, err = parseExtents(gridFormat, gridDims...)
	}
	if err != nil {
		return f, err
	}
	precision := strings.ToUpper(e.First("precision"))
	f.Bits, f.Integer = map[string]int{"F": 32, "D": 64, "I": 32, "S": 32, "L": 64}[precision], precision != "F" && precision != "D"
	place := cmp.Or(e.First("globaldata"), e.First("recordtype"), "0")
	if f.Bits == 0 || size[0]%(f.Bits/8) != 0 || max(size[0], size[1]) > maxText || place != "0" && place != "1" {
		return f, errs.Unsupported("a field has precision %.40q, %v bytes and record type %.40q", precision, size, place)
	}
	if f.Site = []int{size[0] * size[1] * 8 / f.Bits}; place == "1" {
		f.Dims = nil
		return f, nil
	}
	if len(f.Dims) == 0 {
		return f, errs.Damaged("no record has the lattice's extents")
	}
	for _, known := range datatypes {
		site := SiteShapes[known[1]]
		if f.Integer || !strings.HasSuffix(strings.ToLower(e.First("datatype")), known[0]) {
			continue
		}
		if known[1] == Link && f.Site[0] == 18*len(f.Dims) && len(f.Dims) > 1 {
			known[1], site = Gauge, slices.Concat([]int{len(f.Dims)}, site)
		}
		if product(site) == f.Site[0] {
			f.Kind, f.Site = known[1], site
		}
		break
	}
	return f, nil
}
