package qcdfile

import (
	"cmp"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// giveLayout ends the errors about a payload that nothing describes.
const giveLayout = "give its extents, x first, as in `paso verify --layout 16x16x16x32`, or in the parameter LatticeLayout"

// checkLayout is in the errors about a layout that does not fit.
const checkLayout = "check the layout's extents, and add a word such as :spinor for other sites, or :reduced for links without their last row"

// A Layout is what a user says of a payload. What is zero here follows from its size and its contents.
type Layout struct {
	Dims          []int
	Kind          string
	Colours, Bits int
	// Reduced says that links lack their last row. The contents cannot tell that,
	// since the rows of whole links would pass for those of a larger lattice.
	Reduced bool
	// Order and Offset are for raw binary.
	Order  binary.ByteOrder
	Offset int
}

var (
	layoutKinds = map[string]string{
		"gauge": Gauge, "link": Link, "real": Real, "complex": Complex, "vector": ColourVector, "spinor": Spinor, "propagator": Propagator,
	}
	layoutOrders   = map[string]binary.ByteOrder{"big": binary.BigEndian, "little": binary.LittleEndian}
	wordWithNumber = regexp.MustCompile(`^([a-z]+)(\d{1,18})$`)
)

// ParseLayout reads a text such as "8x8x8x16:su2:float32". It has no comma, which would end a parameter in a list.
func ParseLayout(text string) (*Layout, error) {
	words := strings.Split(strings.ToLower(text), ":")
	dims, err := parseExtents("the layout", strings.Split(words[0], "x")...)
	if err != nil || (&Field{Dims: dims, Bits: 64}).CheckExtents() != nil {
		return nil, errs.Invalid("the layout %.80q does not start with 1 to %d extents, as 16x16x16x32:su3:float64 does", text, maxDims)
	}
	l := &Layout{Dims: dims, Kind: Gauge}
	for _, word := range words[1:] {
		if !l.takeWord(word) {
			return nil, errs.Invalid("the layout has %.40q, and its words are su2 to su%d, reduced, float32, float64, big, little, offsetBYTES, "+
				"gauge, link, real, complex, vector, spinor and propagator", word, sun.MaxColours)
		}
	}
	if l.Reduced && !l.hasLinks() {
		return nil, errs.Invalid("the layout %.80q has the word reduced, which is only for gauge and link", text)
	}
	return l, nil
}

func (l *Layout) hasLinks() bool { return (&Field{Kind: l.Kind}).HasLinks() }

func (l *Layout) takeWord(word string) (isKnown bool) {
	var name string
	var number int
	if match := wordWithNumber.FindStringSubmatch(word); match != nil {
		name = match[1]
		number, _ = strconv.Atoi(match[2]) // which has too few digits to overflow
	}
	switch {
	case layoutKinds[word] != "":
		l.Kind = layoutKinds[word]
	case layoutOrders[word] != nil:
		l.Order = layoutOrders[word]
	case word == "reduced":
		l.Reduced = true
	case name == "su" && 2 <= number && number <= sun.MaxColours:
		l.Colours = number
	case name == "float" && (number == 32 || number == 64):
		l.Bits = number
	case name == "offset":
		l.Offset = number
	default:
		return false
	}
	return true
}

// ParseRaw describes a file that is one payload, from the layout's offset to its end.
func ParseRaw(r io.ReaderAt, size int, layout *Layout) (*File, error) {
	if layout.Offset >= size {
		return nil, errs.Invalid("the payload is to start at byte %d, and the file has %d", layout.Offset, size)
	}
	field, err := layout.describe(r, layout.Offset, size-layout.Offset)
	field.Name = field.usualName()
	return &File{Format: Raw, Fields: []Field{field}}, err
}

// describe returns the field that a payload is. Numbers that are read in a wrong form are not
// unitary links, so links that are not unitary are taken only in a precision that the user has stated.
func (l *Layout) describe(r io.ReaderAt, offset, size int) (Field, error) {
	readings := l.readings(offset, size)
	if len(readings) == 0 {
		return Field{}, errs.Invalid("the payload's %d bytes are no %s field of %v sites; %s", size, l.Kind, l.Dims, checkLayout)
	}
	if !readings[0].HasLinks() {
		return readings[0], nil
	}
	i, err := firstUnitary(r, readings)
	if err == nil && i < 0 && l.Bits == 0 {
		err = errs.Invalid("on %v sites, the payload's %d bytes are not unitary links; %s, or :float32 or :float64 for links that need not be unitary",
			l.Dims, size, checkLayout)
	}
	return readings[max(i, 0)], err
}

// readings returns the fields that have the layout and a payload's size, with the more usual ones first.
func (l *Layout) readings(offset, size int) (fields []Field) {
	for _, f := range l.sites() {
		f.Offset = offset
		for _, bits := range []int{64, 32} {
			f.Bits = bits
			if bits != cmp.Or(l.Bits, bits) || f.checkSize(size) != nil {
				continue
			}
			little, big := f, f
			big.Swap = bits / 8
			switch {
			case l.Order == nil:
				fields = append(fields, big, little)
			case l.Order.Uint16([]byte{1, 0}) == 1:
				fields = append(fields, little)
			default:
				fields = append(fields, big)
			}
		}
	}
	return fields
}

// sites returns a field for each shape that the layout's sites may have. Only links show their colours by their contents.
func (l *Layout) sites() (fields []Field) {
	candidates := []int{cmp.Or(l.Colours, 3)}
	if l.Colours == 0 && l.hasLinks() {
		for colours := 2; colours <= sun.MaxColours; colours++ {
			if colours != 3 {
				candidates = append(candidates, colours)
			}
		}
	}
	for _, colours := range candidates {
		f := Field{Kind: l.Kind, Dims: l.Dims, Site: SiteShapes(colours)[l.Kind]}
		if f.Kind == Gauge {
			f.Site[0] = len(l.Dims)
		}
		if l.Reduced {
			f = f.In(sun.Form{Rows: colours - 1})
		}
		fields = append(fields, f)
	}
	return fields
}

// checkAgainst refuses a layout whose extents are not those that a file states.
func (l *Layout) checkAgainst(f *File) error {
	if f.Format == OpenQCD && slices.Equal(l.Dims, f.AsDDalphaAMG().Fields[0].Dims) {
		return nil
	}
	if !slices.ContainsFunc(f.Fields, func(field Field) bool { return slices.Equal(field.Dims, l.Dims) }) {
		return errs.Invalid("the layout has the extents %v, and the file states %v; it needs no layout", l.Dims, f.Fields[0].Dims)
	}
	return nil
}
