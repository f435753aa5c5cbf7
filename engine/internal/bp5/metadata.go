package bp5

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/variable"
)

// maxWindow is the most of md.0 that is read ahead for a reader that goes in order.
const maxWindow = 256 << 10

// window is a stretch of md.0.
type window struct {
	start, end int    // the extents in this range can be served
	bytes      []byte // with the lookahead, as far as the file went
	// vetted is set once a follower knows that the bytes continue the steps it has passed.
	vetted bool
}

// extentBytes returns md.0 from a step's extent on. The caller holds the mutex.
func (d *dataset) extentBytes(w *window, entry *bpformat.Entry) ([]byte, error) {
	position, size := entry.Extent()
	for i := range d.given {
		if g := &d.given[i]; g.start <= position && position+size <= g.end {
			return g.bytes[position-g.start:], nil
		}
	}
	if position < w.start || position+size > w.end {
		want := size
		if w.start <= position && position <= w.end {
			want = max(size, min(4*(w.end-w.start), maxWindow, d.metadataEnd(d.Len())-position))
		}
		var spare []byte
		if w == &d.scan {
			spare, *w = w.bytes, window{}
		}
		bytes, err := d.readMeta(spare, metadataNumber, position, want+bpformat.Lookahead)
		if err != nil {
			return nil, err
		}
		*w = window{start: position, end: position + min(want, len(bytes)), bytes: bytes}
	}
	return w.bytes[position-w.start:], nil
}

// readMeta returns as many of the bytes as the file has, in spare if that is large enough.
func (d *dataset) readMeta(spare []byte, file, position, size int) ([]byte, error) {
	if size > 2*maxWindow { // a claim from the index is not allocated on trust
		has, err := presentSize(d.meta.Size(file))
		if err != nil {
			return nil, err
		}
		size = max(min(size, has-position), 0)
	}
	bytes := slices.Grow(spare[:0], size)[:size]
	n, err := present(d.meta.ReadAt(file, bytes, int64(position)))
	return bytes[:n], err
}

// extent also returns the extent's bytes, even if they are damaged.
func (d *dataset) extent(w *window, entry *bpformat.Entry) (bpformat.Extent, []byte, error) {
	bytes, err := d.extentBytes(w, entry)
	if err != nil {
		return bpformat.Extent{}, nil, err
	}
	position, size := entry.Extent()
	extent, err := bpformat.DecodeExtent(&d.header, entry, bytes)
	return extent, bytes[:min(size, len(bytes))], at(metadataFile, position, err)
}

// loadFormats reads what was added to mmd.0. The caller holds the mutex.
func (d *dataset) loadFormats() error {
	entries, err := d.readMeta(nil, formatsNumber, d.formatsSize, 1<<60)
	if err != nil {
		return err
	}
	d.takeFormats(bpformat.TrimFormats(entries))
	return nil
}

func (d *dataset) takeFormats(entries []byte) {
	used, err := d.formats.Load(entries)
	d.formatsSize, d.formatsError = d.formatsSize+used, cmp.Or(d.formatsError, in(formatsFile, err))
}

// withFormats calls decode again if it met a format that may have been written since the last look.
func (d *dataset) withFormats(entry *bpformat.Entry, decode func() error) error {
	err := decode()
	if errors.Is(err, bpformat.ErrUnknownFormat) {
		if err := d.loadFormats(); err != nil {
			return err
		}
		err = decode()
	}
	switch position, _ := entry.Extent(); {
	case !errors.Is(err, bpformat.ErrUnknownFormat):
		return at(metadataFile, position, err)
	case d.formatsError != nil:
		return fmt.Errorf("%w: %w", bpformat.ErrUnknownFormat, d.formatsError)
	}
	return in(formatsFile, err)
}

// At implements backend.Archive.
func (d *dataset) At(n int) (backend.Step, error) {
	s, err := d.load(n)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// load decodes a step's metadata as far as finding its variables takes. With an
// error, the result still has its fingerprint.
func (d *dataset) load(n int) (*step, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.cached != nil && d.cached.number == n {
		return d.cached, nil
	}
	s := &step{dataset: d, number: n, entry: d.index.Entry(n)}
	extent, bytes, err := d.extent(&d.window, &s.entry)
	if s.metadata = bytes; err != nil {
		return s, err
	}
	s.Step, s.sealed = bpstep.Step{Seal: extent.Seal, Data: s}, extent.Sealed
	if s.Records, err = d.records(&s.entry, &extent); err == nil {
		d.cached = s
	}
	return s, err
}

func (d *dataset) records(entry *bpformat.Entry, extent *bpformat.Extent) (records *bpformat.Records, err error) {
	err = d.withFormats(entry, func() (err error) {
		if d.recordList, err = extent.Variables(d.recordList[:0]); err == nil {
			records, err = d.formats.Records(d.recordList, d.header.ColumnMajor())
		}
		return err
	})
	return records, err
}

// Has implements backend.Archive.
func (d *dataset) Has(n int, name string) (bool, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.cached != nil && d.cached.number == n {
		return d.cached.Has(name), nil
	}
	entry := d.index.Entry(n)
	extent, _, err := d.extent(&d.scan, &entry)
	if err != nil {
		return false, err
	}
	records, err := d.records(&entry, &extent)
	return err == nil && records.Has(name), err
}

// Changes implements backend.Source.
func (d *dataset) Changes(n int) (changes []variable.Attribute, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	entry := d.index.Entry(n)
	extent, _, err := d.extent(&d.window, &entry)
	if err != nil {
		return nil, err
	}
	err = d.withFormats(&entry, func() (err error) {
		changes, err = bpstep.Attributes(d.formats, extent.Attributes())
		return err
	})
	return changes, err
}
