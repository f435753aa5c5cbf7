package lattice

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/variable"
)

// These follow a gauge field's name in those of the attributes that Open computes.
const (
	plaquetteAttribute = "/plaquette"
	linkTraceAttribute = "/link_trace"
)

// orderNote names the attribute that has the byte order of a format which has a choice.
func orderNote(format qcdfile.Format) string { return strings.ToLower(string(format)) + "/byte_order" }

// attributeOf returns the attribute that a note is.
func attributeOf(name string, texts ...string) variable.Attribute {
	// A string cannot hold a NUL, which only a record that is not text would have.
	if !hasNUL(texts) {
		return variable.Attribute{Name: name, Type: variable.String, IsArray: len(texts) > 1, Strings: texts}
	}
	return variable.Attribute{Name: name, Type: variable.Uint8, IsArray: true, Data: packTexts(texts)}
}

func hasNUL(texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsRune(text, 0) })
}

func packTexts(texts []string) (w wire.Writer) {
	for _, text := range texts {
		w.String(text)
	}
	return w
}

// textsOf undoes attributeOf. It returns nil for an attribute that no note gives.
func textsOf(a variable.Attribute) (texts []string) {
	if a.Type != variable.Uint8 {
		return a.Strings
	}
	for r := wire.NewReader(a.Data); r.More(); {
		texts = append(texts, r.Text())
	}
	if !hasNUL(texts) || !bytes.Equal(packTexts(texts), a.Data) {
		return nil
	}
	return texts
}

// keepAttributes gives the file those attributes that its own header has no place for, if it has room.
// If not, it drops the header of another format, but a program's attributes only if the settings allow that.
func keepAttributes(f *qcdfile.File, attributes map[string]variable.Attribute, settings *settings) error {
	var programs, headers []string
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		isText := f.Notes[name] != nil
		switch {
		case isRestated(f, attributes[name]), isText && (f.HasPlaceFor(name) || f.Notes.SaysNothing(name)):
		case isText && f.Notes.IsNote(name):
			headers = append(headers, name)
		default:
			programs = append(programs, name)
		}
	}
	room := f.Format.AttributeRoom()
	kept := map[string]string{}
	for i, name := range slices.Concat(programs, headers) {
		text := formatAttribute(attributes[name])
		if size := qcdfile.AttributeSize(text); size <= room {
			kept[name] = text
			room -= size
		} else if i < len(programs) && !settings.dropAttributes {
			return noRoom(f.Format, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		f.Attributes = append(f.Attributes, kept[name])
	}
	return nil
}

func noRoom(format qcdfile.Format, name string) error {
	const advice = "or leave it out with LatticeDropAttributes (paso convert --drop-attributes)"
	if format.AttributeRoom() == 0 {
		return errs.Invalid("format %s has no place for the attribute %q; write NERSC, ILDG, SciDAC or BP5, %s", format, name, advice)
	}
	return errs.Invalid("format %s holds %d bytes of attributes, and %q does not fit; write BP5, %s", format, format.AttributeRoom(), name, advice)
}

// isRestated reports whether an attribute only describes a payload, so that a reader gets it afresh.
func isRestated(f *qcdfile.File, a variable.Attribute) bool {
	if a.Name == orderNote(qcdfile.NERSC) || a.Name == orderNote(qcdfile.MILC) {
		return true
	}
	fieldBefore := func(suffix string) int {
		return slices.IndexFunc(f.Fields, func(field qcdfile.Field) bool { return a.Name == field.Name+suffix })
	}
	if strings.HasSuffix(a.Name, model.TypeAttribute) {
		i := fieldBefore(model.TypeAttribute)
		return i < 0 || f.Fields[i].Kind != "" || f.Format == qcdfile.Raw // whose reader is told the type
	}
	i := max(fieldBefore(plaquetteAttribute), fieldBefore(linkTraceAttribute))
	return i >= 0 && f.Fields[i].IsGauge() && a.Type == variable.Float64 && !a.IsArray
}
