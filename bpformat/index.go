package bpformat

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/paso/paso/internal/base/errs"
)

// After its header, md.idx is a list of unaligned records: type u8, length, body.
//
//	'w'  writers W | aggregators | data files | for each writer, the N of its data.N
//	's'  position in md.0 | size there | flushes F | for each writer:
//	     F pairs of position and size in its data file, then a last position
//
// A step obeys the latest 'w' before it. Its 's' is what publishes it.
const (
	writersRecord = 'w'
	stepRecord    = 's'
	recordHead    = 9
	bodyHead      = 24 // of both kinds

	// maxPosition keeps sums of a few positions and sizes from overflowing.
	maxPosition = 1 << 60
	// maxWriters is far more ranks than any machine has.
	maxWriters = 1 << 26
)

// number returns the ith word of b. One that no file can reach is capped.
func number(b []byte, i int) int {
	return int(min(binary.LittleEndian.Uint64(b[8*i:]), maxPosition))
}

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, uint64(n))
	}
	return b
}

// Index is the records of md.idx. The zero Index has none.
type Index struct {
	records []byte
	steps   []indexed
	// writers and last are where the bodies of the latest 'w' and of the latest record start.
	writers, last int
}

// indexed is where the bodies of a step's two records start.
type indexed struct{ writers, step int }

// Size returns the length of md.idx up to the end of the last whole record.
func (x *Index) Size() int { return HeaderSize + len(x.records) }

// Records returns the bytes of md.idx from its header up to Size. They must not be changed.
func (x *Index) Records() []byte { return x.records }

// Len returns the number of steps.
func (x *Index) Len() int { return len(x.steps) }

// LastRecord returns the bytes that end at Size, and whether they are a step.
func (x *Index) LastRecord() (record []byte, isStep bool) {
	return x.records[max(x.last-recordHead, 0):], x.last != x.writers
}

// Extend takes the whole records among the bytes of md.idx from Size on, and may
// keep that slice. A last record that is not all there yet is no error. At
// one that cannot be right it stops, and keeps those before.
func (x *Index) Extend(more []byte) error {
	at := len(x.records)
	all := more
	if at > 0 {
		all = append(x.records, more...) //nolint:gocritic // x.records is set below, to the part that is whole
	}
	x.steps = slices.Grow(x.steps, len(more)/(recordHead+bodyHead+8))
	defer func() { x.records = all[:at] }()
	for at < len(all) {
		size, ok := x.measure(all, at)
		if !ok {
			return errs.Damaged("the record at byte %d is not a step or a list of writers", HeaderSize+at)
		}
		if size > len(all)-at {
			break
		}
		x.last = at + recordHead
		if all[at] == writersRecord {
			x.writers = x.last
		} else {
			x.steps = append(x.steps, indexed{x.writers, x.last})
		}
		at += size
	}
	return nil
}

// measure returns the least size of the record at a position, and whether it is
// sound so far. The length must agree with the counts, so that a wrong one is
// not taken for a record that is still being written.
func (x *Index) measure(all []byte, at int) (size int, ok bool) {
	record := all[at:]
	if record[0] != writersRecord && (record[0] != stepRecord || x.writers == 0) {
		return 0, false
	}
	if len(record) < recordHead+bodyHead {
		return recordHead + bodyHead, true
	}
	length := number(record[1:], 0)
	body := record[recordHead:]
	writers := number(body, 0)
	flushes := 0
	if record[0] == stepRecord {
		writers = number(all[x.writers:], 0)
		flushes = number(body, 2)
	}
	ok = 0 < writers && writers <= maxWriters && flushes <= math.MaxInt32 && length == bodyHead+8*writers*(2*flushes+1)
	return recordHead + length, ok
}

// Entry returns what the index says about step n.
func (x *Index) Entry(n int) Entry {
	at := x.steps[n]
	e := Entry{number: n, writers: x.body(at.writers), step: x.body(at.step)}
	e.indexEnd = HeaderSize + at.step + len(e.step)
	if n > 0 {
		previous := x.records[x.steps[n-1].step:]
		e.previousEnd = number(previous, 0) + number(previous, 1)
	}
	return e
}

func (x *Index) body(at int) []byte { return x.records[at:][:number(x.records[at-8:], 0)] }

// Entry is where one step's metadata and data are.
type Entry struct {
	number                int
	writers, step         []byte // the bodies of its records
	indexEnd, previousEnd int
}

// IndexEnd returns the length of md.idx up to the end of this step's record.
func (e *Entry) IndexEnd() int { return e.indexEnd }

// Record returns the body of the step's record, and its position in md.idx.
func (e *Entry) Record() (position int, body []byte) { return e.indexEnd - len(e.step), e.step }

// Extent returns the step's place in md.0.
func (e *Entry) Extent() (position, size int) { return number(e.step, 0), number(e.step, 1) }

// Writers returns the number of ranks that wrote the step.
func (e *Entry) Writers() int { return number(e.writers, 0) }

// Locate finds a byte of a writer's data for this step, which is stored in one
// piece more than the step had flushes. It returns the N of the data.N that has
// the byte, its position there, and how many bytes of the piece may follow.
func (e *Entry) Locate(writer, offset int) (file, position, room int) {
	flushes := number(e.step, 2)
	file = number(e.writers, 3+writer)
	pieces := e.step[bodyHead+8*writer*(2*flushes+1):]
	offset = min(offset, maxPosition)
	for i := range flushes {
		size := number(pieces, 2*i+1)
		if offset < size {
			return file, number(pieces, 2*i) + offset, size - offset
		}
		offset -= size
	}
	return file, number(pieces, 2*flushes) + offset, maxPosition
}
