package lattice

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// offer is what one rank has for the file.
type offer struct {
	Infos      []variable.Info
	Boxes      []selection.Box // one for each
	Attributes []variable.Attribute
}

// layout is the file that rank 0 makes of all offers, and its fields as the ranks have them.
type layout struct {
	File qcdfile.File
	Put  []qcdfile.Field
}

func layOut(format qcdfile.Format, settings *settings, offers []offer) (l layout, err error) {
	l.File = qcdfile.File{Format: format, Notes: qcdfile.Notes{}, GridOrder: settings.recordOrder == GridOrder}
	infos := map[string]*variable.Info{}
	boxes := map[string][]selection.Box{}
	attributes := map[string]variable.Attribute{}
	for _, o := range offers {
		for _, a := range o.Attributes {
			attributes[a.Name] = a
			l.File.Notes[a.Name] = textsOf(a)
		}
		for i, info := range o.Infos {
			infos[info.Name] = &info
			boxes[info.Name] = append(boxes[info.Name], o.Boxes[i])
		}
	}
	if len(infos) == 0 {
		return l, errs.Invalid("a lattice file needs a field")
	}
	for _, name := range fieldOrder(format, settings, slices.Sorted(maps.Keys(infos))) {
		f, err := fieldOf(infos[name], l.File.Notes.First(name+model.TypeAttribute))
		if err == nil {
			err = checkCover(&f, infos[name].Shape, boxes[name])
		}
		var stored qcdfile.Field
		if err == nil {
			stored, err = l.storedField(f, settings)
		}
		if err != nil {
			return l, errs.OfVariable(name, err)
		}
		l.Put = append(l.Put, f)
		l.File.Fields = append(l.File.Fields, stored)
	}
	if err := keepAttributes(&l.File, attributes, settings); err != nil {
		return l, err
	}
	if format != qcdfile.Raw {
		_, err = l.File.Render()
		return l, err
	}
	l.File.PlaceFieldsFrom(settings.rawOffset)
	return l, nil
}

// fieldOrder puts raw fields where a reader with the same settings looks for them.
func fieldOrder(format qcdfile.Format, settings *settings, names []string) []string {
	if format != qcdfile.Raw {
		return names
	}
	var first []string
	for _, given := range settings.rawFields {
		if i := slices.Index(names, given.name); i >= 0 {
			first = append(first, given.name)
			names = slices.Delete(names, i, i+1)
		}
	}
	return append(first, names...)
}

// checkCover returns nil if the blocks have whole sites, and each site once.
func checkCover(f *qcdfile.Field, shape []int, boxes []selection.Box) error {
	whole := selection.All(shape...)
	cells := 0
	for _, box := range boxes {
		cells += box.Size()
		if box.Size() > 0 && (box.Check(shape) != nil || !slices.Equal(box.Count[len(f.Dims):], f.Site)) {
			return errs.Invalid("block (%v) does not have whole sites of the lattice", box)
		}
	}
	if holes := whole.Subtract(boxes); len(holes) > 0 {
		return errs.New(errs.ErrUnwritten, "a lattice file needs every site, and no block has (%v)", holes[0])
	}
	if cells != whole.Size() {
		return errs.Invalid("its blocks overlap")
	}
	return nil
}

// What some formats prescribe. A zero in a form leaves the choice.
var (
	fixedForms  = map[qcdfile.Format]sun.Form{qcdfile.MILC: {Bits: 32, Rows: 3, Colours: 3}, qcdfile.OpenQCD: sun.WholeSU3}
	fixedOrders = map[qcdfile.Format]binary.ByteOrder{qcdfile.ILDG: binary.BigEndian, qcdfile.SciDAC: binary.BigEndian, qcdfile.OpenQCD: binary.LittleEndian}
)

// conflict reports whether both numbers are given, and differ.
func conflict(a, b int) bool { return a != 0 && b != 0 && a != b }

// storedField returns a field as the file will have it.
func (l *layout) storedField(f qcdfile.Field, settings *settings) (qcdfile.Field, error) {
	format := l.File.Format
	form, order := settings.form, settings.order
	if order == nil && l.File.Notes.First(orderNote(format)) == "little" {
		order = binary.LittleEndian
	}
	fixed, fixedOrder := fixedForms[format], fixedOrders[format]
	if format == qcdfile.SciDAC { // which cannot say that a row is left out
		fixed.Rows = f.Form().Colours
	}
	if conflict(f.Form().Colours, fixed.Colours) {
		return f, errs.Invalid("format %s holds only SU(3), not SU(%d); write NERSC, ILDG, SciDAC or BP5", format, f.Colours())
	}
	if err := f.CheckRows(form.Rows); err != nil {
		return f, err
	}
	ordersConflict := fixedOrder != nil && order != nil && swapFor(&f, order) != swapFor(&f, fixedOrder)
	if ordersConflict || conflict(form.Bits, fixed.Bits) || conflict(form.Rows, fixed.Rows) {
		return f, errs.Invalid("format %s has no choice of that precision, number of rows or byte order", format)
	}
	if fixed.Bits != 0 && fixed.Bits < f.Bits && form.Bits == 0 && f.IsGauge() {
		return f, errs.Invalid("format %s would round its %d-bit numbers to %d bits; ask for that with LatticePrecision (paso convert --precision %[3]d), "+
			"or choose another format", format, f.Bits, fixed.Bits)
	}
	if fromNERSC := l.File.Notes[orderNote(qcdfile.NERSC)] != nil; fromNERSC && format == qcdfile.ILDG {
		form.Rows = cmp.Or(form.Rows, f.Colours()) // two rows are usual in NERSC files, but few codes read them in ILDG's
	}
	if f.Dims != nil {
		f = f.In(form).In(fixed)
	}
	f.Swap = swapFor(&f, cmp.Or[binary.ByteOrder](fixedOrder, order, binary.BigEndian))
	if fixedOrder == binary.ByteOrder(binary.BigEndian) {
		f.Swap = f.Bits / 8 // in LIME, also a generator's words are whole
	}
	return f, nil
}
