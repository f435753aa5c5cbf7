package qcdfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// A NERSC file is lines of KEY = value from BEGIN_HEADER to END_HEADER, and the
// payload right after that line's end. Grid also keeps random generators so: one
// state for each site, and then its serial generator's.
const (
	maxNERSCHeader = 256 << 10
	// nerscNote has the header's lines, but for those that describe the payload.
	nerscNote = "nersc/header"
)

var generators = map[string]Field{
	"SITMO": generatorField(Sitmo, 64), "RANLUX48": generatorField(Ranlux48, 64), "MT19937": generatorField(MT19937, 32),
}

// generatorField is ambiguous, since Grid's new layout swaps each 32-bit half, and its old one nothing.
func generatorField(kind string, bits int) Field {
	return Field{Name: "rng", Kind: kind, Site: SiteShapes(0)[kind], Bits: bits, Integer: true, Swap: 4, Ambiguous: true, SumsWithNext: true}
}

var derivedKeys = []string{
	"DATATYPE", "DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4", "FLOATING_POINT",
	"CHECKSUM", "PLAQUETTE", "LINK_TRACE", "SCIDAC_CHECKSUMA", "SCIDAC_CHECKSUMB",
}

func isNERSC(start []byte) bool {
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	return bytes.EqualFold(start[:min(len(start), 12)], []byte("BEGIN_HEADER"))
}

// mayBeLongNERSC reports whether the start of a file may be that of a NERSC header which goes on behind it.
func mayBeLongNERSC(start []byte) bool {
	return isNERSC(start) && !bytes.Contains(start, []byte("\nEND_HEADER\n"))
}

// blanks are what editors and C programs leave around keys and values.
const blanks = "\ufeff\x00 \t\r\n"

func splitLine(line string) (key, value string) {
	key, value, _ = strings.Cut(line, "=")
	return strings.Trim(key, blanks), strings.Trim(value, blanks)
}

// keyReader gives the keys of a header's lines in upper case, but for the free
// text between two MILC_INFO lines, whose "checksum" is not the file's CHECKSUM.
type keyReader struct{ inFreeText bool }

func (r *keyReader) split(line string) (key, value string) {
	key, value = splitLine(line)
	upper := strings.ToUpper(key)
	if upper == "MILC_INFO" {
		r.inFreeText = strings.Contains(strings.ToUpper(value), "BEGIN")
	}
	if r.inFreeText && upper != "END_HEADER" {
		return key, value
	}
	return upper, value
}

func parseNERSC(r io.ReaderAt, start []byte, size int) (*File, error) {
	f := &File{Format: NERSC, Notes: Notes{}}
	keys := Notes{}
	offset := 0
	var reader keyReader
	for line := range bytes.Lines(start) {
		offset += len(line)
		key, value := reader.split(string(line))
		switch {
		case key == "END_HEADER":
			f.takeAttributes()
			err := cmp.Or(keys.unambiguous("the header", derivedKeys...), f.takeNERSC(keys, offset, size-offset))
			if err == nil && f.Fields[0].HasLinks() && f.Fields[0].Ambiguous {
				err = f.Fields[0].settleByteOrder(r)
			}
			return f, err
		case slices.Contains(derivedKeys, key):
			keys[key] = append(keys[key], value)
		case key+value != "" && key != "BEGIN_HEADER":
			f.Notes[nerscNote] = append(f.Notes[nerscNote], strings.TrimRight(string(line), "\x00\r\n"))
		}
	}
	return nil, errs.Damaged("there is no END_HEADER in the first %d bytes", len(start))
}

func (f *File) takeNERSC(keys Notes, offset, size int) error {
	dims, err := keys.numbers("the header", "DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4")
	if err != nil {
		return err
	}
	datatype := strings.ToUpper(keys.First("DATATYPE"))
	field, isGenerator := generators[datatype]
	form, isGauge := nerscForm(datatype)
	switch {
	case isGenerator:
		field.Dims = dims
		size -= field.SiteSize()
	case isGauge:
		if field, err = nerscGauge(dims, form, keys); err != nil {
			return err
		}
	case datatype == "":
		return errs.Damaged("the header has no DATATYPE")
	default:
		return errs.Unsupported("DATATYPE %.40q is not a gauge field or a random generator that paso knows", datatype)
	}
	field.Offset = offset
	if keys.First("CHECKSUM") != "" {
		field.Has = NERSCSum
		field.Sums.NERSC, err = parseSum("CHECKSUM", keys.First("CHECKSUM"))
	}
	if err = cmp.Or(err, field.checkSize(max(size, 0))); err != nil {
		return err
	}
	f.Fields = append(f.Fields, field)
	if isGenerator {
		serial := field
		serial.Name = "rng.serial"
		serial.Offset += field.Size()
		serial.Dims = []int{1}
		serial.Has = 0
		serial.SumsWithNext = false
		f.Fields = append(f.Fields, serial)
	}
	return nil
}

