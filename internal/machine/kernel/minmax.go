package kernel

import (
	"math"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/raw"
)

// minMaxGo returns the bits of the least and the greatest element of data,
// which holds at least one, in the low bytes of lo and hi. If all are NaN they
// are +Inf and -Inf. The sign of a zero is arbitrary.
func minMaxGo(typ element.Type, data []byte) (lo, hi uint64) {
	switch typ {
	case element.Int8:
		return minMaxInteger(raw.Slice[int8](data))
	case element.Int16:
		return minMaxInteger(raw.Slice[int16](data))
	case element.Int32:
		return minMaxInteger(raw.Slice[int32](data))
	case element.Int64:
		return minMaxInteger(raw.Slice[int64](data))
	case element.Uint8:
		return minMaxInteger(data)
	case element.Uint16:
		return minMaxInteger(raw.Slice[uint16](data))
	case element.Uint32:
		return minMaxInteger(raw.Slice[uint32](data))
	case element.Uint64:
		return minMaxInteger(raw.Slice[uint64](data))
	case element.Float32:
		lo, hi := minMaxFloat(raw.Slice[float32](data))
		return uint64(math.Float32bits(lo)), uint64(math.Float32bits(hi))
	default:
		lo, hi := minMaxFloat(raw.Slice[float64](data))
		return math.Float64bits(lo), math.Float64bits(hi)
	}
}

func minMaxInteger[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](s []T) (uint64, uint64) {
	lo, hi := s[0], s[0]
	for _, x := range s {
		lo = min(lo, x)
		hi = max(hi, x)
	}
	return uint64(lo), uint64(hi)
}

// minMaxFloat compares by hand because the builtins would spread a NaN.
func minMaxFloat[T float32 | float64](s []T) (lo, hi T) {
	lo, hi = T(math.Inf(1)), T(math.Inf(-1))
	for _, x := range s {
		if x < lo {
			lo = x
		}
		if x > hi {
			hi = x
		}
	}
	return lo, hi
}
