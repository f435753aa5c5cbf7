package sun

import (
	"math/cmplx"

	"github.com/paso/paso/internal/machine/raw"
)

// cofactors fills dst with those of a matrix's last row, given the other rows, which it overwrites.
// In SU(N), the last row is their conjugate.
//
// Elimination brings the rows to the form [U v], with U upper triangular. The last column's cofactor
// is then det U, and the others follow, since each row's product with the cofactors is zero.
func cofactors(dst, rows []complex128) {
	n := len(dst)
	if n == 2 { // exactly
		dst[0] = -rows[1]
		dst[1] = rows[0]
		return
	}
	var pivotColumns [MaxColours]int
	determinant := complex128(1)
	for k := range n - 1 {
		row := rows[k*n:][:n]
		pivotColumns[k] = k + largest(row[k:])
		if pivotColumns[k] != k {
			swapColumns(rows, n, k, pivotColumns[k])
			determinant = -determinant
		}
		if row[k] == 0 { // as in the zero links of an open boundary
			clear(dst)
			return
		}
		determinant = times(determinant, row[k])
		eliminate(rows, n, k)
	}
	dst[n-1] = determinant
	for k := n - 2; k >= 0; k-- {
		dst[k] = 0
		for j := k + 1; j < n; j++ {
			dst[k] -= times(rows[k*n+j], dst[j])
		}
	}
	for k := n - 2; k >= 0; k-- {
		swapColumns(dst, n, k, pivotColumns[k])
	}
}

// eliminate scales row k to a pivot of 1, and takes it from the rows below.
func eliminate(rows []complex128, n, k int) {
	row := rows[k*n:][:n]
	norm := squaredNorm(row[k])
	inverse := complex(real(row[k])/norm, -imag(row[k])/norm)
	for j := k + 1; j < n; j++ {
		row[j] = times(row[j], inverse)
	}
	for below := rows[(k+1)*n:]; len(below) > 0; below = below[n:] {
		for j := k + 1; j < n; j++ {
			below[j] -= times(below[k], row[j])
		}
	}
}

// largest returns the index of the number with the largest magnitude.
func largest(numbers []complex128) (index int) {
	for i, z := range numbers {
		if squaredNorm(z) > squaredNorm(numbers[index]) {
			index = i
		}
	}
	return index
}

func squaredNorm(z complex128) float64 { return real(times(z, cmplx.Conj(z))) }

func swapColumns(rows []complex128, n, a, b int) {
	for ; len(rows) > 0; rows = rows[n:] {
		rows[a], rows[b] = rows[b], rows[a]
	}
}

// unitaryWithin leaves room for the rounding that a long run in float32 gathers.
const unitaryWithin = 1e-3

// IsUnitary reports whether the stored rows of one link are orthonormal.
func IsUnitary(link []byte, form Form) bool {
	n := form.Colours
	rows := make([]complex128, form.Rows*n)
	Convert(raw.Bytes(rows), Form{Bits: 64}, link, Form{Bits: form.Bits})
	for i := range form.Rows {
		for j := range i + 1 {
			var miss complex128
			if i == j {
				miss = -1
			}
			for k := range n {
				miss += rows[i*n+k] * cmplx.Conj(rows[j*n+k])
			}
			if cmplx.IsNaN(miss) || cmplx.Abs(miss) > unitaryWithin {
				return false
			}
		}
	}
	return true
}
