package bpformat

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
)

// Records is the variable records of one step, one for each writer. It never
// changes, so many goroutines may use it at once.
type Records struct {
	formats     *Formats
	columnMajor bool
	writers     []writerRecord
	only        [1]writerRecord // saves a lone writer an allocation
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
	if r.writers = r.only[:]; len(records) != 1 {
		r.writers = make([]writerRecord, len(records))
	}
	for writer, record := range records {
		if err := r.writers[writer].open(f, record); err != nil {
			return nil, fmt.Errorf("variables of writer %d: %w", writer, err)
		}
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

// find returns the field of a variable that this writer wrote, or nil. It tries the field
// after *last first, and sets *last: programs mostly read in the order in which they wrote.
func (w *writerRecord) find(name string, last *int) *variableField {
	fields := w.layout.fields
	i, ok := *last+1, true
	if i >= len(fields) || fields[i].repeated || fields[i].name != name {
		i, ok = w.layout.byName[name]
	}
	for ; ok && i >= 0; i = fields[i].earlier {
		if hasBit(w.present, i) {
			*last = i
			return &fields[i]
		}
	}
	return nil
}

// DataSize returns the length of a writer's data stream in this step.
func (r *Records) DataSize(writer int) int { return r.writers[writer].dataSize }

// Has reports whether any writer wrote the variable in this step.
func (r *Records) Has(name string) bool {
	for i := range r.writers {
		if r.writers[i].find(name, new(int)) != nil {
			return true
		}
	}
	return false
}

// Names returns the variables written in this step, sorted, in a new slice.
func (r *Records) Names() []string {
	var names []string
	// Writers mostly share a layout, and then only the first adds its names.
	listed := make(map[*recordLayout][]byte)
	for _, w := range r.writers {
		seen, fields := listed[w.layout], w.layout.fields
		if seen == nil {
			seen = make([]byte, (len(fields)+7)/8)
			listed[w.layout] = seen
		}
		for i, present := range w.present[:min(len(w.present), len(seen))] {
			for fresh := present &^ seen[i]; fresh != 0; fresh &= fresh - 1 {
				if field := 8*i + bits.TrailingZeros8(fresh); field < len(fields) {
					names = append(names, fields[field].name)
				}
			}
			seen[i] |= present
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
