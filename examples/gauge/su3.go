package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/paso/paso/variable/lattice"
)

var unit = lattice.Link{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

func add(a, b lattice.Link) lattice.Link {
	for i := range 3 {
		a[i] = [3]complex128{a[i][0] + b[i][0], a[i][1] + b[i][1], a[i][2] + b[i][2]}
	}
	return a
}

func mul(a, b lattice.Link) (c lattice.Link) {
	for i := range 3 {
		for j := range 3 {
			c[i][j] = a[i][0]*b[0][j] + a[i][1]*b[1][j] + a[i][2]*b[2][j]
		}
	}
	return c
}

func adjoint(a lattice.Link) (c lattice.Link) {
	for i := range 3 {
		c[i] = [3]complex128{cmplx.Conj(a[0][i]), cmplx.Conj(a[1][i]), cmplx.Conj(a[2][i])}
	}
	return c
}

// heatBath updates a link with the weight exp(beta/3 Re tr(link staples)), in
// one SU(2) subgroup after another (Cabibbo and Marinari, 1982).
func heatBath(link, staples lattice.Link, beta float64, random *rand.Rand) lattice.Link {
	for i := range 3 {
		j := (i + 1) % 3
		w := mul(link, staples)
		// Only this part of w counts: k times the SU(2) matrix whose first row is p, q.
		p, q := (w[i][i]+cmplx.Conj(w[j][j]))/2, (w[i][j]-cmplx.Conj(w[j][i]))/2
		k := math.Hypot(cmplx.Abs(p), cmplx.Abs(q))
		p, q = p/complex(k, 0), q/complex(k, 0)

		a, b := drawSU2(2*beta*k/3, random)
		a, b = a*cmplx.Conj(p)+b*cmplx.Conj(q), b*p-a*q
		turn := unit
		turn[i][i], turn[i][j], turn[j][i], turn[j][j] = a, b, -cmplx.Conj(b), cmplx.Conj(a)
		link = mul(turn, link)
	}
	return link
}

// drawSU2 returns the first row of an SU(2) matrix with the weight exp(alpha Re a) (Creutz, 1980).
func drawSU2(alpha float64, random *rand.Rand) (a, b complex128) {
	for {
		x := 1 + math.Log1p(random.Float64()*math.Expm1(-2*alpha))/alpha
		if radius := math.Sqrt(1 - x*x); random.Float64() < radius {
			cos := 2*random.Float64() - 1
			return complex(x, radius*cos), cmplx.Rect(radius*math.Sqrt(1-cos*cos), 2*math.Pi*random.Float64())
		}
	}
}
