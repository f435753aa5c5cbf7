package kernel

import (
	"math"

	"github.com/paso/paso/internal/raw"
)

// minMaxGo returns the bits of the least and the greatest element of data,
// which holds at least one, in the low bytes of lo and hi. If all are NaN they
// are +Inf and -Inf. The sign of a zero is arbitrary.
func minMaxGo(n Number, data []byte) (lo, hi uint64) {
	switch n {
	case Int8:
		return minMaxInteger(raw.Slice[int8](data))
	case Int16:
		return minMaxInteger(raw.Slice[int16](data))
	case Int32:
		return minMaxInteger(raw.Slice[int32](data))
	case Int64:
		return minMaxInteger(raw.Slice[int64](data))
	case Uint8:
		return minMaxInteger(data)
	case Uint16:
		return minMaxInteger(raw.Slice[uint16](data))
	case Uint32:
		return minMaxInteger(raw.Slice[uint32](data))
	case Uint64:
		return minMaxInteger(raw.Slice[uint64](data))
	case Float32:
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
