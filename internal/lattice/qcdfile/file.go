// Package qcdfile reads and writes the headers of lattice QCD's file formats,
// and computes their checksums. It leaves the payloads to its caller.
package qcdfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// Format is a kind of file. Its text is the name of its engine.
type Format string

const (
	NERSC   Format = "NERSC"
	ILDG    Format = "ILDG"
	SciDAC  Format = "SciDAC"
	MILC    Format = "MILC"
	OpenQCD Format = "openQCD"
	Raw     Format = "Raw"
	// DDalphaAMG is only read, and has no engine of its own.
	DDalphaAMG Format = "DDalphaAMG"
)

// File is all of a file but its payloads.
type File struct {
	Format Format
	Fields []Field
	// Notes is the text that belongs to the file, which a copy keeps.
	Notes Notes
	// Attributes has the text of each attribute that no note has. None has a semicolon or a blank.
	Attributes []string
	// GridOrder has a SciDAC file written with Grid's order of records, and not QIO's.
	GridOrder bool
	// Length is that of a file that has been laid out.
	Length int
}

// Notes are lists of texts, by name.
type Notes map[string][]string

// First returns the first text of a name, or "".
func (n Notes) First(name string) string {
	if len(n[name]) == 0 {
		return ""
	}
	return n[name][0]
}

// Field is one payload: sites in order, x fastest, unless the format is openQCD.
type Field struct {
	Name string
	// Kind is one of the names above, or empty for plain numbers.
	Kind string
	// Dims are the lattice's extents, x first. They are empty for an array that is not on the lattice.
	Dims []int
	// Site is the shape of one site's numbers.
	Site    []int
	Bits    int
	Integer bool
	// Swap is the size of the runs of bytes that the file has in reverse, or 0 if it is little-endian.
	Swap int
	// Ambiguous is set if the file may also have no Swap, as only its checksum can tell.
	Ambiguous bool
	Offset    int

	// Has says which of Sums the file states. SumsWithNext says that they also cover the next field.
	Has          Sum
	Sums         Sums
	SumsWithNext bool
	// Plaquette and LinkTrace are as the file states them, or empty.
	Plaquette, LinkTrace string
}

func product(list []int) int {
	size := 1
	for _, n := range list {
		size *= n
	}
	return size
}

// Sites returns the number of sites.
func (f *Field) Sites() int { return product(f.Dims) }

// SiteSize returns the bytes of one site.
func (f *Field) SiteSize() int { return product(f.Site) * f.Bits / 8 }

// Size returns the bytes of the payload.
func (f *Field) Size() int { return f.Sites() * f.SiteSize() }

// ByteOrderName returns "big" or "little".
func (f *Field) ByteOrderName() string {
	if f.Swap == 0 {
		return "little"
	}
	return "big"
}

// Limits on what a header may claim.
const (
	MaxSiteSize = 64 << 10
	maxDims     = 5
	maxPayload  = 1 << 56
)

// CheckExtents returns nil if they make sense.
func (f *Field) CheckExtents() error {
	total := float64(f.Bits / 8)
	for _, n := range slices.Concat(f.Site, f.Dims) {
		total *= float64(n)
		if n < 1 || total > maxPayload {
			return errs.Damaged("extents %v, with sites of %v numbers, are not positive or overflow", f.Dims, f.Site)
		}
	}
	if len(f.Dims) > maxDims || len(f.Dims) > 0 && f.SiteSize() > MaxSiteSize || f.SiteSize() > maxText {
		return errs.Unsupported("a lattice has up to %d dimensions and sites of %d bytes, not %d and %d", maxDims, MaxSiteSize, len(f.Dims), f.SiteSize())
	}
	return f.checkColours()
}

// checkSize is CheckExtents for a payload of the given size.
func (f *Field) checkSize(size int) error {
	err := f.CheckExtents()
	if err == nil && size != f.Size() {
		return errs.Damaged("extents %v need a payload of %d bytes, and the file has %d", f.Dims, f.Size(), size)
	}
	return err
}

// ErrUnknownFormat is Parse's error for a file that is of no lattice format.
var ErrUnknownFormat = errs.Unsupported("it is neither a BP5 dataset nor a NERSC, LIME, MILC, DDalphaAMG or openQCD file; if it is raw binary, " + giveLayout)

// Parse recognises a file's format by its content, and reads all but its payloads.
// It takes a DDalphaAMG file for an openQCD file. layout, if not nil, is for payloads that the file does not describe.
func Parse(r io.ReaderAt, size int, layout *Layout) (*File, error) {
	if layout == nil {
		return parseHeaders(r, size, nil)
	}
	if layout.Offset > 0 {
		return ParseRaw(r, size, layout)
	}
	f, err := parseHeaders(r, size, layout)
	switch {
	case errors.Is(err, ErrUnknownFormat):
		return ParseRaw(r, size, layout)
	case err != nil:
		return nil, err
	}
	return f, layout.checkAgainst(f)
}

