package lattice

import (
	"encoding/binary"
	"reflect"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/system/cores"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Sums are the checksums that the file formats keep of a field, as it is stored.
type Sums struct {
	NERSC uint32
	// SciDAC has suma and sumb, and MILC has sum29 and sum31.
	SciDAC, MILC [2]uint32
}

// Combine returns the sums of the sites of s and of other together, in any order.
func (s Sums) Combine(other Sums) Sums {
	both := qcdfile.Sums(s)
	both.Merge(qcdfile.Sums(other))
	return Sums(both)
}

// Checksums returns the sums that a file would have of some sites: those of a box
// in a lattice of the given shape, stored by a codec in a byte order. Combine those of all ranks.
func Checksums[T any](codec variable.Codec[T], order binary.ByteOrder, shape []int, box selection.Box, sites []T) (Sums, error) {
	if codec == nil || order == nil {
		return Sums{}, errs.Invalid("checksums need a codec and a byte order")
	}
	encoding := codec.Encoding()
	if err := box.Check(shape); err != nil {
		return Sums{}, err
	}
	word := encoding.Type.Size()
	if len(sites) != box.Size() || len(shape) == 0 || word != 4 && word != 8 {
		return Sums{}, errs.Invalid("checksums need the box's %d sites, not %d, and numbers of 32 or 64 bits", box.Size(), len(sites))
	}
	if encoding.Name == qcdfile.Sitmo || encoding.Name == qcdfile.Ranlux48 {
		word = 4 // Grid reverses the bytes of each half of a generator's words
	}
	if order.Uint16([]byte{1, 0}) == 1 {
		word = 0
	}
	var sums qcdfile.Sums
	row := box.Count[len(shape)-1]
	stored := make([]byte, row*encoding.Size())
	for i := 0; i < len(sites); i += row {
		codec.Encode(stored, sites[i:i+row])
		sums.ToFile(qcdfile.AllSums, stored, encoding.Size(), qcdfile.SiteNumber(shape, box.Start, box.Count, i), word)
	}
	return Sums(sums), nil
}

// Plaquette returns the mean plaquette and link trace of a whole periodic field
// of shape t, z, y, x. Both are 1 for unit links. L is a link of any number of colours.
func Plaquette[L any](shape []int, sites [][4]L) (plaquette, linkTrace float64, err error) {
	link := fieldOf(reflect.TypeFor[L]())
	if link.Kind != qcdfile.Link {
		return 0, 0, errs.Invalid("%v is not a link, which is declared as [N][N]complex128", reflect.TypeFor[L]())
	}
	if volume, ok := selection.Size(shape...); !ok || len(shape) != 4 || volume != len(sites) || volume == 0 {
		return 0, 0, errs.Invalid("%d sites are not a lattice of four dimensions and shape %v", len(sites), shape)
	}
	var sum sun.Traces
	field := sun.Field{Dims: [4]int{shape[3], shape[2], shape[1], shape[0]}, Colours: link.Colours()}
	all := raw.Slice[complex128](raw.Bytes(sites))
	size := len(all) / shape[0]
	for t := range shape[0] {
		sum.Add(field.MeasureSlice(all[t*size:], all[(t+1)%shape[0]*size:], cores.Own()))
	}
	plaquette, linkTrace = sum.Means(len(sites), field.Colours)
	return plaquette, linkTrace, nil
}

// EvenOdd returns, for engine.Reordered, where each site of a box is in memory
// that has the even sites first, each half in lexicographic order. A site is even
// if its coordinates in the whole lattice add up to an even number. The box's last extent must be even.
func EvenOdd(box selection.Box) (func(site int) int, error) {
	size, ok := selection.Size(box.Count...)
	last := len(box.Count) - 1
	if !ok || size == 0 || len(box.Start) != len(box.Count) || last < 0 || box.Count[last]%2 != 0 {
		return nil, errs.Invalid("even/odd order needs a box with an even last extent, but the box is (%v)", box)
	}
	box = box.Clone()
	return func(site int) int {
		parity := 0
		rest := site
		for axis := last; axis >= 0; axis-- {
			parity += box.Start[axis] + rest%box.Count[axis]
			rest /= box.Count[axis]
		}
		return site/2 + (parity&1)*(size/2)
	}, nil
}
