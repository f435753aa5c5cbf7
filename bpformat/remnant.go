package bpformat

import (
	"encoding/binary"
	"math"

	"github.com/paso/paso/internal/base/errs"
)

// Remnant is an extent as it describes itself, for when md.idx cannot be trusted.
type Remnant struct {
	Extent
	// Size is its length in md.0, and Writers the number of its ranks.
	Size, Writers int

	// The rest comes from the trailer, if the extent is Sealed. Entry is nil if its copy there is malformed.
	Entry                *Entry
	Step                 int
	ColumnMajor, Flatten bool
	// Damage is set if the trailer does not vouch for the extent. Then only
	// Variables, and data that passes under Seal, can be believed.
	Damage error
}

// DecodeRemnant reports whether an extent starts at a position in md.0. read returns
// so many bytes of md.0, or as many as there are, and does not reuse them.
func DecodeRemnant(position int, read func(position, size int) []byte) (r Remnant, ok bool) {
	if r.Writers, r.Size = measureRecords(position, read); r.Writers == 0 {
		return r, false
	}
	end, b := r.Size, read(position, r.Size+Lookahead)
	if r.Extent, _, ok = splitExtent(b, r.Writers); !ok || !resemblesMagic(b[end:]) {
		return r, ok
	}
	r.Sealed, r.Seal.Checksums = true, true
	r.Damage = errs.Damaged("the step's checksums are cut short or malformed")
	stepAt := end + trailerHead + bodyHead + 8*r.Writers
	if b = read(position, stepAt+bodyHead); len(b) < stepAt+bodyHead || number(b[stepAt:], 2) > math.MaxInt32 {
		return r, true
	}
	size := stepAt + bodyHead + 8*r.Writers*(2*number(b[stepAt:], 2)+1) + trailerTail
	if number(b[stepAt:], 1) != size {
		return r, true
	}
	if b = read(position, size); len(b) < size {
		return r, true
	}
	t := b[end:]
	r.Size, r.Step, r.ColumnMajor, r.Flatten = size, number(t, 1), t[21] == 'y', t[22] != 0
	r.Seal.Salt, r.variablesCRC = binary.LittleEndian.Uint32(t[16:]), binary.LittleEndian.Uint32(b[size-trailerTail:])
	entry := &Entry{number: r.Step, writers: b[end+trailerHead : stepAt], step: b[stepAt : size-trailerTail]}
	if entry.Writers() == r.Writers {
		r.Entry, r.Damage = entry, r.checkTrailer(&Header{orderAt: t[21], flattenAt: t[22]}, entry, b, end)
	}
	return r, true
}

// measureRecords finds the one number of writers with which an extent's sizes add up, or returns 0.
func measureRecords(position int, read func(position, size int) []byte) (writers, size int) {
	first := read(position, 8)
	if len(first) < 8 {
		return 0, 0
	}
	total, sum := number(first, 0), 0
	for ; sum < total && writers < maxWriters; writers++ {
		pair := read(position+8+16*writers, 16)
		if len(pair) < 16 || (number(pair, 0)|number(pair, 1))%8 != 0 || writers == 0 && number(pair, 0) == 0 {
			return 0, 0
		}
		sum += 16 + number(pair, 0) + number(pair, 1)
	}
	if sum != total {
		return 0, 0
	}
	return writers, 8 + total
}

// resemblesMagic keeps a trailer that is hit or cut from making its step pass for one of ADIOS2's.
func resemblesMagic(b []byte) bool {
	same := 0
	for i := range b {
		if b[i] == trailerMagic[i] {
			same++
		}
	}
	return 2*same > len(b)
}
