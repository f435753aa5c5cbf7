package qcdfile

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// The names of what a site can hold. Its shape tells the number of colours.
const (
	Gauge        = "lattice.Gauge"
	Link         = "lattice.Link"
	Real         = "lattice.Real"
	Complex      = "lattice.Complex"
	ColourVector = "lattice.ColourVector"
	Spinor       = "lattice.Spinor"
	Propagator   = "lattice.Propagator"
	Sitmo        = "lattice.Sitmo"
	Ranlux48     = "lattice.Ranlux48"
	MT19937      = "lattice.MT19937"
)

// SiteShapes returns the axes of each of those, for n colours. A gauge site's first
// is the number of directions, and links may also lack their last row.
func SiteShapes(n int) map[string][]int {
	return map[string][]int{
		Gauge: {4, n, n, 2}, Link: {n, n, 2}, Real: {}, Complex: {2}, ColourVector: {n, 2}, Spinor: {4, n, 2},
		Propagator: {4, 4, n, n, 2}, Sitmo: {13}, Ranlux48: {15}, MT19937: {624},
	}
}

func gaugeField(dims []int, form sun.Form) Field {
	return Field{Name: "gauge", Kind: Gauge, Dims: dims, Site: []int{4, form.Rows, form.Colours, 2}, Bits: form.Bits}
}

// usualName is that of a file's only field, if the file gives it none.
func (f *Field) usualName() string {
	if f.Kind == Gauge {
		return "gauge"
	}
	return "field"
}

// Colours returns 0 for a field that has none.
func (f *Field) Colours() int {
	switch f.Kind {
	case Gauge, Link, ColourVector, Spinor, Propagator:
		return f.Site[len(f.Site)-2]
	}
	return 0
}

// HasLinks reports whether the numbers are SU(N) links, whose last row follows from the others.
func (f *Field) HasLinks() bool { return f.Kind == Gauge || f.Kind == Link }

// IsGauge reports whether this is a gauge field in four dimensions.
func (f *Field) IsGauge() bool { return f.Kind == Gauge && len(f.Dims) == 4 && f.Site[0] == 4 }

// Form returns how the numbers are stored.
func (f *Field) Form() sun.Form {
	if f.HasLinks() {
		return sun.Form{Bits: f.Bits, Rows: f.Site[len(f.Site)-3], Colours: f.Colours()}
	}
	return sun.Form{Bits: f.Bits}
}

// CheckRows returns nil if the field can be had with so many rows of each link. 0 stands for those that it has.
func (f *Field) CheckRows(rows int) error {
	if n := f.Colours(); f.HasLinks() && rows != 0 && rows != n-1 && rows != n {
		return errs.Invalid("the rows of an SU(%d) link must be %d or %[1]d, not %[3]d", n, n-1, rows)
	}
	return nil
}

// In returns the field with another precision and number of rows, where it has them and they are not 0.
func (f Field) In(form sun.Form) Field {
	if form.Bits != 0 && !f.Integer {
		f.Bits = form.Bits
		if f.Swap != 0 {
			f.Swap = form.Bits / 8
		}
	}
	if form.Rows != 0 && f.HasLinks() {
		f.Site = slices.Clone(f.Site)
		f.Site[len(f.Site)-3] = form.Rows
	}
	return f
}

// Whole returns the field as it is in memory: in float64, and with all rows.
func (f Field) Whole() Field { return f.In(f.Form().Whole()) }

// checkColours returns nil if links have a number of them that paso can work with.
func (f *Field) checkColours() error {
	if !f.HasLinks() {
		return nil
	}
	if n := f.Colours(); n < 2 || n > sun.MaxColours {
		return errs.Unsupported("links have 2 to %d colours, not %d", sun.MaxColours, n)
	}
	if whole := f.Whole(); whole.SiteSize() > MaxSiteSize {
		return errs.Unsupported("a site has up to %d bytes in memory, not %d", MaxSiteSize, whole.SiteSize())
	}
	return nil
}
