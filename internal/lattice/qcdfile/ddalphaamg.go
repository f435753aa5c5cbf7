package qcdfile

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/raw"
)

// A DDalphaAMG file has the header and the size of an openQCD file, so only its links tell it from one:
//
//	0 t, z, y, x i32 | 16 three times the plaquette, float64 | 24 payload
//
// The payload has all sites, x fastest. Each has its links along t, z, y and x in turn.

// AsDDalphaAMG returns what a file that was parsed as openQCD's is, if DDalphaAMG wrote it.
func (f *File) AsDDalphaAMG() File {
	field := f.Fields[0]
	field.Dims = []int{field.Dims[2], field.Dims[1], field.Dims[0], field.Dims[3]}
	return File{Format: DDalphaAMG, Fields: []Field{field}}
}

// plaquetteSamples gives a mean whose standard error is about 0.02.
const plaquetteSamples = 128

// SamplePlaquette estimates the plaquette of an openQCD or DDalphaAMG file from a few hundred links.
// It passes over those that damage has made impossible.
func (f *File) SamplePlaquette(readAt func(b []byte, offset int) error) (float64, error) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]plaquetteLinks, plaquetteSamples)
	for i := range samples {
		var at [4]int
		for axis := range at {
			at[axis] = random.IntN(f.Fields[0].Dims[axis])
		}
		mu := random.IntN(4)
		samples[i] = f.linksAround(at, mu, (mu+1+random.IntN(3))%4)
	}
	return meanPlaquette(samples, readAt)
}

// SamplePlaquetteInOneRead is SamplePlaquette for a file in which each read waits for a server. It
// takes sites that follow each other from the middle on, in the plane of the file's two fastest axes.
func (f *File) SamplePlaquetteInOneRead(readAt func(b []byte, offset int) error) (float64, error) {
	dims := f.Fields[0].Dims
	fastestFirst := [4]int{2, 1, 0, 3}
	if f.Format == DDalphaAMG {
		fastestFirst = [4]int{0, 1, 2, 3}
	}
	samples := make([]plaquetteLinks, plaquetteSamples)
	start, end := math.MaxInt, 0
	for i := range samples {
		var at [4]int
		rest := f.Fields[0].Sites()/2 + i
		for _, axis := range fastestFirst {
			at[axis] = rest % dims[axis]
			rest /= dims[axis]
		}
		samples[i] = f.linksAround(at, fastestFirst[0], fastestFirst[1])
		start = min(start, slices.Min(samples[i][:]))
		end = max(end, slices.Max(samples[i][:])+sun.WholeSU3.Unit())
	}
	stored := make([]byte, end-start)
	if err := readAt(stored, start); err != nil {
		return 0, err
	}
	return meanPlaquette(samples, func(b []byte, offset int) error {
		copy(b, stored[offset-start:])
		return nil
	})
}

// plaquetteLinks is the offsets of four links in a file.
type plaquetteLinks [4]int

func (f *File) linksAround(at [4]int, mu, nu int) plaquetteLinks {
	field := &f.Fields[0]
	offsetOf := func(at [4]int, mu int) int { return field.Offset + f.linkNumber(at, mu)*sun.WholeSU3.Unit() }
	return plaquetteLinks{
		offsetOf(at, mu), offsetOf(ahead(field.Dims, at, mu), nu),
		offsetOf(at, nu), offsetOf(ahead(field.Dims, at, nu), mu),
	}
}

func meanPlaquette(samples []plaquetteLinks, readAt func(b []byte, offset int) error) (float64, error) {
	sum := 0.0
	for _, offsets := range samples {
		var links [4]sun.Matrix
		for i, offset := range offsets {
			if err := readAt(raw.Bytes(links[i:i+1]), offset); err != nil {
				return 0, err
			}
		}
		if p := kernel.Plaquette(&links[0], &links[1], &links[2], &links[3]) / 3; math.Abs(p) < 1.001 {
			sum += p
		}
	}
	return sum / float64(len(samples)), nil
}

func ahead(dims []int, at [4]int, mu int) [4]int {
	at[mu] = after(at[mu], dims[mu])
	return at
}

// after returns the next position on a periodic axis.
func after(i, extent int) int {
	if i+1 == extent {
		return 0
	}
	return i + 1
}

// linkNumber returns the place in the payload of the link that leaves the site x, y, z, t in direction mu.
func (f *File) linkNumber(at [4]int, mu int) int {
	dims := f.Fields[0].Dims
	var places [4]LinkPlace
	f.Format.PlaceLinks(&places, dims, at[0], at[1], at[2], at[3])
	return 4*dims[0]*dims[1]*dims[2]*places[mu].Slice + places[mu].Link
}

// LinkPlace is a time slice of a payload, and the number of a link in that.
type LinkPlace struct{ Slice, Link int }

// PlaceLinks finds the links that leave a site along x, y, z and t, in an openQCD or DDalphaAMG payload.
func (f Format) PlaceLinks(places *[4]LinkPlace, dims []int, x, y, z, t int) {
	nx, ny, nz, nt := dims[0], dims[1], dims[2], dims[3]
	if f == DDalphaAMG {
		for mu := range places {
			places[mu] = LinkPlace{t, 4*(x+nx*(y+ny*z)) + 3 - mu}
		}
		return
	}
	firstOf := func(x, y, z int) int { return (z + nz*(y+ny*x)) >> 1 * 8 }
	here := firstOf(x, y, z)
	if (x+y+z+t)&1 == 1 {
		places[0] = LinkPlace{t, here + 2}
		places[1] = LinkPlace{t, here + 4}
		places[2] = LinkPlace{t, here + 6}
		places[3] = LinkPlace{t, here}
		return
	}
	// An even site's link is with the odd site where it arrives.
	places[0] = LinkPlace{t, firstOf(after(x, nx), y, z) + 3}
	places[1] = LinkPlace{t, firstOf(x, after(y, ny), z) + 5}
	places[2] = LinkPlace{t, firstOf(x, y, after(z, nz)) + 7}
	places[3] = LinkPlace{after(t, nt), here + 1}
}
