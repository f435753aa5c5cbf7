package bpformat

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Block is a block for an [Encoder]. Its axes are in row-major order.
type Block struct {
	Box selection.Box
	// These are as in [Place].
	Location, Size int
	Operator       bool
	// Stats holds the least element of an array's block and then the greatest, or is nil.
	Stats []byte
	// Value holds a value's bytes, or its text.
	Value []byte
}

// Encoder builds the variable and attribute records of one writer, step after
// step. The zero value is ready. Set the fields before the first Add, and use
// it from one goroutine at a time.
type Encoder struct {
	// ColumnMajor stores the axes in reverse.
	ColumnMajor bool
	// Alone says that no other writer has a part in these steps. Variables that
	// are no longer written are then dropped from the records, which stay in
	// proportion to their step.
	//
	// One writer of several must keep every variable that it ever wrote, as
	// ADIOS2 does: when only the others write it, ADIOS2's step reader still
	// looks in this writer's record, at the place where it last was.
	Alone bool

	slots map[string]*slot
	// order lists this step's variables in order[:written]. The rest are the
	// last step's, so a program that repeats itself needs no look-up by name.
	order   []*slot
	written int
	// fieldBytes is what this step adds to the fields that a format must keep.
	fieldBytes int

	plans     []*plan // the most recently used first
	announced map[ffs.ID]struct{}
	formats   []byte // entries of mmd.0 that are yet to be handed out
}

// Add records a block of a variable in this step, and keeps no reference to
// its arguments. If it fails, the step is as it was.
//
// A second block of a value replaces the first, and a later Shape the earlier.
// A block's Size is ignored without Operator, as are its Start
// outside a global array, and Stats for a type that has no order. A Char value
// reads back as Int8, here as in ADIOS2.
//
// A variable must keep its type, kind, layout and number of axes, and its
// blocks must all have Stats or none, and all an Operator or none: ADIOS2
// applies one definition of a name to all steps. That is the caller's to see to.
// Add only refuses a block that does not fit a field which its records still have.
//
// A name has at most 65,535 bytes, and a record's variables must be described
// in 64 MiB, which allows about a million.
func (e *Encoder) Add(info *variable.Info, block *Block) error {
	def, err := definitionOf(info, block)
	if err == nil {
		err = e.add(info, block, def)
	}
	if err != nil {
		return fmt.Errorf("variable %.80q: %w", info.Name, err)
	}
	return nil
}

func (e *Encoder) add(info *variable.Info, block *Block, def definition) error {
	s := e.find(info.Name)
	if s == nil {
		var err error
		if s, err = newSlot(info, def); err != nil {
			return err
		}
	} else if s.definition != def || def.typ == variable.Struct && !sameLayout(s.layout, info.Layout) {
		return errs.Invalid("the block does not fit the field that earlier blocks have in the record")
	}
	if s.blocks == 0 {
		if err := e.addToStep(s); err != nil {
			return err
		}
	}
	if def.kind.IsValue() {
		s.blocks = 1
		s.bytes = append(s.bytes[:0], block.Value...)
	} else {
		s.addBlock(info, block)
	}
	return nil
}

// find first tries the variable that came next in the last step, and then that of the last block.
func (e *Encoder) find(name string) *slot {
	if e.written < len(e.order) && e.order[e.written].name == name {
		return e.order[e.written]
	}
	if e.written > 0 && e.order[e.written-1].name == name {
		return e.order[e.written-1]
	}
	return e.slots[name]
}

func (e *Encoder) addToStep(s *slot) error {
	if e.Alone || s.plans == 0 {
		needed := e.fieldBytes + s.field.DescriptionSize()
		if needed+e.keptFieldBytes() > maxFieldBytes {
			return errs.Invalid("a writer's variables must be described in %d bytes, and there is no room for another", maxFieldBytes)
		}
		e.fieldBytes = needed
	}
	if s.plans == 0 { // so it is new
		if e.slots == nil {
			e.slots = make(map[string]*slot)
		}
		e.slots[s.name] = s
	}
	if e.written == len(e.order) {
		e.order = append(e.order, s)
	} else if e.order[e.written] != s {
		e.order[e.written] = s
	}
	e.written++
	return nil
}

func (s *slot) addBlock(info *variable.Info, block *Block) {
	dims := int(s.dims)
	at := max(len(s.words), dims)
	end := at + s.rowLength()
	if end > cap(s.words) {
		// Doubling touches less fresh memory than append's own growth by a quarter.
		s.words = slices.Grow(s.words, end)
		s.bytes = slices.Grow(s.bytes, len(s.bytes))
	}
	s.words = s.words[:end]
	s.blocks++
	shape := s.words[:dims]
	row := s.words[at:]
	row[rowLocation] = block.Location
	row[rowSize] = block.Size
	// For so few words, one loop is faster than a copy of each list.
	for axis, n := range block.Box.Count {
		row[rowCount+axis] = n
		if s.kind != variable.LocalArray {
			shape[axis] = info.Shape[axis]
		}
		if s.kind == variable.GlobalArray {
			row[rowCount+dims+axis] = block.Box.Start[axis]
		}
	}
	if s.kind == variable.JoinedArray {
		shape[info.JoinedAxis] = joinedExtent
	}
	if s.statsOf != 0 {
		s.bytes = append(s.bytes, block.Stats...)
	}
}

