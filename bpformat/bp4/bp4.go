package format

import (
	"fmt"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Release is the release of ADIOS that wrote a dataset: major, minor and patch.
type Release [3]byte

// readRelease takes numbers as ADIOS 1 wrote them, or as '0'+n.
func readRelease(stored []byte) Release {
	if stored[0] < '0' {
		return Release(stored)
	}
	return Release{stored[0] - '0', stored[1] - '0', stored[2] - '0'}
}

func (r Release) String() string { return fmt.Sprintf("%d.%d.%d", r[0], r[1], r[2]) }

func (r Release) isADIOS1() bool { return r[0] == 1 }

// oldFrames reports whether the writer is an ADIOS2 from before 2.8, whose operators framed blocks otherwise.
func (r Release) oldFrames() bool { return r[0] == 2 && r[1] < 8 }

// Header is the start of BP4's md.idx, and of its md.0:
//
//	 0 free text | 32 release | 35 zero | 36 byte order, 0 for little
//	37 format, 4 | 38 1 while a writer is open | 39 zeros
type Header [64]byte

const (
	releaseAt   = 32
	byteOrderAt = 36
	formatAt    = 37
	activeAt    = 38
)

// IsBP4 reports whether the header is meant to be one of BP4.
func (h *Header) IsBP4() bool { return h[formatAt] == 4 }

// Check returns nil if h starts an index that this package can read.
func (h *Header) Check() error {
	switch {
	case !h.IsBP4() || h[byteOrderAt] > 1 || h[activeAt] > 1:
		return errs.Damaged("it does not start with a BP4 header")
	case h[byteOrderAt] == 1:
		return errBigEndian
	}
	return nil
}

var errBigEndian = errs.Unsupported("it was written on a big-endian machine")

// Release returns the writer's.
func (h *Header) Release() Release { return readRelease(h[releaseAt:][:3]) }

// Active reports whether a writer opened the dataset and has not closed it.
func (h *Header) Active() bool { return h[activeAt] == 1 }

// RecordSize is the length of the records that follow the header of md.idx. Each has eight u64:
//
//	step, from 1 | rank, 0 | where in md.0 the groups, variables and attributes start, and end | time | 0
//
// A step has one, and one more for each time that the writer flushed inside it. One in
// which nothing was written may have none, and leave only a gap in the numbers.
const RecordSize = 64

// Index is BP4's md.idx. Extend must not overlap with other calls, nor DecodeStep with itself.
type Index struct {
	Header Header
	// Metadata returns as much as it can of a part of md.0. If it is set, Extend
	// believes a gap in the numbers only if the step's writer gave the same number.
	Metadata bpformat.ReadFunc
	records  []byte
	steps    []extent
	// floor is where the next sound record can start.
	floor int
	// number is that of the last step, and empty how many steps the gaps have made.
	number, empty int
	names         *names // of the step decoded last
}

// extent is a step's place in md.0, and its records.
type extent struct {
	start, end, record, records int
	malformed, afterGap         bool
}

func (x *Index) record(n int) (step int, at indexes) {
	r := x.records[n*RecordSize:]
	return word(r, 0), indexes{word(r, 2), word(r, 3), word(r, 4), word(r, 5)}
}

// Extend takes in the whole records that follow those it has.
func (x *Index) Extend(more []byte) {
	n := len(x.records) / RecordSize
	x.records = append(x.records, more[:len(more)/RecordSize*RecordSize]...)
	for ; n < len(x.records)/RecordSize; n++ {
		x.add(n)
	}
}

func (x *Index) add(record int) {
	number, at := x.record(record)
	gap := max(number-x.number-1, 0)
	if number < 1 || gap > maxEmptySteps-x.empty || !at.inOrder() || at.groups < max(x.floor, len(x.Header)) ||
		gap > 0 && x.contradicted(number, at) {
		x.steps = append(x.steps, extent{start: x.floor, end: x.floor, record: record, malformed: true})
		x.number++
		return
	}
	x.floor = at.attributes // and not the end, so that a wrong one does not spoil all later records
	if number == x.number {
		if last := &x.steps[len(x.steps)-1]; !last.malformed && last.end == at.groups {
			last.end = at.end
			last.records++
			return
		}
	}
	for range gap {
		x.steps = append(x.steps, extent{start: at.groups, end: at.groups})
	}
	x.steps = append(x.steps, extent{start: at.groups, end: at.end, record: record, records: 1, afterGap: gap > 0})
	x.number = number
	x.empty += gap
}

// contradicted reports whether md.0 has another number for a step. One changed
// bit in a record would otherwise make up a million steps, all empty and sound.
func (x *Index) contradicted(number int, at indexes) bool {
	if x.Metadata == nil {
		return false
	}
	// A group has two names, and a few numbers.
	c := cursor{bytes: x.Metadata(at.groups, min(at.variables-at.groups, 3*OrderSize))}
	c.take(groupsHead)
	if !c.more() {
		return false
	}
	g, err := readGroup(&c)
	return err == nil && g.step != number
}

// Records returns all that Extend has taken in.
func (x *Index) Records() []byte { return x.records }

// Len returns the number of steps.
func (x *Index) Len() int { return len(x.steps) }

// Extent returns where step n is in md.0.
func (x *Index) Extent(n int) (position, size int) {
	return x.steps[n].start, x.steps[n].end - x.steps[n].start
}

// FirstRecord returns that of step n, which has the time of writing, and its position in md.idx. An empty step may have none.
func (x *Index) FirstRecord(n int) (position int, record []byte) {
	e := x.steps[n]
	if e.records == 0 {
		return 0, nil
	}
	return len(x.Header) + e.record*RecordSize, x.records[e.record*RecordSize:][:RecordSize]
}

// Check returns what is wrong with the record of step n.
func (x *Index) Check(n int) error {
	if e := x.steps[n]; e.malformed {
		return errs.Damaged("the record at byte %d is malformed", len(x.Header)+e.record*RecordSize)
	}
	return nil
}

// eachPart calls use with the indexes of step n, counted from the start of its extent.
func (x *Index) eachPart(n int, metadata []byte, use func(indexes) error) error {
	e := x.steps[n]
	if len(metadata) < e.end-e.start {
		return errs.Damaged("the step needs %d bytes, and the file has %d left", e.end-e.start, len(metadata))
	}
	for i := range e.records {
		_, at := x.record(e.record + i)
		if err := use(indexes{at.groups - e.start, at.variables - e.start, at.attributes - e.start, at.end - e.start}); err != nil {
			return err
		}
	}
	return nil
}

// DecodeStep finds the variables of step n in its extent, which the result refers to.
func (x *Index) DecodeStep(n int, metadata []byte) (*Step, error) {
	if x.names == nil {
		x.names = noNames
	}
	known := x.names.ofEntries
	s := &Step{metadata: metadata, entries: make([]entry, 0, len(known)), release: x.Header.Release()}
	var fresh []string // once the names differ from the known ones
	err := x.eachPart(n, metadata, func(at indexes) error {
		if err := x.readGroups(n, s, cursor{bytes: metadata[:at.variables], at: at.groups + groupsHead}); err != nil {
			return err
		}
		for c := (cursor{bytes: metadata[:at.attributes], at: at.variables + entriesHead}); c.more(); {
			name, e, err := readEntry(&c, withoutPath)
			i := len(s.entries)
			switch {
			case err != nil:
				return err
			case fresh != nil:
				fresh = append(fresh, string(name))
			case i == len(known) || known[i] != string(name):
				fresh = append(known[:i:i], string(name))
			}
			s.entries = append(s.entries, e)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case fresh != nil:
		x.names = newNames(fresh)
	case len(s.entries) < len(known):
		x.names = newNames(known[:len(s.entries)])
	}
	s.names = x.names
	return s, nil
}

func (x *Index) readGroups(n int, s *Step, c cursor) error {
	number, _ := x.record(x.steps[n].record)
	for ; c.more(); s.writers++ {
		g, err := readGroup(&c)
		if err != nil {
			return err
		}
		s.columnMajor = s.columnMajor || g.columnMajor
		if x.steps[n].afterGap && g.step != number {
			return errs.Damaged("the index gives the step the number %d, and its writer %d", number, g.step)
		}
	}
	return nil
}

// Attributes decodes those that step n brought, from its extent.
func (x *Index) Attributes(n int, metadata []byte) (all []variable.Attribute, err error) {
	err = x.eachPart(n, metadata, func(at indexes) error {
		return readAttributes(metadata, at, withoutPath, func(_ int, a variable.Attribute) { all = append(all, a) })
	})
	return all, err
}

// OrderSize is as much of a step's extent as ColumnMajor can need.
const OrderSize = groupsHead + 2 + 1<<16

// ColumnMajor reports whether the first writer's arrays were, from the start of a step's extent.
func ColumnMajor(metadata []byte) bool {
	c := cursor{bytes: metadata}
	c.take(groupsHead)
	g, err := readGroup(&c)
	return err == nil && g.columnMajor
}
