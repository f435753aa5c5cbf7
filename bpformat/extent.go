package bpformat

import (
	"bytes"
	"encoding/binary"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/kernel"
)

// A step's extent in md.0, for W writers:
//
//	bytes after this word, up to the trailer | W sizes of variable records | W sizes of attribute records
//	the variable records | the attribute records
//
// paso adds a trailer. The index counts it as part of the extent, so ADIOS2
// keeps it or cuts it away with its step, and never looks into it:
//
//	 0 "pasoCRC" | 7 version u8, 1 | 8 step number | 16 salt u32
//	20 log2 of ChunkSize u8, or 0 if the data has no checksums | 21 header bytes 40 and 41 | 23 zero
//	24 the body of the step's 'w' record | the body of its 's' record
//	   CRC32C of the variable records u32 | CRC32C of all else in the extent before this word u32
//
// With two CRCs, damage to a variable record does not hide the step's
// attributes, on which every later step depends.
const (
	trailerMagic   = "pasoCRC"
	trailerVersion = 1
	trailerHead    = 24
	trailerTail    = 8

	trailerVersionAt   = 7
	trailerStepAt      = 8
	trailerSaltAt      = 16
	trailerChunkBitsAt = 20
	trailerOrderAt     = 21
	trailerFlattenAt   = 22
)

// Lookahead is how many bytes after an extent DecodeExtent wants to see.
const Lookahead = len(trailerMagic)

// Extent is one step's metadata. It refers to the bytes that it was decoded from.
type Extent struct {
	// Seal is zero for a step that ADIOS2 wrote.
	Seal Seal
	// Sealed is set if the metadata has checksums.
	Sealed bool

	sizes                 []byte
	variables, attributes []byte
	variablesCRC          uint32
}

// DecodeExtent checks a step's extent, all but its variable records. b starts
// with the extent, and goes on for Lookahead bytes if md.0 does.
func DecodeExtent(header *Header, entry *Entry, b []byte) (Extent, error) {
	position, size := entry.Extent()
	if size > len(b) {
		return Extent{}, errs.Damaged("the step needs %d bytes, and the file has %d left", size, len(b))
	}
	x, end, ok := splitExtent(b[:size], entry.Writers())
	switch {
	case !ok:
		return Extent{}, errs.Damaged("the sizes of the step's records do not add up to its %d bytes", size)
	case end < size:
		return x, x.checkTrailer(header, entry, b[:size], end)
	case bytes.HasPrefix(b[size:], []byte(trailerMagic)):
		return Extent{}, errs.Damaged("the index leaves out the step's checksums")
	case position < entry.previousEnd:
		return Extent{}, errs.Damaged("the step overlaps the one before it")
	}
	return x, nil
}

// TrailerMark returns the bytes that start the trailer of a step that paso wrote, and where in md.0 they would be.
func (e *Entry) TrailerMark() (mark string, position int) {
	start, size := e.Extent()
	return trailerMagic, start + max(size-trailerHead-len(e.writers)-len(e.step)-trailerTail, 0)
}

// recordsStart returns where in an extent the first variable record is.
func recordsStart(writers int) int { return 8 + 16*writers }

// splitExtent also returns where the records end.
func splitExtent(b []byte, writers int) (x Extent, end int, ok bool) {
	start := recordsStart(writers)
	if len(b) < start {
		return x, 0, false
	}
	middle := 0
	end = start
	for i := range 2 * writers {
		if i == writers {
			middle = end
		}
		end += number(b, 1+i)
		if end > len(b) {
			return x, 0, false
		}
	}
	return Extent{sizes: b[8:start], variables: b[start:middle], attributes: b[middle:end]}, end, end == 8+number(b, 0)
}

func (x *Extent) checkTrailer(header *Header, entry *Entry, b []byte, end int) error {
	t := b[end:]
	if len(t) < trailerHead+trailerTail || !bytes.HasPrefix(t, []byte(trailerMagic)) {
		return errs.Damaged("%d bytes follow the step's records, and are not its checksums", len(t))
	}
	tail := t[len(t)-trailerTail:]
	places := t[trailerHead : len(t)-trailerTail]
	step := number(t[trailerStepAt:], 0)
	rest, sameWriters := bytes.CutPrefix(places, entry.writers)
	switch {
	case frameCRC(b[:len(b)-4], entry.Writers(), len(x.variables)) != binary.LittleEndian.Uint32(tail[4:]):
		return errs.Damaged("the step's metadata fails its checksum")
	case t[trailerVersionAt] != trailerVersion || t[trailerChunkBitsAt] != 0 && t[trailerChunkBitsAt] != chunkBits:
		return errs.Unsupported("the step has checksums of version %d, which need a newer paso", t[trailerVersionAt])
	case step != entry.number:
		return errs.Damaged("the index leads to the metadata of step %d", step)
	case !sameWriters || !bytes.Equal(rest, entry.step) || t[trailerOrderAt] != header[orderAt] || t[trailerFlattenAt] != header[flattenAt]:
		return errs.Damaged("md.idx disagrees with the step's checked metadata")
	}
	x.Sealed = true
	x.variablesCRC = binary.LittleEndian.Uint32(tail)
	x.Seal = Seal{Salt: binary.LittleEndian.Uint32(t[trailerSaltAt:]), Checksums: t[trailerChunkBitsAt] != 0}
	return nil
}

// frameCRC sums the start of an extent, leaving out its variable records.
func frameCRC(b []byte, writers, variables int) uint32 {
	start := recordsStart(writers)
	return kernel.CRC(kernel.CRC(0, b[:start]), b[start+variables:])
}

// Variables checks the writers' variable records, and appends them to records.
func (x *Extent) Variables(records [][]byte) ([][]byte, error) {
	if x.Sealed && kernel.CRC(0, x.variables) != x.variablesCRC {
		return nil, errs.Damaged("the step's list of variables fails its checksum")
	}
	return cutRecords(records, x.variables, x.sizes[:len(x.sizes)/2]), nil
}

// Attributes returns the writers' attribute records, some of which may be empty.
func (x *Extent) Attributes() [][]byte {
	if len(x.attributes) == 0 {
		return nil
	}
	return cutRecords(nil, x.attributes, x.sizes[len(x.sizes)/2:])
}

func cutRecords(records [][]byte, b, sizes []byte) [][]byte {
	for i := range len(sizes) / 8 {
		size := number(sizes, i)
		records = append(records, b[:size:size])
		b = b[size:]
	}
	return records
}
