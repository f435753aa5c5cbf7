package variable

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
)

// Value is one element of any type but Struct. The zero Value is not valid:
// it stands for a statistic that is not known. Values can be compared with ==,
// which compares type and bytes.
type Value struct {
	typ  Type
	data string
}

// NewValue returns the element of type t that has the given little-endian
// bytes, or text. It is not valid if the length is wrong for t.
func NewValue(t Type, data []byte) Value {
	if t != String && (t.Size() == 0 || len(data) != t.Size()) {
		return Value{}
	}
	return Value{t, string(data)}
}

// IsValid reports whether v holds an element.
func (v Value) IsValid() bool { return v.typ != 0 }

// Type returns the element's type.
func (v Value) Type() Type { return v.typ }

// Bytes returns a copy of the element's little-endian bytes, or of its text.
func (v Value) Bytes() []byte { return []byte(v.data) }

func (v Value) signed() bool   { return Int8 <= v.typ && v.typ <= Int64 || v.typ == Char }
func (v Value) unsigned() bool { return Uint8 <= v.typ && v.typ <= Uint64 }

// word returns up to eight bytes, from the given offset on, as a number.
func (v Value) word(offset int) uint64 {
	var b [8]byte
	copy(b[:], v.data[offset:])
	return binary.LittleEndian.Uint64(b[:])
}

// Int64 converts v as Go converts numbers.
func (v Value) Int64() int64 {
	switch {
	case v.signed():
		unused := 64 - 8*len(v.data)
		return int64(v.word(0)<<unused) >> unused
	case v.unsigned():
		return int64(v.word(0))
	}
	return int64(v.Float64())
}

// Uint64 converts v as Go converts numbers.
func (v Value) Uint64() uint64 {
	if v.signed() || v.unsigned() {
		return uint64(v.Int64())
	}
	return uint64(v.Float64())
}

// Float64 returns the float64 nearest to v, or to its real part. It is NaN for
// a string and for the zero Value.
func (v Value) Float64() float64 {
	switch {
	case v.signed():
		return float64(v.Int64())
	case v.unsigned():
		return float64(v.word(0))
	case v.typ == Float32, v.typ == Complex64:
		return float64(math.Float32frombits(uint32(v.word(0))))
	case v.typ == Float64, v.typ == Complex128:
		return math.Float64frombits(v.word(0))
	case v.typ == LongDouble:
		return Float80(v.Bytes()).Float64()
	}
	return math.NaN()
}

// Complex128 returns v as a complex number.
func (v Value) Complex128() complex128 {
	switch v.typ {
	case Complex64:
		return complex(v.Float64(), float64(math.Float32frombits(uint32(v.word(4)))))
	case Complex128:
		return complex(v.Float64(), math.Float64frombits(v.word(8)))
	}
	return complex(v.Float64(), 0)
}

// IsNaN reports whether v is a real floating-point NaN.
func (v Value) IsNaN() bool {
	return Float32 <= v.typ && v.typ <= LongDouble && math.IsNaN(v.Float64())
}

// Compare orders two values as cmp.Compare does. It is exact if they have one
// type; otherwise, and for complex numbers, it compares their Float64.
func (v Value) Compare(w Value) int {
	switch {
	case v.signed() && w.signed():
		return cmp.Compare(v.Int64(), w.Int64())
	case v.unsigned() && w.unsigned():
		return cmp.Compare(v.word(0), w.word(0))
	case v.typ == String && w.typ == String:
		return cmp.Compare(v.data, w.data)
	case v.typ == LongDouble && w.typ == LongDouble && !v.IsNaN() && !w.IsNaN():
		return Float80(v.Bytes()).Big().Cmp(Float80(w.Bytes()).Big())
	}
	return cmp.Compare(v.Float64(), w.Float64())
}

// String returns a string's text, or the shortest text that identifies a number.
func (v Value) String() string {
	switch {
	case v.signed():
		return strconv.FormatInt(v.Int64(), 10)
	case v.unsigned():
		return strconv.FormatUint(v.word(0), 10)
	case v.typ == LongDouble && !v.IsNaN():
		return Float80(v.Bytes()).Big().Text('g', -1)
	case v.typ == Float32, v.typ == Float64, v.typ == LongDouble:
		return strconv.FormatFloat(v.Float64(), 'g', -1, min(8*len(v.data), 64))
	case v.typ == Complex64, v.typ == Complex128:
		return strconv.FormatComplex(v.Complex128(), 'g', -1, 8*len(v.data))
	}
	return v.data
}
