package kernel

import (
	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/machine/raw"
)

// Total is a sum of integers, or of floats. Floats at even and at odd indices
// are kept apart, which makes them the two parts of a sum of complex numbers.
type Total struct {
	Integer   uint64 // modulo 2^64
	Even, Odd float64
}

func (t *Total) Merge(other Total) {
	t.Integer += other.Integer
	t.Even += other.Even
	t.Odd += other.Odd
}

// Sum adds up the elements of data, which are not LongDouble. Floats are added as
// float64, in an order that is the same on every processor.
func Sum(typ element.Type, data []byte) Total {
	var sums lanes
	body := len(data) &^ (len(sums)*typ.Size() - 1)
	if body > 0 {
		sumLanes(typ, &sums, data[:body])
	}
	sumLanesGo(typ, &sums, data[body:])
	var t Total
	if typ < element.Float32 {
		for _, sum := range sums {
			t.Integer += sum
		}
		return t
	}
	floats := asFloats(&sums)
	for i := 0; i < len(floats); i += 2 {
		t.Even += floats[i]
		t.Odd += floats[i+1]
	}
	return t
}

// lanes has running sums, as uint64 or float64. Element i goes to lane i mod 16.
type lanes = [16]uint64

func asFloats(l *lanes) *[16]float64 { return (*[16]float64)(raw.Slice[float64](raw.Bytes(l[:]))) }

func sumLanesGo(typ element.Type, sums *lanes, data []byte) {
	switch typ {
	case element.Int8:
		addTo(sums, raw.Slice[int8](data))
	case element.Int16:
		addTo(sums, raw.Slice[int16](data))
	case element.Int32:
		addTo(sums, raw.Slice[int32](data))
	case element.Uint8:
		addTo(sums, data)
	case element.Uint16:
		addTo(sums, raw.Slice[uint16](data))
	case element.Uint32:
		addTo(sums, raw.Slice[uint32](data))
	case element.Int64, element.Uint64:
		addTo(sums, raw.Slice[uint64](data))
	case element.Float32:
		addTo(asFloats(sums), raw.Slice[float32](data))
	default:
		addTo(asFloats(sums), raw.Slice[float64](data))
	}
}

func addTo[W uint64 | float64, T int8 | int16 | int32 | uint8 | uint16 | uint32 | uint64 | float32 | float64](sums *[16]W, s []T) {
	for i, x := range s {
		sums[i%len(sums)] += W(x)
	}
}
