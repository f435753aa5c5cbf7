package qcdfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/lattice/su3"
)

type datatype struct{ suffix, kind string }

// datatypes has how the names of types end, in the order to try them.
var datatypes = []datatype{
	{"spinmatrix4_colourmatrix3", Propagator}, {"diracpropagator", Propagator}, {"spinvector4_colourvector3", Spinor}, {"diracfermion", Spinor},
	{"colourmatrix3", Link}, {"colormatrix", Link}, {"colourvector3", ColourVector}, {"colorvector", ColourVector}, {"complex", Complex}, {"real", Real},
	{"_sitmo", Sitmo}, {"_ranlux48", Ranlux48}, {"_mt19937", MT19937},
}

// kindOf returns what a site of so many numbers is, and its shape, given the name of its type.
func kindOf(f *Field, typeName string, numbers int) (kind string, site []int) {
	typeName = strings.ToLower(typeName)
	i := slices.IndexFunc(datatypes, func(known datatype) bool { return strings.HasSuffix(typeName, known.suffix) })
	if i < 0 {
		return "", []int{numbers}
	}
	kind = datatypes[i].kind
	site = SiteShapes[kind]
	if kind == Link && numbers > 18 && (numbers == 18*len(f.Dims) || numbers == 18*4) {
		kind = Gauge
		site = slices.Concat([]int{numbers / 18}, site)
	}
	if product(site) != numbers || f.Integer != (kind == Sitmo || kind == Ranlux48 || kind == MT19937) {
		return "", []int{numbers}
	}
	return kind, site
}

// siteType is what a private record says of a site. QIO leaves out colours and spins where there are none.
type siteType struct{ name, count, colors, spins string }

// usualTypes has QIO's names, and Grid's where its order of the numbers is the one that is known.
var usualTypes = map[string]siteType{
	Gauge: {"QDP_%s3_ColorMatrix", "", "3", ""}, Link: {"QDP_%s3_ColorMatrix", "1", "3", ""}, ColourVector: {"QDP_%s3_ColorVector", "1", "3", ""},
	Real: {"QDP_%s_Real", "1", "", ""}, Complex: {"QDP_%s_Complex", "1", "", ""},
	Spinor: {"GRID_%s_SpinVector4_ColourVector3", "1", "3", "4"}, Propagator: {"GRID_%s_SpinMatrix4_ColourMatrix3", "1", "3", "4"},
	Sitmo: {"paso_%s_Sitmo", "1", "", ""}, Ranlux48: {"paso_%s_Ranlux48", "1", "", ""}, MT19937: {"paso_%s_MT19937", "1", "", ""},
	"": {"paso_%s_Numbers", "1", "", ""},
}

func precisionOf(f *Field) string {
	letters := "FD" // of 32 and of 64 bits
	if f.Integer {
		letters = "IL"
	}
	return string(letters[f.Bits/64])
}

var precisionInName = regexp.MustCompile(`^([A-Za-z]+_)[FD](\d*_)`)

// typeOf returns the type that a note has kept if it still describes the field, and else the usual one.
func typeOf(f *Field, kept []string) siteType {
	usual := usualTypes[f.Kind]
	usual.name = fmt.Sprintf(usual.name, precisionOf(f))
	if f.Kind == Gauge {
		usual.count = strconv.Itoa(f.Site[0])
	}
	if len(kept) != 4 || kept[0] == "" {
		return usual
	}
	whole := f.In(su3.Whole)
	kind, _ := kindOf(f, kept[0], product(whole.Site))
	count, _ := strconv.Atoi(cmp.Or(kept[1], "1"))
	if count < 1 || product(f.Site)%count != 0 || kind != f.Kind && f.Dims != nil {
		return usual
	}
	return siteType{precisionInName.ReplaceAllString(kept[0], "${1}"+precisionOf(f)+"${2}"), strconv.Itoa(count), kept[2], kept[3]}
}
