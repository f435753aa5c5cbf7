package su3

import (
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
)

// Site is the links that leave a site, along x, y, z and t.
type Site = [4]Matrix

// Traces are sums of real traces: of the six plaquettes, and of the four links, of some sites.
type Traces struct{ Plaquettes, Links float64 }

func (t *Traces) Add(other Traces) {
	t.Plaquettes += other.Plaquettes
	t.Links += other.Links
}

// Means returns the plaquette and the link trace of a field of so many sites. Both are 1 for unit links.
func (t Traces) Means(sites int) (plaquette, linkTrace float64) {
	return t.Plaquettes / float64(18*sites), t.Links / float64(12*sites)
}

// MeasureSlice sums over one time slice of nx by ny by nz sites, given the next.
// The order of the sum, and so its rounding, does not depend on the threads.
func MeasureSlice(nx, ny, nz int, slice, next []Site, threads int) Traces {
	planes := make([]Traces, nz)
	_ = parallel.Do(nz, threads, func(tasks *parallel.Tasks) error { // which cannot fail
		for z, ok := tasks.Next(); ok; z, ok = tasks.Next() {
			var sum Traces
			for y := range ny {
				for x := range nx {
					n := x + nx*(y+ny*z)
					ahead := [4]*Site{&slice[n-x+(x+1)%nx], &slice[x+nx*((y+1)%ny+ny*z)], &slice[x+nx*(y+ny*((z+1)%nz))], &next[n]}
					sum.Add(measureSite(&slice[n], &ahead))
				}
			}
			planes[z] = sum
		}
		return nil
	})
	return Total(planes)
}

// MeasureSlices sums over each time slice from first up to end, of a field whose
// extents along x, y, z and t are dims. It holds two at a time, which load fills.
func MeasureSlices(dims [4]int, first, end, threads int, load func(dst []Site, t int) error) (traces []Traces, err error) {
	if first == end {
		return nil, nil
	}
	sites := dims[0] * dims[1] * dims[2]
	slice, next := make([]Site, sites), make([]Site, sites)
	if err := load(next, first); err != nil {
		return nil, err
	}
	for t := first; t < end; t++ {
		slice, next = next, slice
		if err := load(next, (t+1)%dims[3]); err != nil {
			return traces, err
		}
		traces = append(traces, MeasureSlice(dims[0], dims[1], dims[2], slice, next, threads))
	}
	return traces, nil
}

// Total adds up the traces in order.
func Total(traces []Traces) (total Traces) {
	for _, t := range traces {
		total.Add(t)
	}
	return total
}

func measureSite(here *Site, ahead *[4]*Site) (sum Traces) {
	for mu := range here {
		sum.Links += real(here[mu][0][0] + here[mu][1][1] + here[mu][2][2])
		for nu := mu + 1; nu < len(here); nu++ {
			sum.Plaquettes += kernel.Plaquette(&here[mu], &ahead[mu][nu], &here[nu], &ahead[nu][mu])
		}
	}
	return sum
}
