package cformat

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/paso/paso/variable"
)

func isUnsigned(t variable.Type) bool { return variable.Uint8 <= t && t <= variable.Uint64 }

func (c conversion) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case c.plus:
		return append(dst, '+')
	case c.space:
		return append(dst, ' ')
	}
	return dst
}

// matchCase turns text into capitals if the verb is one.
func (c conversion) matchCase(text []byte) {
	if c.verb < 'a' {
		copy(text, bytes.ToUpper(text))
	}
}

func (c conversion) appendInteger(dst []byte, v variable.Value) []byte {
	start := len(dst)
	// C widens what is narrower than an int; h and hh narrow it again.
	unused := 64 - max(32, 8*v.Type().Size())
	if c.bits != 0 {
		unused = 64 - c.bits
	}
	n := v.Uint64() << unused >> unused
	if c.verb == 'd' || c.verb == 'i' {
		signed := int64(n<<unused) >> unused
		negative := signed < 0 && (c.bits != 0 || !isUnsigned(v.Type()))
		if negative {
			n = uint64(-signed)
		}
		dst = c.appendSign(dst, negative)
	}
	base := 10
	switch c.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.alt && n != 0 {
			dst = append(dst, "0x"...)
		}
	}
	digits := len(dst)
	if n != 0 || c.precision != 0 {
		dst = strconv.AppendUint(dst, n, base)
	}
	if missing := c.precision - (len(dst) - digits); missing > 0 {
		dst = insert(dst, digits, missing, '0')
	}
	if c.alt && base == 8 && !bytes.HasPrefix(dst[digits:], []byte("0")) {
		dst = insert(dst, digits, 1, '0')
	}
	c.matchCase(dst[start:])
	c.zero = c.zero && c.precision < 0
	return c.pad(dst, start, digits)
}

// magnitude is a number without its sign.
type magnitude struct {
	near  float64
	exact *big.Float // only where a float64 may not hold the number
}

func split(v variable.Value) (m magnitude, negative bool) {
	x := v.Float64()
	m.near = math.Abs(x)
	negative = math.Signbit(x)
	switch v.Type() {
	case variable.LongDouble:
		data := v.Bytes()
		negative = data[9] >= 0x80
		if exact := variable.Float80(data).Big(); exact != nil && !exact.IsInf() {
			m.exact = exact.Abs(exact)
		}
	case variable.Int64, variable.Uint64:
		n := v.Uint64()
		if negative {
			n = -n
		}
		m.exact = new(big.Float).SetUint64(n)
	}
	return m, negative
}

func (m magnitude) append(dst []byte, verb byte, precision int) []byte {
	if m.exact != nil {
		return m.exact.Append(dst, verb, precision)
	}
	return strconv.AppendFloat(dst, m.near, verb, precision, 64)
}

func (c conversion) appendFloat(dst []byte, v variable.Value) []byte {
	m, negative := split(v)
	start := len(dst)
	dst = c.appendSign(dst, negative)
	digits := len(dst)
	switch {
	case math.IsNaN(m.near):
		dst = append(dst, "nan"...)
		digits = -1
	case math.IsInf(m.near, 0) && m.exact == nil:
		dst = append(dst, "inf"...)
		digits = -1
	case c.verb == 'a' || c.verb == 'A':
		dst = c.forcePoint(m.append(dst, 'x', c.precision), digits, 'p')
		digits += len("0x")
		// Go pads the exponent to two digits, and C does not.
		if n := len(dst); dst[n-2] == '0' && (dst[n-3] == '+' || dst[n-3] == '-') {
			dst = append(dst[:n-2], dst[n-1])
		}
	default:
		dst = c.forcePoint(c.appendDecimal(dst, m), digits, 'e')
	}
	c.matchCase(dst[start:])
	return c.pad(dst, start, digits)
}

func (c conversion) appendDecimal(dst []byte, m magnitude) []byte {
	verb := c.verb | 0x20
	precision := c.precision
	if precision < 0 {
		precision = 6
	}
	if verb != 'g' || !c.alt {
		return m.append(dst, verb, precision)
	}
	// %#g keeps trailing zeros, which Go's 'g' cannot do.
	precision = max(precision, 1)
	scientific := m.append(dst, 'e', precision-1)
	exponent, _ := strconv.Atoi(string(scientific[bytes.LastIndexByte(scientific, 'e')+1:]))
	if exponent < -4 || exponent >= precision {
		return scientific
	}
	return m.append(dst, 'f', precision-1-exponent)
}

// forcePoint gives dst[digits:] the decimal point that the # flag asks for.
func (c conversion) forcePoint(dst []byte, digits int, exponent byte) []byte {
	if !c.alt || bytes.IndexByte(dst[digits:], '.') >= 0 {
		return dst
	}
	mantissa, _, _ := bytes.Cut(dst[digits:], []byte{exponent})
	return insert(dst, digits+len(mantissa), 1, '.')
}
