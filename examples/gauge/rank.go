package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/lattice"
)

const numbersPerSite = 4 * 3 * 3

// A rank has some time slices of the lattice.
type rank struct {
	settings
	comm    transport.Comm
	halo    *transport.Halo[complex128]
	shape   []int
	box     selection.Box
	strides [4]int // from a site to the next along x, y, z and t
	slice   int    // sites in a time slice

	numbers memspace.Buffer[complex128] // the memory of links, as the halo sees it

	// This is what a checkpoint keeps.
	links      []lattice.Gauge // with a ghost slice at each end
	generators []rand.PCG      // one for each site, so no number depends on the split
	sweep      int64
}

// newRank makes a cold start: all links are 1.
func newRank(ctx context.Context, comm transport.Comm, s settings) (r *rank, err error) {
	n := s.size
	if comm.Size() > n {
		return nil, fmt.Errorf("%d ranks cannot share %d time slices", comm.Size(), n)
	}
	r = &rank{settings: s, comm: comm, shape: []int{n, n, n, n}, strides: [4]int{1, n, n * n, n * n * n}, slice: n * n * n}
	// To the halo, a time slice is one row of complex numbers.
	r.halo, err = transport.NewHalo[complex128](ctx, comm, transport.HaloSpec{
		Shape: []int{n, r.slice * numbersPerSite}, Grid: selection.Grid{comm.Size(), 1},
		Width: []int{1, 0}, Periodic: []bool{true, false},
	})
	if err != nil {
		return nil, err
	}
	r.box = selection.All(r.shape...)
	r.box.Start[0], r.box.Count[0] = r.halo.Box().Start[0], r.halo.Box().Count[0]

	r.numbers = memspace.Wrap(make([]complex128, (r.box.Size()+2*r.slice)*numbersPerSite))
	sites, err := engine.AsElements[lattice.Gauge](r.numbers)
	if err != nil {
		return nil, errors.Join(err, r.halo.Close())
	}
	r.links, _ = sites.Host()
	for i := range r.links {
		r.links[i] = lattice.Gauge{unit, unit, unit, unit}
	}
	r.generators = make([]rand.PCG, r.box.Size())
	for i := range r.generators {
		// Seeds that lie close together would give related streams, so they are scrambled first.
		seeds := rand.NewPCG(s.seed, uint64(r.box.Start[0]*r.slice+i))
		r.generators[i].Seed(seeds.Uint64(), seeds.Uint64())
	}
	return r, nil
}

func (r *rank) interior() []lattice.Gauge { return r.links[r.slice : len(r.links)-r.slice] }

func (r *rank) exchange(ctx context.Context) error {
	if err := r.halo.Start(ctx, r.numbers); err != nil {
		return err
	}
	return r.halo.Wait(ctx)
}

// step returns the place in r.links that is one site forward (by 1) or back (by -1) along mu.
func (r *rank) step(at, mu, by int) int {
	if mu == 3 {
		return at + by*r.slice
	}
	x := at / r.strides[mu] % r.size
	return at + ((x+by+r.size)%r.size-x)*r.strides[mu]
}

// staples returns the sum of the six paths that close a plaquette with a link.
func (r *rank) staples(at, mu int) (sum lattice.Link) {
	u := r.links
	ahead := r.step(at, mu, 1)
	for nu := range 4 {
		if nu != mu {
			up, down, across := r.step(at, nu, 1), r.step(at, nu, -1), r.step(ahead, nu, -1)
			sum = add(sum, mul(u[ahead][nu], adjoint(mul(u[at][nu], u[up][mu]))))
			sum = add(sum, mul(adjoint(mul(u[down][mu], u[across][nu])), u[down][nu]))
		}
	}
	return sum
}

// update does one sweep. Links of one direction and parity are not in each
// other's staples, so their order, and the rank that has them, does not matter.
func (r *rank) update(ctx context.Context) error {
	for mu := range 4 {
		for parity := range 2 {
			for i := range r.generators {
				// The size is even, so each quotient has the parity of its coordinate.
				if (i+i/r.strides[1]+i/r.strides[2]+i/r.slice+r.box.Start[0])%2 == parity {
					at := r.slice + i
					r.links[at][mu] = heatBath(r.links[at][mu], r.staples(at, mu), r.beta, rand.New(&r.generators[i]))
				}
			}
			if err := r.exchange(ctx); err != nil {
				return err
			}
		}
	}
	r.sweep++
	return nil
}

// plaquette adds up slice by slice, so that it rounds alike on any number of ranks.
func (r *rank) plaquette(ctx context.Context) (mean float64, err error) {
	sums := make([]float64, r.size)
	for i, site := range r.interior() {
		for mu, link := range site {
			loops := mul(link, r.staples(r.slice+i, mu))
			sums[r.box.Start[0]+i/r.slice] += real(loops[0][0] + loops[1][1] + loops[2][2])
		}
	}
	err = transport.AllReduce(ctx, r.comm, transport.Sum, sums)
	for _, sum := range sums {
		mean += sum
	}
	const traces = 4 * 6 * 3 // links of a site, plaquettes of a link, colours
	return mean / float64(traces*r.size*r.slice), err
}
