package compress

import (
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress/zfp"
)

// A ZFP frame, after the head:
//
//	size  field
//	8     the number of axes
//	8     each extent
//	4     the type
//	3     the version of libzfp
//	1     the number of parameters
//	      each one's name and value, each as a byte of length and that much text
//	      the stream, filled up with zeros to a word of libzfp's: 1 to 8 bytes
//	      an index, if paso wrote one (zfp_index.go)
//
// ADIOS2 takes the first extent for ZFP's fastest axis, although it writes an array's slowest
// there. Its reader goes by the frame alone, and so does this one. So paso writes the extents that
// match the memory, in which neighbours in a ZFP block are neighbours in the array.

// zfpVersion is a release of libzfp that makes the same streams.
var zfpVersion = []byte{1, 0, 1}

// zfpLimits has the parameter that chooses each zfp.Limit.
var zfpLimits = [...]string{zfp.Accuracy: "accuracy", zfp.Rate: "rate", zfp.Precision: "precision"}

// zfpType is an element as ZFP sees it: one value, or the two parts of a complex number.
type zfpType struct {
	scalar zfp.Type
	part   element.Type
	parts  int
}

var zfpTypes = map[element.Type]zfpType{
	element.Int32:      {zfp.Int32, element.Int32, 1},
	element.Int64:      {zfp.Int64, element.Int64, 1},
	element.Float32:    {zfp.Float32, element.Float32, 1},
	element.Float64:    {zfp.Float64, element.Float64, 1},
	element.Complex64:  {zfp.Float32, element.Float32, 2},
	element.Complex128: {zfp.Float64, element.Float64, 2},
}

// zfpMaxAxes is far more than an array has, and bounds what a frame can have read.
const zfpMaxAxes = 1024

// zfpFrame is what precedes the stream.
type zfpFrame struct {
	extents []int
	element element.Type
	mode    zfp.Mode
}

func (f zfpFrame) append(frame []byte) []byte {
	frame = binary.LittleEndian.AppendUint64(appendHead(frame, codeZFP), uint64(len(f.extents)))
	for _, n := range f.extents {
		frame = binary.LittleEndian.AppendUint64(frame, uint64(n))
	}
	frame = binary.LittleEndian.AppendUint32(frame, uint32(f.element))
	return appendParameters(append(frame, zfpVersion...), zfpLimits[f.mode.Limit], strconv.FormatFloat(f.mode.Value, 'g', -1, 64))
}

// codec returns that of the stream, by ADIOS2's rules.
func (f zfpFrame) codec() (*zfp.Codec, error) {
	t := zfpTypes[f.element]
	extents := foldAxes(f.extents, 4)
	if len(extents) > 0 {
		extents[len(extents)-1] *= t.parts
	}
	return zfp.New(t.scalar, extents, f.mode)
}

// foldAxes drops extents of 1, and merges the first ones until at most so many are left.
func foldAxes(extents []int, most int) []int {
	extents = slices.DeleteFunc(slices.Clone(extents), func(n int) bool { return n == 1 })
	for ; len(extents) > most; extents = extents[1:] {
		extents[1] *= extents[0]
	}
	return extents
}

// parseZFP returns a frame that fits the array, and where its stream starts.
func parseZFP(frame lazy.Bytes, a Array) (f zfpFrame, streamAt int, err error) {
	r := fields{frame: frame}
	head := r.next(headSize + 8)
	version := head[1]
	axes := binary.LittleEndian.Uint64(head[headSize:])
	switch {
	case r.err != nil:
		return f, 0, r.err
	case version != 1:
		return f, 0, errs.Unsupported("the ZFP frame has version %d, and paso reads version 1", version)
	case axes > zfpMaxAxes:
		return f, 0, errs.Damaged("the ZFP frame claims %d axes", axes)
	}
	for field := range slices.Chunk(r.next(8*int(axes)), 8) {
		f.extents = append(f.extents, int(binary.LittleEndian.Uint64(field)))
	}
	storedType := binary.LittleEndian.Uint32(r.next(4 + len(zfpVersion)))
	f.element = element.Type(min(storedType, math.MaxUint8))
	parameters := r.parameters()
	if r.err != nil {
		return f, 0, r.err
	}
	if !f.fits(a) {
		return f, 0, errs.Damaged("the ZFP frame has type %d and extents %d, and the block has type %d and extents %d",
			storedType, f.extents, a.Type, a.Count)
	}
	f.mode, err = storedZFPMode(parameters)
	return f, r.at, err
}

// fits reports whether the frame has as many values as the array, and of its type.
func (f zfpFrame) fits(a Array) bool {
	t, known := zfpTypes[f.element]
	if !known || t.part != zfpTypes[a.Type].part {
		return false
	}
	left := a.Size()
	for _, n := range f.extents {
		if n <= 0 || left%n != 0 {
			return false
		}
		left /= n
	}
	return left == t.parts*t.scalar.Size()
}

// storedZFPMode finds the mode among a frame's parameters. With none, libzfp keeps all planes.
func storedZFPMode(parameters map[string]string) (zfp.Mode, error) {
	mode := zfp.Mode{Limit: zfp.Precision}
	found := false
	for limit, name := range zfpLimits {
		text, given := parameters[name]
		if !given {
			continue
		}
		if found {
			return mode, errs.Damaged("the ZFP frame has both %s and %s", zfpLimits[mode.Limit], name)
		}
		mode.Limit = zfp.Limit(limit)
		mode.Value, found = parseLimit(mode.Limit, text)
		if !found {
			return mode, errs.Damaged("the ZFP frame has %q for its %s", text, name)
		}
	}
	return mode, nil
}

var (
	leadingInteger = regexp.MustCompile(`^[+-]?\d+`)
	leadingFloat   = regexp.MustCompile(`^[+-]?(0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d+)?|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)`)
)

// parseLimit reads text as ADIOS2 does, with stoul or stod, which ignore what follows
// a number. Users do write a precision of "16.0" and an accuracy of "1.d-3".
func parseLimit(limit zfp.Limit, text string) (float64, bool) {
	text = strings.ToLower(strings.TrimLeft(text, " \t\n\v\f\r"))
	if limit == zfp.Precision {
		n, err := strconv.ParseInt(leadingInteger.FindString(text), 10, 64)
		return float64(uint32(n)), err == nil
	}
	text = leadingFloat.FindString(text)
	if strings.Contains(text, "x") && !strings.Contains(text, "p") {
		text += "p0"
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}
