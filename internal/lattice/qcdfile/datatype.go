package qcdfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type datatype struct {
	name *regexp.Regexp
	kind string
}

// datatypes matches the names of types in lower case, in the order to try them.
var datatypes = []datatype{
	{regexp.MustCompile(`(spinmatrix4_colourmatrix\d+|diracpropagator)$`), Propagator},
	{regexp.MustCompile(`(spinvector4_colourvector\d+|diracfermion)$`), Spinor},
	{regexp.MustCompile(`(colourmatrix\d+|colormatrix)$`), Link},
	{regexp.MustCompile(`(colourvector\d+|colorvector)$`), ColourVector},
	{regexp.MustCompile(`gaugefield$`), Gauge},
	{regexp.MustCompile(`complex$`), Complex},
	{regexp.MustCompile(`real$`), Real},
	{regexp.MustCompile(`_sitmo$`), Sitmo},
	{regexp.MustCompile(`_ranlux48$`), Ranlux48},
	{regexp.MustCompile(`_mt19937$`), MT19937},
}

// coloursInName finds the number in GRID_D_ColourMatrix2, QDP_D2_ColorMatrix and QUDA_DNc2_GaugeField.
var coloursInName = regexp.MustCompile(`(?:colourmatrix|colourvector|_[fd]|nc)(\d+)(?:_|$)`)

// siteType is what a private record says of a site. QIO leaves out colours and spins where there are none.
type siteType struct{ name, count, colors, spins string }

// kindOf returns what a site of so many numbers is, and its shape, as far as its type tells.
func kindOf(f *Field, t siteType, numbers int) (kind string, site []int) {
	name := strings.ToLower(t.name)
	i := slices.IndexFunc(datatypes, func(known datatype) bool { return known.name.MatchString(name) })
	if i < 0 {
		return "", []int{numbers}
	}
	named := datatypes[i].kind
	if f.Integer != (named == Sitmo || named == Ranlux48 || named == MT19937) {
		return "", []int{numbers}
	}
	for _, colours := range t.likelyColours(numbers) {
		shapes := SiteShapes(colours)
		link := product(shapes[Link])
		switch {
		case named != Gauge && product(shapes[named]) == numbers:
			return named, shapes[named]
		case (named == Gauge || named == Link) && (numbers == link*len(f.Dims) || numbers == link*4):
			return Gauge, slices.Concat([]int{numbers / link}, shapes[Link])
		}
	}
	return "", []int{numbers}
}

// likelyColours returns what the name, the element colors and the size of a matrix suggest, and then 3.
// None can be relied on: a code may leave any out, or give the element another meaning.
func (t siteType) likelyColours(numbers int) (colours []int) {
	texts := []string{t.colors}
	if match := coloursInName.FindStringSubmatch(strings.ToLower(t.name)); match != nil {
		texts = []string{match[1], t.colors}
	}
	for _, text := range texts {
		if n, err := strconv.Atoi(text); err == nil && 2 <= n && n <= MaxSiteSize {
			colours = append(colours, n)
		}
	}
	count, _ := strconv.Atoi(t.count) // or 0, for one
	if n, isMatrix := coloursOfMatrix(numbers / max(count, 1)); isMatrix && count > 1 {
		colours = append(colours, n)
	}
	return append(colours, 3)
}

// usualTypes has QIO's names, and Grid's where its order of the numbers is the one that is known.
// A ? stands for the precision, and a # for the number of colours.
var usualTypes = map[string]siteType{
	Gauge:        {"QDP_?#_ColorMatrix", "", "#", ""},
	Link:         {"QDP_?#_ColorMatrix", "1", "#", ""},
	ColourVector: {"QDP_?#_ColorVector", "1", "#", ""},
	Real:         {"QDP_?_Real", "1", "", ""},
	Complex:      {"QDP_?_Complex", "1", "", ""},
	Spinor:       {"GRID_?_SpinVector4_ColourVector#", "1", "#", "4"},
	Propagator:   {"GRID_?_SpinMatrix4_ColourMatrix#", "1", "#", "4"},
	Sitmo:        {"paso_?_Sitmo", "1", "", ""},
	Ranlux48:     {"paso_?_Ranlux48", "1", "", ""},
	MT19937:      {"paso_?_MT19937", "1", "", ""},
	"":           {"paso_?_Numbers", "1", "", ""},
}

func precisionOf(f *Field) string {
	letters := "FD" // of 32 and of 64 bits
	if f.Integer {
		letters = "IL"
	}
	return string(letters[f.Bits/64])
}

var precisionInName = regexp.MustCompile(`^([A-Za-z]+_)[FD]((?:N|Nc)?\d*_)`)

// typeOf returns the type that a note has kept if it still describes the field, and else the usual one.
func typeOf(f *Field, kept []string) siteType {
	usual := usualTypes[f.Kind]
	filled := strings.NewReplacer("?", precisionOf(f), "#", strconv.Itoa(f.Colours()))
	usual.name = filled.Replace(usual.name)
	usual.colors = filled.Replace(usual.colors)
	if f.Kind == Gauge {
		usual.count = strconv.Itoa(f.Site[0])
	}
	if len(kept) != 4 || kept[0] == "" {
		return usual
	}
	whole := f.Whole()
	kind, site := kindOf(f, siteType{kept[0], kept[1], kept[2], kept[3]}, product(whole.Site))
	count, _ := strconv.Atoi(cmp.Or(kept[1], "1"))
	stillDescribes := f.Dims == nil || kind == f.Kind && slices.Equal(site, whole.Site)
	if count < 1 || product(f.Site)%count != 0 || !stillDescribes {
		return usual
	}
	return siteType{precisionInName.ReplaceAllString(kept[0], "${1}"+precisionOf(f)+"${2}"), strconv.Itoa(count), kept[2], kept[3]}
}
