package tools

import (
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// interval is the values from least to greatest.
type interval struct {
	least, greatest variable.Value
	// first returns the index of the first element in the interval, or else the number of elements.
	first func(elements []byte) int
}

func (in interval) has(x variable.Value) bool {
	return !x.IsNaN() && in.least.Compare(x) <= 0 && x.Compare(in.greatest) <= 0
}

func newInterval(e *core.Element, least, greatest variable.Value) (interval, error) {
	t, ok := e.Ordered()
	if !ok {
		return interval{}, errs.Invalid("Find needs a variable that was inquired as the integers or real numbers that it stores")
	}
	if least.Type() != t || greatest.Type() != t {
		return interval{}, errs.Invalid("both ends of the range must have type %v", t)
	}
	in := interval{least: least, greatest: greatest}
	if in.least.IsNaN() || in.greatest.IsNaN() {
		return interval{}, errs.Invalid("NaN cannot be an end of a range")
	}
	in.first = finders[t](in)
	return in, nil
}

var finders = map[variable.Type]func(interval) func([]byte) int{
	variable.Int8:       finder[int8],
	variable.Int16:      finder[int16],
	variable.Int32:      finder[int32],
	variable.Int64:      finder[int64],
	variable.Uint8:      finder[uint8],
	variable.Uint16:     finder[uint16],
	variable.Uint32:     finder[uint32],
	variable.Uint64:     finder[uint64],
	variable.Float32:    finder[float32],
	variable.Float64:    finder[float64],
	variable.LongDouble: longDoubleFinder,
	variable.Char:       finder[int8],
}

func finder[N int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](in interval) func([]byte) int {
	var least, greatest N
	copy(raw.Bytes(raw.One(&least)), in.least.Bytes())
	copy(raw.Bytes(raw.One(&greatest)), in.greatest.Bytes())
	return func(elements []byte) int {
		cells := raw.Slice[N](elements)
		for i, x := range cells {
			// One branch for both ends: with two, noise on either side of a narrow range would defeat prediction.
			if bit(x >= least)&bit(x <= greatest) != 0 {
				return i
			}
		}
		return len(cells)
	}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func longDoubleFinder(in interval) func([]byte) int {
	return func(elements []byte) int {
		cells := raw.Slice[variable.Float80](elements)
		for i := range cells {
			if in.has(variable.NewValue(variable.LongDouble, cells[i][:])) {
				return i
			}
		}
		return len(cells)
	}
}
