// Package adios1 builds a small BP3 file with the habits of ADIOS 1.13, for tests.
package adios1

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// LongPath has the length whose first byte is the 'K' that BP4 has in the place of a path.
var LongPath = strings.Repeat("p", 'K')

// The codes of types.
const (
	typeByte      = 0
	typeFloat64   = 6
	typeString    = 9
	typeComplex64 = 10
	typeReference = 255
)

// Sample returns a file with its data inside, and the steps 7 and 9, whose values are these plus 0 and plus 100:
//
//	/a/T      {4, 3}, 1 to 12 in two blocks, with all statistics and a histogram
//	timed     {2, 3}, 1 to 6, with a time dimension and no statistics
//	infinite  local {3}: 1, infinity, 2
//	complex   local {1}: 0, with statistics in three parts
//	packed    {2, 3}, through the transform zlib
//	//time    1
//
// Its attributes are LongPath/unit, which is "K", and a reference to a variable. Shapes are those that a row-major reader sees.
func Sample(columnMajor bool) []byte {
	f := file{columnMajor: columnMajor, data: []byte("the framing of the data")}
	var field, timed, infinite, complexes, packed, time [][]byte
	var groups []byte
	for n, step := range []uint32{7, 9} {
		f.step = step
		base := float64(100 * n)
		groups = append(groups, f.group()...)
		for half := range uint64(2) {
			first := base + 6*float64(half) + 1
			field = append(field, f.set(ramp(first), f.axes(axis{2, 4, 2 * half}, axis{3, 3, 0}), statistics(first, first+5)))
		}
		timed = append(timed, f.set(ramp(base+1), f.timedAxes(), encode(byte(9), uint32(0), byte(10))))
		infinite = append(infinite, f.set(encode(base+1, math.Inf(1), base+2), f.axes(axis{3, 0, 0}), statistics(base+1, base+2)))
		complexes = append(complexes, f.set(make([]byte, 8), f.axes(axis{1, 0, 0}), encode(byte(9), uint32(0x43), byte(10), [3 * 17]byte{})))
		transform := encode(byte(11), byte(4), []byte("zlib"), byte(typeFloat64), f.axes(axis{2, 2, 0}, axis{3, 3, 0})[1:], uint16(9), [9]byte{})
		packed = append(packed, f.set(make([]byte, 5), f.axes(axis{5, 0, 0}), transform, statistics(1, 2)))
		time = append(time, f.set(nil, encode(byte(0), base+1)))
	}
	variables := slices.Concat(
		entry("/a", "T", typeFloat64, field...),
		entry("", "timed", typeFloat64, timed...),
		entry("", "infinite", typeFloat64, infinite...),
		entry("", "complex", typeComplex64, complexes...),
		entry("", "packed", typeByte, packed...),
		entry("/", "time", typeFloat64, time...),
	)
	f.step = 0
	attributes := slices.Concat(
		entry(LongPath, "unit", typeString, f.set(nil, encode(byte(0), text("K")))),
		entry("", "reference", typeReference, f.set(nil, encode(byte(5), uint32(1)))),
	)
	return f.finish(groups, variables, attributes)
}

type file struct {
	columnMajor bool
	step        uint32
	data        []byte
}

// axis has a count, a shape and a start.
type axis [3]uint64

// encode takes numbers of fixed sizes, and slices and arrays of those.
func encode(values ...any) (bytes []byte) {
	for _, value := range values {
		var err error
		if bytes, err = binary.Append(bytes, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return bytes
}

func text(s string) []byte { return encode(uint16(len(s)), []byte(s)) }

func ramp(first float64) []byte { return encode(first, first+1, first+2, first+3, first+4, first+5) }

func statistics(least, greatest float64) []byte {
	histogram := encode(uint32(1), least, greatest, [2]uint32{}, least)
	return encode(byte(9), uint32(0x7f), byte(10), least, greatest, uint32(0), 0.0, 0.0, histogram, byte(1))
}

func storedAxes(axes ...axis) []byte {
	return encode(byte(4), byte(len(axes)), uint16(24*len(axes)), axes)
}

func (f *file) axes(axes ...axis) []byte {
	if f.columnMajor {
		slices.Reverse(axes)
	}
	return storedAxes(axes...)
}

func (f *file) timedAxes() []byte {
	if f.columnMajor {
		return storedAxes(axis{3, 3, 0}, axis{2, 2, 0}, axis{1, 0, 0})
	}
	return storedAxes(axis{1, 2, 0}, axis{2, 3, 0}, axis{3, 0, 0})
}

func (f *file) group() []byte {
	order := byte('n')
	if f.columnMajor {
		order = 'y'
	}
	body := encode(text("group"), order, uint32(0), text("iteration"), f.step, uint64(0))
	return encode(uint16(len(body)), body)
}

// set adds the payload to the data.
func (f *file) set(payload []byte, items ...[]byte) []byte {
	const noFile = uint32(math.MaxUint32)
	body := encode(byte(6), uint64(len(f.data)), byte(7), noFile, byte(8), f.step, slices.Concat(items...))
	f.data = append(f.data, payload...)
	return encode(byte(3+len(items)), uint32(len(body)), body)
}

func entry(path, name string, typ byte, sets ...[]byte) []byte {
	body := encode(uint32(1), text("group"), text(name), text(path), typ, uint64(len(sets)), slices.Concat(sets...))
	return encode(uint32(len(body)), body)
}

// finish leaves the counts and lengths of the indexes at 0, as no reader can rely on those of ADIOS 1.
func (f *file) finish(groups, variables, attributes []byte) []byte {
	groupsAt := uint64(len(f.data))
	bytes := encode(f.data, [16]byte{}, groups)
	variablesAt := uint64(len(bytes))
	bytes = encode(bytes, [12]byte{}, variables)
	attributesAt := uint64(len(bytes))
	release := fmt.Appendf(nil, "%-24s\x01\x0d\x01\x00", "ADIOS-BP v1.13.1")
	return encode(bytes, [12]byte{}, attributes, release, groupsAt, variablesAt, attributesAt, []byte{0, 0, 2, 3})
}
