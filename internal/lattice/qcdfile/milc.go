package qcdfile

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/lattice/sun"
)

// A MILC file is in its writer's byte order, and has float32 links of three rows:
//
//	0 magic u32 | 4 x, y, z, t i32 | 20 time stamp, 64 bytes | 84 order u32, 0 | 88 sum29, sum31 u32 | 96 payload
//
// MILC's versions 1 to 4 wrote no checksum. That layout is only read:
//
//	0 magic u32 | 4 x, y, z, t i32 | 20 two couplings, float32 | 28 payload
const (
	milcMagic  = 20103
	milcHeader = 96
	milcNote   = "milc/time_stamp"

	oldMILCMagic  = 59354
	oldMILCHeader = 28
)

var milcForm = sun.Form{Bits: 32, Rows: 3, Colours: 3}

// milcMagics are the magic of this layout, and those of older ones.
var milcMagics = []uint32{milcMagic, oldMILCMagic, 53546}

func milcOrder(start []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(start) >= 4 && slices.Contains(milcMagics, order.Uint32(start)) {
			return order
		}
	}
	return nil
}

func extentsAt(b []byte, order binary.ByteOrder) (dims []int) {
	for i := range 4 {
		dims = append(dims, int(int32(order.Uint32(b[4*i:]))))
	}
	return dims
}

func parseMILC(b []byte, size int) (*File, error) {
	order := milcOrder(b)
	if old, ok := parseOldMILC(b, size, order); ok {
		return old, nil
	}
	if magic := order.Uint32(b); magic != milcMagic {
		return nil, errs.Unsupported("the MILC file has an older layout that paso does not read, or is no gauge field: its magic number is %d and not %d", magic, milcMagic)
	}
	if size < milcHeader {
		return nil, errs.Damaged("a MILC header has %d bytes, and the file has %d", milcHeader, size)
	}
	if order.Uint32(b[84:]) != 0 {
		return nil, errs.Unsupported("the MILC file lists its sites in an order of its own")
	}
	field := gaugeField(extentsAt(b[4:], order), milcForm)
	field.Offset = milcHeader
	field.Has = MILCSum
	field.Sums.MILC = [2]uint32{order.Uint32(b[88:]), order.Uint32(b[92:])}
	if order == binary.BigEndian {
		field.Swap = 4
	}
	stamp, _, _ := strings.Cut(string(b[20:84]), "\x00")
	return &File{Format: MILC, Fields: []Field{field}, Notes: Notes{milcNote: {stamp}}}, field.checkSize(size - milcHeader)
}

// parseOldMILC goes by the size too, since propagators had the same magic number.
func parseOldMILC(b []byte, size int, order binary.ByteOrder) (_ *File, ok bool) {
	if size < oldMILCHeader || order.Uint32(b) != oldMILCMagic {
		return nil, false
	}
	field := gaugeField(extentsAt(b[4:], order), milcForm)
	field.Offset = oldMILCHeader
	if order == binary.BigEndian {
		field.Swap = 4
	}
	return &File{Format: MILC, Fields: []Field{field}}, field.checkSize(size-oldMILCHeader) == nil
}

func (f *File) renderMILC() ([]byte, error) {
	field := &f.Fields[0]
	b := make([]byte, milcHeader)
	if slices.Max(field.Dims) > math.MaxInt32 {
		return nil, errs.Invalid("the extents %v do not fit a MILC header", field.Dims)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if field.Swap != 0 {
		order = binary.BigEndian
	}
	for i, n := range append([]int{milcMagic}, field.Dims...) {
		order.PutUint32(b[4*i:], uint32(n))
	}
	stamp := f.Notes.First(milcNote)
	if copied := copy(b[20:84], stamp); copied < len(stamp) {
		return nil, errs.Invalid("attribute %s has %d bytes, and a MILC header has room for 64", milcNote, len(stamp))
	}
	order.PutUint32(b[88:], field.Sums.MILC[0])
	order.PutUint32(b[92:], field.Sums.MILC[1])
	return b, nil
}
