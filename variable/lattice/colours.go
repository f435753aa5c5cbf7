package lattice

import (
	"reflect"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
)

// The site types of two and four colours. [4]ColourVectorSU2 is a spinor, and [4][4]LinkSU2 a propagator.
type (
	// LinkSU2 is an SU(2) matrix, row by row.
	LinkSU2 [2][2]complex128
	// GaugeSU2 is the links that leave a site along x, y, z and t.
	GaugeSU2 = [4]LinkSU2
	// ColourVectorSU2 has one number for each colour.
	ColourVectorSU2 [2]complex128

	// LinkSU4 is an SU(4) matrix, row by row.
	LinkSU4 [4][4]complex128
	// GaugeSU4 is the links that leave a site along x, y, z and t.
	GaugeSU4 = [4]LinkSU4
	// ColourVectorSU4 has one number for each colour.
	ColourVectorSU4 [4]complex128
)

// RegisterColours makes site types for any number of colours from 2 to 32, out of two types that the program declares:
//
//	type Vector [5]complex128
//	type Link [5][5]complex128
//
//	err := lattice.RegisterColours[Vector, Link]()
//
// Then V is a colour vector and [4]V a spinor. L is a link, [n]L a gauge site of n dimensions up to 5,
// and [4][4]L a propagator. DefineVariable refuses one that has more than [variable.MaxEncodedSize] bytes.
func RegisterColours[V, L any]() error {
	vector, link := fieldOf(reflect.TypeFor[V]()), fieldOf(reflect.TypeFor[L]())
	if vector.Kind != qcdfile.ColourVector || link.Kind != qcdfile.Link || vector.Colours() != link.Colours() {
		return errs.Invalid("%v and %v must be declared as [N]complex128 and [N][N]complex128, with one N from 2 to %d",
			reflect.TypeFor[V](), reflect.TypeFor[L](), sun.MaxColours)
	}
	registerColours[V, L]()
	return nil
}

func registerColours[V, L any]() {
	registerReals[V]()
	registerReals[[4]V]()
	registerReals[[4][4]L]()
	registerGauge[L]()
}

func registerGauge[L any]() {
	registerLinks[L]()
	registerLinks[[1]L]()
	registerLinks[[2]L]()
	registerLinks[[3]L]()
	registerLinks[[4]L]()
	registerLinks[[5]L]()
}

// namedKinds has the site types that are not made of a declared vector or link.
var namedKinds = map[reflect.Type]string{
	reflect.TypeFor[Real](): qcdfile.Real, reflect.TypeFor[Complex](): qcdfile.Complex,
	reflect.TypeFor[Spinor](): qcdfile.Spinor, reflect.TypeFor[Propagator](): qcdfile.Propagator,
}

// fieldOf returns the kind and shape of a site type, as it is in memory. The kind is empty for any other type.
func fieldOf(t reflect.Type) qcdfile.Field {
	if kind, ok := namedKinds[t]; ok {
		return qcdfile.Field{Kind: kind, Site: qcdfile.SiteShapes(3)[kind], Bits: 64}
	}
	// Only the declared type tells a spinor of four colours from a link.
	var outer, declared []int
	for ; t.Kind() == reflect.Array && t.Name() == ""; t = t.Elem() {
		outer = append(outer, t.Len())
	}
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		declared = append(declared, t.Len())
	}
	if t.Kind() != reflect.Complex128 || len(declared) == 0 || declared[0] < 2 || declared[0] > sun.MaxColours {
		return qcdfile.Field{}
	}
	return qcdfile.Field{Kind: kindOf(outer, declared), Site: slices.Concat(outer, declared, []int{2}), Bits: 64}
}

// kindOf is given the extents of the arrays around a declared type, and those of that type.
func kindOf(outer, declared []int) string {
	isVector := len(declared) == 1
	isLink := len(declared) == 2 && declared[0] == declared[1]
	switch {
	case isVector && len(outer) == 0:
		return qcdfile.ColourVector
	case isVector && slices.Equal(outer, []int{4}):
		return qcdfile.Spinor
	case isLink && len(outer) == 0:
		return qcdfile.Link
	case isLink && len(outer) == 1:
		return qcdfile.Gauge
	case isLink && slices.Equal(outer, []int{4, 4}):
		return qcdfile.Propagator
	}
	return ""
}
