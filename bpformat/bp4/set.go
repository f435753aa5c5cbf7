package format

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// A set describes one block, or one attribute: a u8 count of items, a u32
// length, and the items in any order. An item is one of these tags and its value.
const (
	tagValue          = 0  // an element or a text; in an attribute, as many as its count
	tagMin            = 1  // an element
	tagMax            = 2  // an element
	tagFraming        = 3  // u64: where the block's description is repeated in the data file
	tagAxes           = 4  // u8 axes, u16 length, and for each axis u64 count, shape and start
	tagPayload        = 6  // u64: where the block is in the data file
	tagFile           = 7  // u32: the number of that file
	tagStep           = 8  // u32, from 1
	tagStatisticsMask = 9  // u32: which statistics ADIOS 1 took
	tagStatistics     = 10 // those
	tagOperator       = 11 // u8 length, name, u8 type, as tagAxes, u16 length, u64 raw size, u64 stored size, ...
	tagBounds         = 12 // u16 parts, min, max; for several parts u8 method, u64 size, u16 per axis, and their bounds
)

// axisSize is the length of one axis in tagAxes.
const axisSize = 24

const typeStrings = 12

var types = [256]variable.Type{
	0: variable.Int8, 1: variable.Int16, 2: variable.Int32, 4: variable.Int64,
	50: variable.Uint8, 51: variable.Uint16, 52: variable.Uint32, 54: variable.Uint64,
	5: variable.Float32, 6: variable.Float64, 7: variable.LongDouble,
	10: variable.Complex64, 11: variable.Complex128,
	9: variable.String, typeStrings: variable.String, 55: variable.Char,
}

type set struct {
	seen                   uint16 // a bit for each tag
	step, file, position   int
	axes, value            []byte
	min, max, bounds       []byte
	statisticsMask         int
	operator, operatorAxes []byte
	operatorType           byte
	storedSize             int
}

func (s *set) has(tag int) bool { return s.seen&(1<<tag) != 0 }

func (s *set) dims() int          { return len(s.axes) / axisSize }
func (s *set) count(axis int) int { return word(s.axes, 3*axis) }
func (s *set) shape(axis int) int { return word(s.axes, 3*axis+1) }
func (s *set) start(axis int) int { return word(s.axes, 3*axis+2) }

// cells is right only for a block whose size has been checked, except that it is 0 for any empty one.
func (s *set) cells() int {
	cells := 1
	for axis := range s.dims() {
		cells *= s.count(axis)
	}
	return cells
}

// statistics returns the least element and then the greatest, or nil.
func (s *set) statistics() []byte {
	if s.min == nil || s.max == nil {
		return s.bounds
	}
	return slices.Concat(s.min, s.max)
}

// valueLength says how many elements the value in a set has.
type valueLength int

const (
	oneElement valueLength = iota
	asManyAsCount
)

// read decodes the next set.
func (s *set) read(sets *cursor, typ variable.Type, length valueLength) error {
	*s = set{}
	sets.u8()
	c := sets.part(sets.u32())
	size := typ.Size()
	for c.more() {
		tag := c.u8()
		s.seen |= 1 << tag
		switch tag {
		case tagValue:
			s.readValue(&c, size, length)
		case tagMin:
			s.min = c.take(size)
		case tagMax:
			s.max = c.take(size)
		case tagFraming:
			c.take(8)
		case tagAxes:
			s.axes = readAxes(&c)
		case tagPayload:
			s.position = c.u64()
		case tagFile:
			s.file = c.u32()
		case tagStep:
			s.step = c.u32()
		case tagStatisticsMask:
			s.statisticsMask = c.u32()
		case tagStatistics:
			s.readStatistics(&c, typ)
		case tagOperator:
			s.readOperator(&c)
		case tagBounds:
			parts := c.u16()
			s.bounds = c.take(2 * size)
			if parts > 1 {
				c.take(1 + 8 + 2*s.dims() + 2*parts*size)
			}
		default:
			return errs.Damaged("a description has an item of the unknown kind %d", tag)
		}
	}
	if c.short {
		return errs.Damaged("a description does not fit its length")
	}
	return nil
}

func readAxes(c *cursor) []byte {
	dims := int(c.u8())
	c.take(2)
	return c.take(axisSize * dims)
}

// readValue leaves texts with their lengths.
func (s *set) readValue(c *cursor, size int, length valueLength) {
	start := c.at
	count := 1
	if length == asManyAsCount && s.dims() > 0 {
		count = s.count(0)
	}
	switch {
	case count < 0 || count > len(c.bytes)-c.at:
		c.take(-1)
	case size > 0:
		c.take(count * size)
	default:
		for range count {
			c.text()
		}
	}
	s.value = c.bytes[start:c.at:c.at]
}

func (s *set) readOperator(c *cursor) {
	s.operator = c.take(int(c.u8()))
	s.operatorType = c.u8()
	s.operatorAxes = readAxes(c)
	sizes := c.part(c.u16())
	sizes.u64()
	s.storedSize = sizes.u64()
}
