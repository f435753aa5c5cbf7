package kernel

import (
	"math"
	"slices"
)

// Swap reverses each run of so many bytes: 4, 8, or 0 for none.
func Swap(b []byte, size int) {
	if size != 0 {
		swap(b, size)
	}
}

func swapGo(b []byte, size int) {
	for ; len(b) >= size; b = b[size:] {
		slices.Reverse(b[:size])
	}
}

// Prefetch asks for memory that will be needed soon, and in an order that the processor cannot foresee.
func Prefetch(data []byte) { prefetchLines(data) }

// Plaquette returns Re tr[a b (c d)†], the same on every processor.
func Plaquette(a, b, c, d *[3][3]complex128) float64 { return plaquette(a, b, c, d) }

// plaquetteGo fuses and adds exactly as the assembly does, since a file's header states the result.
func plaquetteGo(a, b, c, d *[3][3]complex128) float64 {
	var re, im [3]float64
	for i := range 3 {
		for j := range 3 {
			p, q := rowTimesColumn(&a[i], b, j), rowTimesColumn(&c[i], d, j)
			re[j], im[j] = math.FMA(real(p), real(q), re[j]), math.FMA(imag(p), imag(q), im[j])
		}
	}
	return (re[0] + re[2] + re[1]) + (im[0] + im[2] + im[1])
}

func rowTimesColumn(row *[3]complex128, m *[3][3]complex128, column int) complex128 {
	var reRe, reIm, imRe, imIm float64
	for k, x := range row {
		y := m[k][column]
		reRe, reIm = math.FMA(real(x), real(y), reRe), math.FMA(real(x), imag(y), reIm)
		imRe, imIm = math.FMA(imag(x), real(y), imRe), math.FMA(imag(x), imag(y), imIm)
	}
	return complex(reRe-imIm, reIm+imRe)
}

// Widen converts all of src.
func Widen(dst []float64, src []float32) { widen(dst[:len(src)], src) }

// Narrow converts all of src, rounding to nearest.
func Narrow(dst []float32, src []float64) { narrow(dst[:len(src)], src) }

// WidenLinks makes whole links of those in src, which have two rows, if the processor has a quick way.
// It gives the same bits as sun.Convert does without it.
func WidenLinks(dst []float64, src []float32) (done bool) {
	return len(src) > 0 && widenLinks(dst[:len(src)/12*18], src)
}

func convertGo[D, S float32 | float64](dst []D, src []S) {
	for i, x := range src {
		dst[i] = D(x)
	}
}
