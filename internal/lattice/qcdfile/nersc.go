package qcdfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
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
	"SITMO": {Kind: Sitmo, Bits: 64}, "RANLUX48": {Kind: Ranlux48, Bits: 64}, "MT19937": {Kind: MT19937, Bits: 32},
}

var derivedKeys = []string{
	"DATATYPE", "DIMENSION_1", "DIMENSION_2", "DIMENSION_3", "DIMENSION_4", "FLOATING_POINT",
	"CHECKSUM", "PLAQUETTE", "LINK_TRACE", "SCIDAC_CHECKSUMA", "SCIDAC_CHECKSUMB",
}

func isNERSC(start []byte) bool {
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	return bytes.EqualFold(start[:min(len(start), 12)], []byte("BEGIN_HEADER"))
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

func parseNERSC(start []byte, size int) (*File, error) {
	f, keys, offset := &File{Format: NERSC, Notes: Notes{}}, Notes{}, 0
	var reader keyReader
	for line := range bytes.Lines(start) {
		offset += len(line)
		switch key, value := reader.split(string(line)); {
		case key == "END_HEADER":
			f.takeAttributes()
			return f, cmp.Or(keys.unambiguous("the header", derivedKeys...), f.takeNERSC(keys, offset, size-offset))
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
	switch {
	case isGenerator: // Grid's new layout swaps each 32-bit half, and its old one nothing
		field.Name, field.Dims, field.Site, field.Integer = "rng", dims, SiteShapes[field.Kind], true
		field.Swap, field.Ambiguous, field.SumsWithNext = 4, true, true
		size -= field.SiteSize()
	case datatype == "4D_SU3_GAUGE" || datatype == "4D_SU3_GAUGE_3X3":
		if field, err = nerscGauge(dims, datatype, keys); err != nil {
			return err
		}
	case datatype == "":
		return errs.Damaged("the header has no DATATYPE")
	default:
		return errs.Unsupported("DATATYPE %.40q is not a gauge field or a random generator that paso knows", datatype)
	}
	if field.Offset = offset; keys.First("CHECKSUM") != "" {
		field.Has = NERSCSum
		field.Sums.NERSC, err = parseSum("CHECKSUM", keys.First("CHECKSUM"))
	}
	if err = cmp.Or(err, field.Check(max(size, 0))); err != nil {
		return err
	}
	if f.Fields = append(f.Fields, field); isGenerator {
		field.Name, field.Offset, field.Dims, field.Has, field.SumsWithNext = "rng.serial", offset+field.Size(), []int{1}, 0, false
		f.Fields = append(f.Fields, field)
	}
	return nil
}

func nerscGauge(dims []int, datatype string, keys Notes) (Field, error) {
	field, rows := Field{}, 3
	if datatype == "4D_SU3_GAUGE" {
		rows = 2
	}
	point := cmp.Or(strings.ToUpper(keys.First("FLOATING_POINT")), "IEEE32BIG")
	for _, bits := range []int{32, 64} {
		if order, ok := strings.CutPrefix(point, fmt.Sprint("IEEE", bits)); ok && (order == "" || order == "BIG" || order == "LITTLE") {
			// With no suffix it is big-endian to some codes, and little-endian to Grid.
			if field = gaugeField(dims, bits, rows); order != "LITTLE" {
				field.Swap, field.Ambiguous = bits/8, order == ""
			}
			field.Plaquette, field.LinkTrace = keys.First("PLAQUETTE"), keys.First("LINK_TRACE")
			return field, nil
		}
	}
	return field, errs.Unsupported("FLOATING_POINT %.40q is not IEEE32 or IEEE64, BIG or LITTLE", point)
}

func (f *File) renderNERSC() ([]byte, error) {
	field := &f.Fields[0]
	datatype, point := "", fmt.Sprint("UINT", field.Bits)
	for name, generator := range generators {
		if len(f.Fields) == 2 && field.Kind == generator.Kind && len(field.Dims) == 4 && f.Fields[1].Kind == field.Kind && f.Fields[1].Sites() == 1 {
			datatype, field.SumsWithNext = name, true
		}
	}
	if len(f.Fields) == 1 && field.IsGauge() {
		datatype = map[int]string{2: "4D_SU3_GAUGE", 3: "4D_SU3_GAUGE_3x3"}[field.Form().Rows]
		point = fmt.Sprint("IEEE", field.Bits, map[bool]string{true: "BIG", false: "LITTLE"}[field.Swap != 0])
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
	if b = append(b, "END_HEADER\n"...); len(b) > maxNERSCHeader {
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
			line, hasNumber = key+" = "+cmp.Or(value, "1"), true
		}
		b, hasVersion = append(append(b, line...), '\n'), hasVersion || key == "HDR_VERSION"
	}
	if !hasVersion {
		b = append(b, "HDR_VERSION = 1.0\n"...)
	}
	if !hasNumber {
		b = append(b, "SEQUENCE_NUMBER = 1\n"...)
	}
	return b, nil
}
