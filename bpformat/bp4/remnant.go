package format

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/paso/paso/bpformat"
)

// Part is what one record of md.idx points to: a step, or the share of it up to a flush.
type Part struct {
	// Step counts from 1, and is 0 if it is not known.
	Step int
	at   indexes
}

// Extent returns where the part starts and ends in md.0.
func (p Part) Extent() (start, end int) { return p.at.groups, p.at.end }

// FindHeader returns the better of the copies in md.idx and md.0, and whether the dataset is BP4.
func FindHeader(index, metadata bpformat.ReadFunc, indexSize int) (header Header, isBP4 bool) {
	var ofIndex Header
	copy(header[:], metadata(0, len(header)))
	copy(ofIndex[:], index(0, len(header)))
	hasText := string(header[:8]) == "ADIOS-BP" // which BP5's md.0 has not
	isSuspect := !hasText || header.Check() != nil || header.Release() != ofIndex.Release() && !header.textNamesRelease()
	if isSuspect && ofIndex.Check() == nil {
		header = ofIndex
	}
	if _, hasPart := FindPart(len(header), metadata); hasPart || hasText {
		return header, true
	}
	_, hasRecord := ParseRecord(index(len(header), RecordSize))
	return header, header.Check() == nil && indexSize%RecordSize == 0 && hasRecord
}

// Sound returns the header of a closed dataset with the release of h, which may be damaged.
func (h *Header) Sound() Header {
	sound := Header{formatAt: 4}
	copy(sound[:byteOrderAt], h[:])
	return sound
}

// textNamesRelease reports whether a header's text, "ADIOS-BP v2.9.1", agrees with its release.
func (h *Header) textNamesRelease() bool {
	return h.Release() == readRelease([]byte{h[10], h[12], h[14]})
}

// ParseRecord reports whether a record of md.idx is whole and well formed.
func ParseRecord(record []byte) (Part, bool) {
	if len(record) < RecordSize {
		return Part{}, false
	}
	step, at := (&Index{records: record}).record(0)
	return Part{step, at}, step > 0 && at.inOrder()
}

// AppendRecord appends the part's record.
func (p Part) AppendRecord(records []byte) []byte {
	for _, n := range [...]int{p.Step, 0, p.at.groups, p.at.variables, p.at.attributes, p.at.end, 0, 0} {
		records = binary.LittleEndian.AppendUint64(records, uint64(n))
	}
	return records
}

// FindPart reports whether a whole part starts at a position in md.0, going by the lengths that
// its three indexes state. Even if not, Step may be known.
func FindPart(position int, read bpformat.ReadFunc) (p Part, whole bool) {
	head := cursor{bytes: read(position, groupsHead+2)}
	writers := head.u64()
	length := head.u64()
	each := 2 + head.u16()
	if head.short || writers < 1 || writers > 1<<32 || length != writers*each {
		return p, false
	}
	first, err := readGroup(&cursor{bytes: read(position+groupsHead, each)})
	if err != nil {
		return p, false
	}
	if string(first.stepName) == strconv.Itoa(first.step) {
		p.Step = first.step
	}
	p.at = indexes{groups: position, variables: position + groupsHead + length}
	p.at.attributes = endOfEntries(p.at.variables, read)
	if p.at.attributes < 0 {
		return p, false
	}
	p.at.end = endOfEntries(p.at.attributes, read)
	return p, p.at.inOrder() && len(read(p.at.end-1, 1)) == 1
}

// endOfEntries returns where an index of variables or attributes ends, or -1 if its entries do not fill it.
func endOfEntries(position int, read bpformat.ReadFunc) int {
	head := cursor{bytes: read(position, entriesHead)}
	count := head.u32()
	length := head.u64()
	if head.short || length < 0 || length > maxPosition {
		return -1
	}
	at := position + entriesHead
	end := at + length
	for ; count > 0 && at < end; count-- {
		entry := cursor{bytes: read(at, 4)}
		size := entry.u32()
		if size == 0 {
			return -1
		}
		at += 4 + size
	}
	if at != end || count > 0 {
		return -1
	}
	return end
}

// IsEmptyPart reports whether some bytes are three indexes with nothing in them.
func IsEmptyPart(position, size int, read bpformat.ReadFunc) bool {
	const empty = groupsHead + 2*entriesHead
	return size == empty && slices.Equal(read(position, size), make([]byte, empty))
}
