package sun

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
)

// randomLink is a product of SU(2) rotations, each of two rows.
func randomLink(random *rand.Rand, n int) []complex128 {
	link := make([]complex128, n*n)
	for i := range n {
		link[i*n+i] = 1
	}
	for range 4 * n {
		i := random.IntN(n)
		j := (i + 1 + random.IntN(n-1)) % n
		sin, cos := math.Sincos(7 * random.Float64())
		a, b := cmplx.Rect(cos, 7*random.Float64()), cmplx.Rect(sin, 7*random.Float64())
		for k := range n {
			upper, lower := link[i*n+k], link[j*n+k]
			link[i*n+k] = a*upper + b*lower
			link[j*n+k] = cmplx.Conj(a)*lower - cmplx.Conj(b)*upper
		}
	}
	return link
}

func TestTheLastRowIsRebuiltForAnyColours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 2; n <= MaxColours; n++ {
		for bits, within := range map[int]float64{32: 1e-6, 64: 1e-13} {
			reduced := Form{Bits: bits, Rows: n - 1, Colours: n}
			links := append(randomLink(random, n), make([]complex128, n*n)...) // the second is of an open boundary
			links = append(links, randomLink(random, n)...)
			stored, got := make([]byte, 3*reduced.Unit()), make([]complex128, len(links))
			Convert(stored, reduced, raw.Bytes(links), reduced.Whole())
			Convert(raw.Bytes(got), reduced.Whole(), stored, reduced)
			for i := range links {
				require.Less(t, cmplx.Abs(got[i]-links[i]), within, "number %d of %v", i, reduced)
			}
			assert.True(t, IsUnitary(stored[:reduced.Unit()], reduced))
			assert.False(t, IsUnitary(stored[reduced.Unit():][:reduced.Unit()], reduced))
		}
	}
}

func TestTheGeneralPlaquetteIsThatOfSU3(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var sites [5][]complex128
	var sitesSU3 [5]*siteSU3
	for i := range sites {
		for range 4 {
			sites[i] = append(sites[i], randomLink(random, 3)...)
		}
		sitesSU3[i] = &raw.Slice[siteSU3](raw.Bytes(sites[i]))[0]
	}
	want := measureSiteSU3(sitesSU3[0], (*[4]*siteSU3)(sitesSU3[1:]))
	got := measureSite(3, sites[0], (*[4][]complex128)(sites[1:]))
	assert.InDelta(t, want.Plaquettes, got.Plaquettes, 1e-14)
	assert.InDelta(t, want.Links, got.Links, 1e-14)
}