// UsualHeader is how much of a file Parse reads first.
const UsualHeader = 16 << 10

func parseHeaders(r io.ReaderAt, size int, layout *Layout) (*File, error) {
	start, err := readAt(r, 0, min(size, UsualHeader))
	if err == nil && mayBeLongNERSC(start) {
		var rest []byte
		rest, err = readAt(r, len(start), min(size, maxNERSCHeader)-len(start))
		start = append(start, rest...)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case isNERSC(start):
		return parseNERSC(r, start, size)
	case size >= 4 && binary.BigEndian.Uint32(start) == limeMagic:
		return parseLIME(r, size, layout)
	case milcOrder(start) != nil:
		return parseMILC(start, size)
	}
	return parseOpenQCD(start, size)
}

func readAt(r io.ReaderAt, offset, size int) ([]byte, error) {
	b := make([]byte, size)
	if n, err := r.ReadAt(b, int64(offset)); n < size {
		return nil, fmt.Errorf("reading %d bytes at byte %d gave %d: %w", size, offset, n, err)
	}
	return b, nil
}

// Chunk is some bytes of a file.
type Chunk struct {
	Offset int
	Bytes  []byte
}

// Render checks that the format can hold the fields, and sets their offsets. It
// returns all other bytes, whose places do not depend on the fields' sums and plaquettes.
func (f *File) Render() ([]Chunk, error) {
	if len(f.Fields) == 0 {
		return nil, errs.Invalid("a lattice file needs a field")
	}
	if f.Format == SciDAC || f.Format == ILDG {
		return f.renderLIME()
	}
	var header []byte
	var err error
	switch {
	case f.Format == NERSC:
		header, err = f.renderNERSC()
	case len(f.Fields) != 1 || !f.Fields[0].IsGauge():
		err = errs.Invalid("a file of format %s holds one gauge field in four dimensions", f.Format)
	case f.Format == MILC:
		header, err = f.renderMILC()
	default:
		header, err = f.renderOpenQCD()
	}
	f.PlaceFieldsFrom(len(header))
	return []Chunk{{0, header}}, err
}

// PlaceFieldsFrom lays the payloads end to end, and lets the file end with the last.
func (f *File) PlaceFieldsFrom(offset int) {
	for i := range f.Fields {
		f.Fields[i].Offset = offset
		offset += f.Fields[i].Size()
	}
	f.Length = offset
}

// FormatMean writes a plaquette or a link trace exactly, in a fixed width.
func FormatMean(x float64) string { return fmt.Sprintf("%-24.16e", x) }

// Agrees reports whether a value is what a text states, within half its last digit and 1e-6.
func Agrees(stated string, found float64) bool {
	stated = strings.Replace(strings.ToLower(strings.TrimSpace(stated)), "d", "e", 1) // Fortran's exponent
	digits, exponent, _ := strings.Cut(stated, "e")
	_, decimals, _ := strings.Cut(digits, ".")
	power, _ := strconv.Atoi(exponent)
	value, err := strconv.ParseFloat(stated, 64)
	return err == nil && math.Abs(value-found) <= 0.5*math.Pow10(min(power-len(decimals), 0))+1e-6
}

// unlessZero takes a zero for "not given", as Grid writes it.
func unlessZero(number string) string {
	if value, err := strconv.ParseFloat(number, 64); err == nil && value == 0 {
		return ""
	}
	return number
}

func parseSum(what, text string) (uint32, error) {
	sum, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 32)
	if err != nil {
		return 0, errs.Damaged("%s is %.40q, which is not a hexadecimal checksum", what, text)
	}
	return uint32(sum), nil
}

func parseExtents(what string, texts ...string) (extents []int, err error) {
	for _, text := range texts {
		n, err := strconv.Atoi(text)
		if err != nil {
			return nil, errs.Damaged("%s has %.40q, which is not a whole number or overflows", what, text)
		}
		extents = append(extents, n)
	}
	return extents, nil
}

// numbers returns the whole numbers that a header must have under some names.
func (n Notes) numbers(header string, names ...string) (list []int, err error) {
	for _, name := range names {
		if n.First(name) == "" {
			return nil, errs.Damaged("%s has no %s", header, name)
		}
		number, err := parseExtents(name+" in "+header, n.First(name))
		if err != nil {
			return nil, err
		}
		list = append(list, number...)
	}
	return list, nil
}

// unambiguous returns an error if a header has one of the names twice, with two values.
func (n Notes) unambiguous(header string, names ...string) error {
	for _, name := range names {
		for _, text := range n[name] {
			if !strings.EqualFold(text, n.First(name)) {
				return errs.Damaged("%s has %s as both %.40q and %.40q", header, name, n.First(name), text)
			}
		}
	}
	return nil
}
