// Package cformat prints elements as C's printf does, without its dangers.
//
// Where C defines the result, it is glibc's in the C locale. Where a conversion
// does not suit the element, and C would print garbage or crash, the element's
// true value is printed.
package cformat

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/paso/paso/variable"
)

// maxWidth bounds widths and precisions, and so the text of one element.
const maxWidth = 4096

// Format is a parsed printf format.
type Format struct {
	conversions []conversion
	tail        string
}

// conversion is one %-specification, with the plain text that comes before it.
type conversion struct {
	before                       string
	left, plus, space, alt, zero bool
	width, precision             int // precision is -1 if absent
	bits                         int // 8 for hh, 16 for h, otherwise 0
	verb                         byte
}

var specification = regexp.MustCompile(`^%([-+ #0']*)(\d*)(\.\d*)?(hh|h|ll|[lLqjzt])?([diouxXeEfFgGaAcs%])`)

// Parse refuses what would make printf touch memory or want further arguments:
// %n, %p, * and $.
func Parse(format string) (*Format, error) {
	f := new(Format)
	var plain strings.Builder
	for rest := format; ; {
		at := strings.IndexByte(rest, '%')
		if at < 0 {
			f.tail = plain.String() + rest
			return f, nil
		}
		plain.WriteString(rest[:at])
		m := specification.FindStringSubmatch(rest[at:])
		if m == nil {
			return nil, fmt.Errorf("%q does not begin with a conversion such as %%6.3f, %%d, %%x or %%s", rest[at:])
		}
		rest = rest[at+len(m[0]):]
		if m[5] == "%" {
			plain.WriteByte('%')
			continue
		}
		c := newConversion(m[1], m[2], m[3], m[4], m[5][0])
		if max(c.width, c.precision) > maxWidth {
			return nil, fmt.Errorf("%q: width and precision can be at most %d", m[0], maxWidth)
		}
		c.before = plain.String()
		plain.Reset()
		f.conversions = append(f.conversions, c)
	}
}

// MustParse is Parse for constants.
func MustParse(format string) *Format {
	f, err := Parse(format)
	if err != nil {
		panic(err)
	}
	return f
}

func newConversion(flags, width, precision, length string, verb byte) conversion {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	c := conversion{left: has("-"), plus: has("+"), space: has(" "), alt: has("#"), zero: has("0"), precision: -1, verb: verb}
	// Atoi gives 0 for no digits, as C does, and the largest int for too many.
	c.width, _ = strconv.Atoi(width)
	if precision != "" {
		c.precision, _ = strconv.Atoi(precision[1:])
	}
	c.bits = map[string]int{"hh": 8, "h": 16}[length]
	return c
}

// Append formats v. The conversions take a complex number's real and imaginary
// parts in turn; for other types each takes the whole value. What %s and %c
// print passes through escape.
func (f *Format) Append(dst []byte, v variable.Value, escape func(string) string) []byte {
	parts := Parts(v)
	for i := range f.conversions {
		c := f.conversions[i]
		dst = c.append(append(dst, c.before...), parts[i%2], escape)
	}
	return append(dst, f.tail...)
}

// Parts returns the real and imaginary parts of a complex number, in its own
// precision. Any other value is returned twice.
func Parts(v variable.Value) [2]variable.Value {
	var half variable.Type
	switch v.Type() {
	case variable.Complex64:
		half = variable.Float32
	case variable.Complex128:
		half = variable.Float64
	default:
		return [2]variable.Value{v, v}
	}
	data := v.Bytes()
	return [2]variable.Value{variable.NewValue(half, data[:half.Size()]), variable.NewValue(half, data[half.Size():])}
}

func (c conversion) append(dst []byte, v variable.Value, escape func(string) string) []byte {
	t := v.Type()
	if t == variable.String {
		s := v.String()
		if c.verb == 's' && c.precision >= 0 {
			s = s[:min(len(s), c.precision)]
		}
		return c.pad(append(dst, escape(s)...), len(dst), -1)
	}
	switch c.verb {
	case 'e', 'E', 'f', 'F', 'g', 'G', 'a', 'A':
		return c.appendFloat(dst, v)
	}
	switch {
	case t == variable.Float32 || t == variable.Float64 || t == variable.LongDouble:
		c.verb = 'g'
		c.precision = -1
		c.alt = false
		return c.appendFloat(dst, v)
	case c.verb == 'c' || c.verb == 's' && t == variable.Char:
		return c.pad(append(dst, escape(string([]byte{byte(v.Uint64())}))...), len(dst), -1)
	case c.verb == 's':
		c.verb = 'd'
		c.precision = -1
	}
	return c.appendInteger(dst, v)
}

// pad widens dst[start:]. Zeros go in at digits, unless that is negative.
func (c conversion) pad(dst []byte, start, digits int) []byte {
	missing := c.width - (len(dst) - start)
	switch {
	case missing <= 0:
		return dst
	case c.left:
		return insert(dst, len(dst), missing, ' ')
	case c.zero && digits >= 0:
		return insert(dst, digits, missing, '0')
	}
	return insert(dst, start, missing, ' ')
}

// insert puts n copies of b in at dst[at].
func insert(dst []byte, at, n int, b byte) []byte {
	dst = append(dst, make([]byte, n)...)
	copy(dst[at+n:], dst[at:])
	for i := range n {
		dst[at+i] = b
	}
	return dst
}