// Finish appends the record of this step's variables, padded to a multiple of
// 8, and starts the next step. dataSize is the length of the step's data stream.
func (e *Encoder) Finish(dst []byte, dataSize int) []byte {
	p := e.choosePlan()
	record := ffs.NewBuilder(dst, p.id, p.size)
	words := (len(p.slots) + 63) / 64
	record.SetWord(8*recordWords, words)
	record.SetWord(8*recordDataSize, dataSize)
	present := record.SetArray(8*recordBits, 8*words)
	for i, s := range p.slots {
		if s.blocks == 0 {
			continue
		}
		record.At(present)[i/8] |= 1 << (i % 8)
		switch {
		case !s.kind.IsValue():
			e.putArray(&record, p.offsets[i], s)
		case s.typ == variable.String:
			ffs.SetText(&record, p.offsets[i], s.bytes)
		default:
			copy(record.At(p.offsets[i]), s.bytes)
		}
		s.clear()
	}
	e.startStep(e.written)
	return record.Finish()
}

// putArray fills the struct at an offset, and adds the lists that it points to.
func (e *Encoder) putArray(record *ffs.Builder, offset int, s *slot) {
	dims := int(s.dims)
	blocks := s.blocks
	// The lists hold all of the slot's words but unused sizes or an unused shape.
	length := 8*len(s.words) + len(s.bytes)
	if !s.operator {
		length -= 8 * blocks
	}
	if s.kind == variable.LocalArray {
		length -= 8 * dims
	}
	next := record.Reserve(length)
	w := listWriter{body: record.At(0), next: next, reverse: e.ColumnMajor}
	w.put(offset+8*arrayDims, dims)
	w.put(offset+8*arrayBlocks, blocks)
	w.put(offset+8*arrayEntries, dims*blocks)

	rows := s.words[dims:]
	stride := s.rowLength()
	if s.kind != variable.LocalArray {
		w.column(offset+8*arrayShape, s.words[:dims], dims, dims)
	}
	w.column(offset+8*arrayCounts, rows[rowCount:], dims, stride)
	if s.kind == variable.GlobalArray {
		w.column(offset+8*arrayStarts, rows[rowCount+dims:], dims, stride)
	}
	w.column(offset+8*arrayLocations, rows[rowLocation:], 1, stride)
	if s.operator {
		w.column(offset+8*arraySizes, rows[rowSize:], 1, stride)
	}
	if s.statsOf != 0 {
		w.put(offset+s.statsOffset(), w.next)
		copy(w.body[w.next:], s.bytes)
	}
}

// listWriter lays lists one after another in space that is already reserved.
type listWriter struct {
	body []byte
	next int
	// reverse stores the words of each row last first.
	reverse bool
}

func (w *listWriter) put(offset, word int) {
	binary.LittleEndian.PutUint64(w.body[offset:offset+8], uint64(word))
}

// column lists the first width words of every row, and points to the list from
// an offset.
func (w *listWriter) column(offset int, rows []int, width, stride int) {
	next := w.next
	w.put(offset, next)
	for row := 0; row < len(rows); row += stride {
		for i := range width {
			if w.reverse {
				i = width - 1 - i
			}
			w.put(next, rows[row+i])
			next += 8
		}
	}
	w.next = next
}

// Discard drops this step's variables. A name that only this step used is free
// to be defined anew.
func (e *Encoder) Discard() {
	for _, s := range e.order[:e.written] {
		s.clear()
		if s.plans == 0 {
			delete(e.slots, s.name)
		}
	}
	e.startStep(0)
}

// startStep expects the next step to begin with the first variables of this one.
func (e *Encoder) startStep(expected int) {
	clear(e.order[expected:])
	e.order = e.order[:expected]
	e.written = 0
	e.fieldBytes = 0
}

// NewFormats appends the entries of mmd.0 that Finish and AppendAttributes have
// needed since the last call. They must be stored before the records are. A
// format that comes back after a long time may be repeated, which is harmless.
func (e *Encoder) NewFormats(dst []byte) []byte {
	dst = append(dst, e.formats...)
	e.formats = nil
	return dst
}

// maxAnnounced bounds the memory spent on not repeating formats.
const maxAnnounced = 4096

func (e *Encoder) announce(id ffs.ID, description []byte) {
	if _, done := e.announced[id]; done {
		return
	}
	if e.announced == nil || len(e.announced) == maxAnnounced {
		e.announced = make(map[ffs.ID]struct{})
	}
	e.announced[id] = struct{}{}
	e.formats = appendFormat(e.formats, id, description)
}
