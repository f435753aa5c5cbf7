package kernel

import "slices"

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

// Plaquette returns Re tr[a b (c d)†]. Its last bits depend on the kind of processor.
func Plaquette(a, b, c, d *[3][3]complex128) float64 { return plaquette(a, b, c, d) }

func plaquetteGo(a, b, c, d *[3][3]complex128) (sum float64) {
	for i := range 3 {
		a0, a1, a2, c0, c1, c2 := a[i][0], a[i][1], a[i][2], c[i][0], c[i][1], c[i][2]
		for j := range 3 {
			p, q := a0*b[0][j]+a1*b[1][j]+a2*b[2][j], c0*d[0][j]+c1*d[1][j]+c2*d[2][j]
			sum += real(p)*real(q) + imag(p)*imag(q)
		}
	}
	return sum
}

// Widen converts all of src.
func Widen(dst []float64, src []float32) { widen(dst[:len(src)], src) }

// Narrow converts all of src, rounding to nearest.
func Narrow(dst []float32, src []float64) { narrow(dst[:len(src)], src) }

func recastGo[D, S float32 | float64](dst []D, src []S) {
	for i, x := range src {
		dst[i] = D(x)
	}
}
