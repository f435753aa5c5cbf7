package format

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// Part is what one record of md.idx points to: a step, or the share of it up to a flush.
type Part struct {
	// Step counts from 1, and is 0 if it is not known.
	Step int
	at   indexes
}

// Extent returns where the part starts and ends in md.0.
func (p Part) Extent() (start, end int) { return p.at.groups, p.at.end }

// ParseRecord reports whether a record of md.idx is well formed.
func ParseRecord(record []byte) (Part, bool) {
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
// its three indexes state. Even if not, Step may be known. read gives as many bytes as there are.
func FindPart(position int, read func(position, size int) []byte) (p Part, whole bool) {
	head := cursor{bytes: read(position, groupsHead+2)}
	writers, length, each := head.u64(), head.u64(), 2+head.u16()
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
	p.at.end = endOfEntries(p.at.attributes, read)
	return p, p.at.inOrder() && len(read(p.at.end-1, 1)) == 1
}

// endOfEntries returns where an index of variables or attributes ends, or -1 if its entries do not fill it.
func endOfEntries(position int, read func(position, size int) []byte) int {
	head := cursor{bytes: read(position, entriesHead)}
	count, length := head.u32(), head.u64()
	if head.short || length < 0 || length > maxPosition {
		return -1
	}
	at, end := position+entriesHead, position+entriesHead+length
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
func IsEmptyPart(position, size int, read func(position, size int) []byte) bool {
	const empty = groupsHead + 2*entriesHead
	return size == empty && slices.Equal(read(position, size), make([]byte, empty))
}
