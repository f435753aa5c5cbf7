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

// ReadFunc returns so many bytes of a file, or as many as there are, and does not reuse them.
type ReadFunc func(position, size int) []byte

// number returns the word at a position, or -1 if the file lacks it.
func (read ReadFunc) number(position int) int {
	word := read(position, 8)
	if len(word) < 8 {
		return -1
	}
	return number(word, 0)
}

// LeastExtent is less than any extent takes.
const LeastExtent = 48

// DecodeRemnant reports whether an extent starts at a position in md.0.
func DecodeRemnant(position int, read ReadFunc) (r Remnant, ok bool) {
	r.Writers, r.Size = measureRecords(position, read)
	if r.Writers == 0 {
		return r, false
	}
	b := read(position, r.Size+Lookahead)
	r.Extent, _, ok = splitExtent(b, r.Writers)
	if ok && resemblesMagic(b[r.Size:]) {
		r.decodeTrailer(position, read)
	}
	return r, ok
}

func (r *Remnant) decodeTrailer(position int, read ReadFunc) {
	r.Sealed = true
	r.Seal.Checksums = true
	r.Damage = errs.Damaged("the step's checksums are cut short or malformed")
	trailerAt := r.Size
	stepAt := trailerAt + trailerHead + bodyHead + 8*r.Writers
	flushes := read.number(position + stepAt + 16)
	if flushes < 0 || flushes > math.MaxInt32 {
		return
	}
	size := stepAt + bodyHead + 8*r.Writers*(2*flushes+1) + trailerTail
	if read.number(position+stepAt+8) != size {
		return
	}
	b := read(position, size)
	if len(b) < size {
		return
	}
	trailer := b[trailerAt:]
	header := Header{orderAt: trailer[trailerOrderAt], flattenAt: trailer[trailerFlattenAt]}
	r.Size = size
	r.Step = number(trailer[trailerStepAt:], 0)
	r.ColumnMajor = header.ColumnMajor()
	r.Flatten = header.Flatten()
	r.Seal.Salt = binary.LittleEndian.Uint32(trailer[trailerSaltAt:])
	r.variablesCRC = binary.LittleEndian.Uint32(b[size-trailerTail:])
	entry := &Entry{number: r.Step, writers: b[trailerAt+trailerHead : stepAt], step: b[stepAt : size-trailerTail]}
	if entry.Writers() == r.Writers {
		r.Entry = entry
		r.Damage = r.checkTrailer(&header, entry, b, trailerAt)
	}
}

// measureRecords finds the one number of writers with which an extent's sizes add up, or returns 0.
func measureRecords(position int, read ReadFunc) (writers, size int) {
	total := read.number(position)
	sum := 0
	for ; sum < total && writers < maxWriters; writers++ {
		pair := read(position+recordsStart(writers), 16)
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

// FindExtent returns where the first extent from a position on starts in an md.0 of the given size, or else that size.
//
// An extent's sizes are multiples of 8, and its first record starts with a 2. The search goes back
// from each such byte only through multiples of 8, so it sees no word more than twice.
func FindExtent(from, size int, read ReadFunc) int {
	for record := from; record < size; record += 8 {
		if first := read(record, 1); len(first) == 0 || first[0] != 2 {
			continue
		}
		if start, found := extentBefore(record, from, size, read); found {
			return start
		}
	}
	return size
}

// extentBefore looks, no further back than from, for the start of an extent whose first record is at a position.
func extentBefore(record, from, size int, read ReadFunc) (start int, found bool) {
	sum := 0
	for at := record - 8; at >= from && sum < size; at -= 8 {
		word := read.number(at)
		if word%8 != 0 || word == maxPosition {
			break
		}
		if word == sum && sum > record-at && (record-at)%16 == 8 {
			_, found = DecodeRemnant(at, read)
			return at, found
		}
		sum += 8 + word
	}
	return 0, false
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
