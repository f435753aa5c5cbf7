package sun

import (
	"math/cmplx"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/raw"
)

// Field describes a periodic gauge field. A site has its links along x, y, z and t, whole and in float64.
type Field struct {
	// Dims are the extents along x, y, z and t.
	Dims    [4]int
	Colours int
}

// siteLength returns how many complex numbers a site has.
func (f Field) siteLength() int { return 4 * f.Colours * f.Colours }

// Traces are sums of real traces: of the six plaquettes, and of the four links, of some sites.
type Traces struct{ Plaquettes, Links float64 }

func (t *Traces) Add(other Traces) {
	t.Plaquettes += other.Plaquettes
	t.Links += other.Links
}

// Means returns the plaquette and the link trace of a field of so many sites. Both are 1 for unit links.
func (t Traces) Means(sites, colours int) (plaquette, linkTrace float64) {
	return t.Plaquettes / float64(6*colours*sites), t.Links / float64(4*colours*sites)
}

// MeasureSlice sums over one time slice, given the next.
// The order of the sum, and so its rounding, does not depend on the threads.
func (f Field) MeasureSlice(slice, next []complex128, threads int) Traces {
	planes := make([]Traces, f.Dims[2])
	_ = parallel.Do(len(planes), threads, func(tasks *parallel.Tasks) error { // which cannot fail
		for z, ok := tasks.Next(); ok; z, ok = tasks.Next() {
			planes[z] = f.measurePlane(slice, next, z)
		}
		return nil
	})
	return Total(planes)
}

func (f Field) measurePlane(slice, next []complex128, z int) (sum Traces) {
	nx, ny, nz := f.Dims[0], f.Dims[1], f.Dims[2]
	sites, nextSites := raw.Slice[siteSU3](raw.Bytes(slice)), raw.Slice[siteSU3](raw.Bytes(next))
	length := f.siteLength()
	for y := range ny {
		for x := range nx {
			n := x + nx*(y+ny*z)
			alongX := n - x + (x+1)%nx
			alongY := x + nx*((y+1)%ny+ny*z)
			alongZ := x + nx*(y+ny*((z+1)%nz))
			if f.Colours == 3 {
				ahead := [4]*siteSU3{&sites[alongX], &sites[alongY], &sites[alongZ], &nextSites[n]}
				sum.Add(measureSiteSU3(&sites[n], &ahead))
				continue
			}
			ahead := [4][]complex128{slice[alongX*length:], slice[alongY*length:], slice[alongZ*length:], next[n*length:]}
			sum.Add(measureSite(f.Colours, slice[n*length:], &ahead))
		}
	}
	return sum
}

// MeasureSlices sums over each time slice from first up to end. It holds two at a time, which load fills.
func (f Field) MeasureSlices(first, end, threads int, load func(dst []byte, t int) error) (traces []Traces, err error) {
	if first == end {
		return nil, nil
	}
	length := f.Dims[0] * f.Dims[1] * f.Dims[2] * f.siteLength()
	slice, next := make([]complex128, length), make([]complex128, length)
	if err := load(raw.Bytes(next), first); err != nil {
		return nil, err
	}
	for t := first; t < end; t++ {
		slice, next = next, slice
		if err := load(raw.Bytes(next), (t+1)%f.Dims[3]); err != nil {
			return traces, err
		}
		traces = append(traces, f.MeasureSlice(slice, next, threads))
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

// measureSite is given a site, and its neighbours along x, y, z and t.
func measureSite(colours int, here []complex128, ahead *[4][]complex128) (sum Traces) {
	link := func(site []complex128, mu int) []complex128 { return site[mu*colours*colours:][:colours*colours] }
	for mu := range ahead {
		for i := range colours {
			sum.Links += real(link(here, mu)[i*colours+i])
		}
		for nu := mu + 1; nu < len(ahead); nu++ {
			sum.Plaquettes += plaquette(colours, link(here, mu), link(ahead[mu], nu), link(here, nu), link(ahead[nu], mu))
		}
	}
	return sum
}

// plaquette returns the real trace of a b (c d)^†, for matrices of n by n.
func plaquette(n int, a, b, c, d []complex128) (trace float64) {
	for i := range n {
		for j := range n {
			var ab, cd complex128
			for k := range n {
				ab += times(a[i*n+k], b[k*n+j])
				cd += times(c[i*n+k], d[k*n+j])
			}
			trace += real(times(ab, cmplx.Conj(cd)))
		}
	}
	return trace
}

type siteSU3 = [4]Matrix

func measureSiteSU3(here *siteSU3, ahead *[4]*siteSU3) (sum Traces) {
	for mu := range here {
		sum.Links += real(here[mu][0][0] + here[mu][1][1] + here[mu][2][2])
		for nu := mu + 1; nu < len(here); nu++ {
			sum.Plaquettes += kernel.Plaquette(&here[mu], &ahead[mu][nu], &here[nu], &ahead[nu][mu])
		}
	}
	return sum
}
