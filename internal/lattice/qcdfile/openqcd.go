package qcdfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// An openQCD file is little-endian, and has float64 links of three rows:
//
//	0 t, x, y, z i32 | 16 three times the plaquette, float64 | 24 payload
//
// The payload has the odd sites only, t slowest and z fastest. Each has, for t, x,
// y and z in turn, its own link and the one that arrives from behind.
const openQCDHeader = 24

func evenExtents(dims []int) bool {
	return !slices.ContainsFunc(dims, func(n int) bool { return n < 2 || n%2 != 0 || n > 1<<12 })
}

// parseOpenQCD has nothing to go by but the size, so it comes last.
func parseOpenQCD(b []byte, size int) (*File, error) {
	if size < openQCDHeader {
		return nil, errs.Damaged("the file has %d bytes, and the shortest header of a lattice file has %d", size, openQCDHeader)
	}
	dims := extentsAt(b, binary.LittleEndian)
	if !evenExtents(dims) {
		return nil, ErrUnknownFormat
	}
	field := gaugeField(append(dims[1:], dims[0]), sun.WholeSU3)
	field.Offset = openQCDHeader
	field.Plaquette = strconv.FormatFloat(math.Float64frombits(binary.LittleEndian.Uint64(b[16:]))/3, 'e', 16, 64)
	if err := field.checkSize(size - openQCDHeader); err != nil {
		return nil, fmt.Errorf("it starts like a DDalphaAMG or openQCD file: %w", err)
	}
	return &File{Format: OpenQCD, Fields: []Field{field}}, nil
}

func (f *File) renderOpenQCD() (b []byte, _ error) {
	field := &f.Fields[0]
	if !evenExtents(field.Dims) {
		return nil, errs.Invalid("an openQCD file needs even extents up to 4096, not %v", field.Dims)
	}
	for _, n := range []int{field.Dims[3], field.Dims[0], field.Dims[1], field.Dims[2]} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	plaquette, _ := strconv.ParseFloat(strings.TrimSpace(field.Plaquette), 64) // 0 until it is known
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(3*plaquette)), nil
}

// OpenQCDLink says where link i of a time slice of an openQCD payload belongs:
// at which site of a lexicographic slice, and in which direction, from 0 for x.
// If earlier is set, that is in the slice before.
func OpenQCDLink(dims []int, t, i int) (site, mu int, earlier bool) {
	half := dims[2] / 2
	at := [3]int{i / 8 / half / dims[1], i / 8 / half % dims[1]}
	at[2] = 2*(i/8%half) + (t+at[0]+at[1]+1)%2
	mu = (i%8/2 + 3) % 4
	behind := i%2 == 1
	if behind && mu < 3 {
		at[mu] = (at[mu] + dims[mu] - 1) % dims[mu]
	}
	return at[0] + dims[0]*(at[1]+dims[1]*at[2]), mu, behind && mu == 3
}
