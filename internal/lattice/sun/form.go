// Package sun is the arithmetic of SU(N) fields that reading and writing them needs.
package sun

import (
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/raw"
)

// MaxColours is the largest N, at which the four links of a site take 64 KiB.
const MaxColours = 32

// Matrix is a link of SU(3), row by row.
type Matrix = [3][3]complex128

// Form is how real numbers are stored, in the machine's byte order.
type Form struct {
	Bits int // 32 or 64
	// Rows of each link are stored: Colours, or one less. Both are 0 for any other numbers.
	Rows, Colours int
}

// WholeSU3 is the form of a Matrix.
var WholeSU3 = Form{Bits: 64, Rows: 3, Colours: 3}

// Whole returns the form that the same links or numbers have in memory.
func (f Form) Whole() Form { return Form{Bits: 64, Rows: f.Colours, Colours: f.Colours} }

// Unit returns the bytes of one link, or else of one number.
func (f Form) Unit() int { return max(2*f.Rows*f.Colours, 1) * f.Bits / 8 }

// Convert stores the links or numbers of src in another form, of the same colours.
// A last row that src lacks is rebuilt, in float64; one that it has is never replaced.
func Convert(dst []byte, to Form, src []byte, from Form) {
	switch {
	case to == from:
		copy(dst, src)
	case to.Rows == from.Rows && to.Bits == 32:
		kernel.Narrow(raw.Slice[float32](dst), raw.Slice[float64](src))
	case to.Rows == from.Rows:
		kernel.Widen(raw.Slice[float64](dst), raw.Slice[float32](src))
	case to == WholeSU3 && from.Bits == 32 && kernel.WidenLinks(raw.Slice[float64](dst), raw.Slice[float32](src)):
		// That is how most NERSC files are stored, and the kernel takes a third of the time.
	case to.Bits == 32 && from.Bits == 32:
		changeRows(raw.Slice[float32](dst), to, raw.Slice[float32](src), from)
	case to.Bits == 32:
		changeRows(raw.Slice[float32](dst), to, raw.Slice[float64](src), from)
	case from.Bits == 32:
		changeRows(raw.Slice[float64](dst), to, raw.Slice[float32](src), from)
	default:
		changeRows(raw.Slice[float64](dst), to, raw.Slice[float64](src), from)
	}
}

// changeRows drops or rebuilds the last row of each link.
func changeRows[D, S float32 | float64](dst []D, to Form, src []S, from Form) {
	n := from.Colours
	if n == 3 {
		changeRowsSU3(dst, to.Rows, src, from.Rows)
		return
	}
	var matrix [MaxColours * MaxColours]complex128
	kept := 2 * n * (n - 1)
	for ; len(src) > 0; dst, src = dst[2*n*to.Rows:], src[2*n*from.Rows:] {
		for i, number := range src[:kept] {
			dst[i] = D(number)
		}
		if to.Rows < n {
			continue
		}
		for i := range kept / 2 {
			matrix[i] = complex(float64(src[2*i]), float64(src[2*i+1]))
		}
		lastRow := matrix[n*(n-1):][:n]
		cofactors(lastRow, matrix[:n*(n-1)])
		for i, cofactor := range lastRow {
			dst[kept+2*i] = D(real(cofactor))
			dst[kept+2*i+1] = D(-imag(cofactor))
		}
	}
}

func changeRowsSU3[D, S float32 | float64](dst []D, dstRows int, src []S, srcRows int) {
	for ; len(src) > 0; dst, src = dst[6*dstRows:], src[6*srcRows:] {
		s, d := (*[12]S)(src), (*[12]D)(dst)
		d[0], d[1], d[2], d[3], d[4], d[5] = D(s[0]), D(s[1]), D(s[2]), D(s[3]), D(s[4]), D(s[5])
		d[6], d[7], d[8], d[9], d[10], d[11] = D(s[6]), D(s[7]), D(s[8]), D(s[9]), D(s[10]), D(s[11])
		if dstRows == 3 {
			thirdRow((*[6]D)(dst[12:]), s)
		}
	}
}

// thirdRow is the conjugate of the cross product of the first two.
func thirdRow[D, S float32 | float64](row *[6]D, s *[12]S) {
	at := func(i int) complex128 { return complex(float64(s[i]), float64(s[i+1])) }
	a0, a1, a2 := at(0), at(2), at(4)
	b0, b1, b2 := at(6), at(8), at(10)
	c0 := times(a1, b2) - times(a2, b1)
	c1 := times(a2, b0) - times(a0, b2)
	c2 := times(a0, b1) - times(a1, b0)
	row[0], row[1] = D(real(c0)), D(-imag(c0))
	row[2], row[3] = D(real(c1)), D(-imag(c1))
	row[4], row[5] = D(real(c2)), D(-imag(c2))
}

// times is a*b with the same bits on every processor: the conversions keep the compiler from fusing a product with a sum.
func times(a, b complex128) complex128 {
	return complex(float64(real(a)*real(b))-float64(imag(a)*imag(b)), float64(real(a)*imag(b))+float64(imag(a)*real(b)))
}