// nerscDatatype returns the DATATYPE of a gauge field.
func nerscDatatype(form sun.Form) string {
	if form.Rows < form.Colours {
		return fmt.Sprintf("4D_SU%d_GAUGE", form.Colours)
	}
	return fmt.Sprintf("4D_SU%d_GAUGE_%[1]dx%[1]d", form.Colours)
}

// nerscForm undoes that, for a DATATYPE in upper case. The form has no precision yet.
func nerscForm(datatype string) (form sun.Form, isGauge bool) {
	if _, err := fmt.Sscanf(datatype, "4D_SU%d", &form.Colours); err != nil {
		return form, false
	}
	for _, form.Rows = range []int{form.Colours, form.Colours - 1} {
		if strings.EqualFold(datatype, nerscDatatype(form)) {
			return form, true
		}
	}
	return form, false
}

// nerscPrecision returns the FLOATING_POINT of a gauge field. Grid knows little-endian float32 only by the bare name.
func nerscPrecision(f *Field) string {
	if f.Bits == 32 && f.Swap == 0 {
		return "IEEE32"
	}
	return fmt.Sprint("IEEE", f.Bits, strings.ToUpper(f.ByteOrderName()))
}

func nerscGauge(dims []int, form sun.Form, keys Notes) (Field, error) {
	point := cmp.Or(strings.ToUpper(keys.First("FLOATING_POINT")), "IEEE32BIG")
	for _, bits := range []int{32, 64} {
		order, ok := strings.CutPrefix(point, fmt.Sprint("IEEE", bits))
		if !ok || order != "" && order != "BIG" && order != "LITTLE" {
			continue
		}
		form.Bits = bits
		field := gaugeField(dims, form)
		if order != "LITTLE" {
			field.Swap = bits / 8
		}
		field.Ambiguous = order == "" // which is big-endian to some codes, and little-endian to Grid
		field.Plaquette = keys.First("PLAQUETTE")
		field.LinkTrace = keys.First("LINK_TRACE")
		return field, nil
	}
	return Field{}, errs.Unsupported("FLOATING_POINT %.40q is not IEEE32 or IEEE64, BIG or LITTLE", point)
}

func (f *File) renderNERSC() ([]byte, error) {
	field := &f.Fields[0]
	datatype := ""
	point := fmt.Sprint("UINT", field.Bits)
	for name, generator := range generators {
		if len(f.Fields) == 2 && field.Kind == generator.Kind && len(field.Dims) == 4 && f.Fields[1].Kind == field.Kind && f.Fields[1].Sites() == 1 {
			datatype = name
			field.SumsWithNext = true
		}
	}
	if len(f.Fields) == 1 && field.IsGauge() {
		datatype = nerscDatatype(field.Form())
		point = nerscPrecision(field)
	}
	if datatype == "" {
		return nil, errs.Invalid("a NERSC file holds one gauge field, or one of Grid's generators and its serial state, in four dimensions")
	}
	b := fmt.Appendf(nil, "BEGIN_HEADER\nDATATYPE = %s\n", datatype)
	for i, n := range field.Dims {
		b = fmt.Appendf(b, "DIMENSION_%d = %d\n", i+1, n)
	}
	b = fmt.Appendf(b, "FLOATING_POINT = %s\nCHECKSUM = %08x\nPLAQUETTE = %-24s\nLINK_TRACE = %-24s\n",
		point, field.Sums.NERSC, cmp.Or(field.Plaquette, "0"), cmp.Or(field.LinkTrace, "0"))
	lines, err := keptLines(f.Notes[nerscNote])
	if err != nil {
		return nil, err
	}
	b = append(b, lines...)
	for _, line := range attributeLines(f.Attributes) {
		b = fmt.Appendln(b, line)
	}
	b = append(b, "END_HEADER\n"...)
	if len(b) > maxNERSCHeader {
		return nil, errs.Invalid("the header has %d bytes; the limit is %d", len(b), maxNERSCHeader)
	}
	return b, nil
}

// keptLines returns the rest of a header, given the lines that a note has for it.
func keptLines(lines []string) (b []byte, _ error) {
	var reader keyReader
	var hasVersion, hasNumber bool
	for _, line := range lines {
		key, value := reader.split(line)
		// Grid drops a line's blanks, and then stops at END_HEADER anywhere in it.
		ends := key == "END_HEADER" || strings.Contains(strings.Join(strings.Fields(line), ""), "END_HEADER")
		if ends || strings.ContainsAny(line, "\x00\r\n") || key == "BEGIN_HEADER" || slices.Contains(derivedKeys, key) {
			return nil, errs.Invalid("attribute %s cannot have the line %.40q", nerscNote, line)
		}
		if key == "SEQUENCE_NUMBER" { // which Grid's reader needs, in upper case and with a value
			line = key + " = " + cmp.Or(value, "1")
			hasNumber = true
		}
		b = fmt.Appendln(b, line)
		hasVersion = hasVersion || key == "HDR_VERSION"
	}
	if !hasVersion {
		b = append(b, "HDR_VERSION = 1.0\n"...)
	}
	if !hasNumber {
		b = append(b, "SEQUENCE_NUMBER = 1\n"...)
	}
	return b, nil
}
