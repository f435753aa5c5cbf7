package bpformat

import (
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
)

// Records is the variable records of one step, one for each writer. Many
// goroutines may use it at once.
type Records struct {
	formats     *Formats
	columnMajor bool
	writers     []writerRecord
	only        [1]writerRecord // saves a lone writer an allocation
	size        int
	names       atomic.Pointer[nameList] // nil until Names is called
}

type writerRecord struct {
	layout *recordLayout
	body   ffs.Body
	// listed has a bit for each of the layout's fields that ADIOS2 reads, and
	// present the same without the stand-ins. Missing bits are 0.
	listed, present []byte
	dataSize        int
}

// Records opens the variable records of a step, given in the order of their
// writers. It decodes no variable. The result aliases the bytes of each record,
// which must not change while it is in use, but not the list of them.
//
// If a record's format is not loaded, the error matches ErrUnknownFormat.
func (f *Formats) Records(records [][]byte, columnMajor bool) (*Records, error) {
	r := &Records{formats: f, columnMajor: columnMajor}
	r.writers = r.only[:]
	if len(records) != 1 {
		r.writers = make([]writerRecord, len(records))
	}
	for writer, record := range records {
		if err := r.writers[writer].open(f, record); err != nil {
			return nil, fmt.Errorf("variables of writer %d: %w", writer, err)
		}
		r.size += len(record) + writerRecordSize
	}
	return r, nil
}

func (w *writerRecord) open(formats *Formats, record []byte) error {
	format, body, err := formats.open(record)
	if err != nil {
		return err
	}
	layout, err := format.variables()
	if err != nil {
		return err
	}
	listed, ok := body.Array(ffs.Word(body, layout.at[recordBits]), ffs.Word(body, layout.at[recordWords]), 8)
	if !ok {
		return errs.Damaged("the list of variables written lies outside the record")
	}
	dataSize := ffs.Word(body, layout.at[recordDataSize])
	if dataSize > math.MaxInt {
		return errs.Damaged("the record claims %d bytes of data", dataSize)
	}
	*w = writerRecord{
		layout:   layout,
		body:     body,
		listed:   listed,
		present:  withoutStandIns(listed, len(layout.fields)),
		dataSize: int(dataSize),
	}
	return nil
}

func hasBit(bits []byte, i int) bool { return i/8 < len(bits) && bits[i/8]>>(i%8)&1 != 0 }

func setBit(bits []byte, i int) { bits[i/8] |= 1 << (i % 8) }

// bitFieldSize returns the bytes of the whole words that have a bit for each field.
func bitFieldSize(fields int) int { return 8 * ((fields + 63) / 64) }

// writtenField returns the last field that this writer wrote, of field i and the earlier ones of its name, or nil.
func (w *writerRecord) writtenField(i int) *variableField {
	for ; i != noField; i = w.layout.fields[i].earlier {
		if hasBit(w.present, i) {
			return &w.layout.fields[i]
		}
	}
	return nil
}

// DataSize returns the length of a writer's data in this step.
func (r *Records) DataSize(writer int) int { return r.writers[writer].dataSize }

// writerRecordSize is about the bytes of a writerRecord.
const writerRecordSize = 88

// MetadataSize returns about how many bytes the records hold on to.
func (r *Records) MetadataSize() int { return r.size }

// seenFields has, for each layout, a bit for each field that has been dealt with.
type seenFields map[*recordLayout][]byte

// visitNew visits the fields that a writer wrote and that are not yet seen. One is seen once visit has returned true.
func (s seenFields) visitNew(w *writerRecord, visit func(*variableField) bool) {
	fields := w.layout.fields
	seen := s[w.layout]
	if seen == nil {
		seen = make([]byte, (len(fields)+7)/8)
		s[w.layout] = seen
	}
	for i, present := range w.present[:min(len(w.present), len(seen))] {
		for unseen := present &^ seen[i]; unseen != 0; unseen &= unseen - 1 {
			field := 8*i + bits.TrailingZeros8(unseen)
			if field >= len(fields) || visit(&fields[field]) {
				setBit(seen, field)
			}
		}
	}
}
