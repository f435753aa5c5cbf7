package lattice_test

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/lattice"
)

var unit = lattice.Link{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

func times(a, b lattice.Link) (c lattice.Link) {
	for n := range 27 {
		i, j, k := n/9, n/3%3, n%3
		c[i][j] += a[i][k] * b[k][j]
	}
	return c
}

func dagger(a lattice.Link) (b lattice.Link) {
	for n := range 9 {
		b[n/3][n%3] = cmplx.Conj(a[n%3][n/3])
	}
	return b
}

// randomLink multiplies rotations in the three SU(2) subgroups.
func randomLink(r *rand.Rand) lattice.Link {
	link := unit
	for i := range 3 {
		sin, cos := math.Sincos(r.Float64() * 7)
		a, b, j, turn := cmplx.Rect(cos, r.Float64()*7), cmplx.Rect(sin, r.Float64()*7), (i+1)%3, unit
		turn[i][i], turn[i][j], turn[j][i], turn[j][j] = a, b, -cmplx.Conj(b), cmplx.Conj(a)
		link = times(link, turn)
	}
	return link
}

// transform applies a random gauge transformation.
func transform(shape []int, sites []lattice.Gauge) {
	r, g := rand.New(rand.NewPCG(1, 2)), make([]lattice.Link, len(sites))
	for n := range g {
		g[n] = randomLink(r)
	}
	for n := range sites {
		for mu, step := 0, 1; mu < 4; mu++ {
			extent := shape[3-mu]
			x := n / step % extent
			sites[n][mu] = times(times(g[n], sites[n][mu]), dagger(g[n+((x+1)%extent-x)*step]))
			step *= extent
		}
	}
}

func TestPlaquetteIsGaugeInvariant(t *testing.T) {
	shape := []int{5, 4, 3, 2}
	measure := func(sites []lattice.Gauge) (float64, float64) {
		plaquette, trace, err := lattice.Plaquette(shape, sites)
		require.NoError(t, err)
		return plaquette, trace
	}
	sites := slices.Repeat([]lattice.Gauge{{unit, unit, unit, unit}}, 120)
	plaquette, trace := measure(sites)
	assert.Equal(t, []float64{1, 1}, []float64{plaquette, trace})

	// One link of trace -1 spoils the six plaquettes that it is in.
	spoilt := slices.Clone(sites)
	spoilt[77][2] = lattice.Link{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}
	for want, field := range map[float64][]lattice.Gauge{1: sites, 1 - 6*4.0/(18*120): spoilt} {
		transform(shape, field)
		plaquette, trace = measure(field)
		assert.InDelta(t, want, plaquette, 1e-13)
		assert.Less(t, trace, 0.2)
	}
	for _, bad := range [][]int{nil, {120}, {5, 4, 3, 3}, {-5, -4, 3, 2}, {math.MaxInt, 4, 3, 2}} {
		_, _, err := lattice.Plaquette(bad, sites)
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
}

func TestTwoRowsRebuildTheThird(t *testing.T) {
	want := []lattice.Link{randomLink(rand.New(rand.NewPCG(3, 4)))}
	for precision, tolerance := range map[lattice.Precision]float64{lattice.IEEE32: 1e-6, lattice.IEEE64: 1e-14} {
		codec, got := lattice.TwoRows[lattice.Link](precision), make([]lattice.Link, 1)
		stored := make([]byte, codec.Encoding().Size())
		require.Len(t, stored, 12*int(precision)/8)
		codec.Encode(stored, want)
		codec.Decode(got, stored)
		for n := range 9 {
			assert.Less(t, cmplx.Abs(want[0][n/3][n%3]-got[0][n/3][n%3]), tolerance)
		}
	}
}

func TestGeneratorGoesOnAfterARestart(t *testing.T) {
	codec, stored := variable.CodecsOf[rand.PCG]()[0], make([]byte, 32)
	saved, restored := []rand.PCG{*rand.NewPCG(1, 2), *rand.NewPCG(3, 4)}, make([]rand.PCG, 2)
	saved[0].Uint64()
	codec.Encode(stored, saved)
	assert.Equal(t, []byte{3, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0}, stored[16:])
	codec.Decode(restored, stored)
	for i := range saved {
		assert.Equal(t, saved[i].Uint64(), restored[i].Uint64())
	}
}

func TestEvenOdd(t *testing.T) {
	place, err := lattice.EvenOdd(selection.Box{Start: []int{2, 1}, Count: []int{2, 4}})
	require.NoError(t, err)
	for site, want := range []int{4, 0, 5, 1, 2, 6, 3, 7} {
		assert.Equal(t, want, place(site))
	}
	for _, bad := range []selection.Box{{}, selection.All(2, 3), selection.All(0, 2), selection.All(-2), {Count: []int{2}}} {
		_, err := lattice.EvenOdd(bad)
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
}

func TestChecksumsOfBoxesCombine(t *testing.T) {
	shape, codec := []int{2, 40}, lattice.Codec[lattice.Real](lattice.IEEE32)
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		var want, got lattice.Sums
		sites := make([]lattice.Real, 80)
		for n := range sites {
			sites[n] = lattice.Real(n) + 0.25
			word, stored := math.Float32bits(float32(sites[n])), make([]byte, 4)
			order.PutUint32(stored, word)
			want.NERSC += word
			for i, period := range []int{29, 31} {
				want.SciDAC[i] ^= bits.RotateLeft32(crc32.ChecksumIEEE(stored), n%period)
				want.MILC[i] ^= bits.RotateLeft32(word, n%period)
			}
		}
		for _, x := range []int{20, 0} {
			part, err := lattice.Checksums(codec, order, shape, selection.Box{Start: []int{0, x}, Count: []int{2, 20}}, slices.Concat(sites[x:][:20], sites[40+x:][:20]))
			require.NoError(t, err)
			got = got.Combine(part)
		}
		assert.Equal(t, want, got, order)
		_, err := lattice.Checksums(codec, order, shape, selection.All(shape...), sites[1:])
		assert.ErrorIs(t, err, errs.ErrInvalid)
		_, err = lattice.Checksums(nil, order, shape, selection.All(shape...), sites)
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
}
