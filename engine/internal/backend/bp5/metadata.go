package bp5

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// extent also returns the extent's bytes, even if they are damaged. The caller holds the mutex.
func (d *dataset) extent(n int, entry *bpformat.Entry, keep bool) (bpformat.Extent, []byte, error) {
	bytes, err := d.Metadata(d, n, keep)
	if err != nil {
		return bpformat.Extent{}, nil, err
	}
	position, size := entry.Extent()
	extent, err := bpformat.DecodeExtent(&d.header, entry, bytes)
	bytes = bytes[:min(size, len(bytes))]
	return extent, bytes, disk.At(metadataFile, position, disk.MarkHoles(err, bytes, size))
}

// Forget implements disk.Reader.
func (d *dataset) Forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.ForgetMetadata()
	if d.formatsError == nil {
		return
	}
	d.formats = new(bpformat.Formats)
	d.formatsSize = 0
	d.formatsShared = 0
	d.formatsError = nil
	_ = d.loadFormats() // a step that needs them tries again
}

// loadFormats reads what was added to mmd.0. The caller holds the mutex.
func (d *dataset) loadFormats() error {
	entries, err := d.ReadMeta(nil, disk.FormatsNumber, d.formatsSize, 1<<60)
	if err != nil {
		return err
	}
	d.takeFormats(bpformat.TrimFormats(entries))
	return nil
}

func (d *dataset) takeFormats(entries []byte) {
	used, err := d.formats.Load(entries)
	d.formatsSize, d.formatsError = d.formatsSize+used, cmp.Or(d.formatsError, disk.In(formatsFile, err))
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
		return disk.At(metadataFile, position, err)
	case d.formatsError != nil:
		return errs.Incomplete(fmt.Errorf("%w: %w", bpformat.ErrUnknownFormat, d.formatsError))
	}
	return disk.In(formatsFile, errs.Incomplete(err))
}

// Load implements disk.Reader.
func (d *dataset) Load(n int) (backend.Step, []byte, error) {
	s, err := d.load(n)
	if err != nil {
		return nil, s.metadata, err
	}
	return s, s.metadata, nil
}

// load decodes a step's metadata as far as finding its variables takes. With an
// error, the result still has its bytes.
func (d *dataset) load(n int) (*step, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.cached != nil && d.cached.number == n {
		return d.cached, nil
	}
	s := &step{dataset: d, number: n, entry: d.index.Entry(n)}
	extent, bytes, err := d.extent(n, &s.entry, true)
	if s.metadata = bytes; err != nil {
		return s, err
	}
	s.Step, s.sealed = bpstep.Step{Seal: extent.Seal, Data: s, ByPaso: extent.Sealed}, extent.Sealed
	if s.Records, err = d.records(&s.entry, &extent); err == nil {
		d.cached = s
	}
	return s, disk.MarkHoles(err, bytes, len(bytes))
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
	extent, bytes, err := d.extent(n, &entry, false)
	if err != nil {
		return false, err
	}
	records, err := d.records(&entry, &extent)
	return err == nil && records.Has(name), disk.MarkHoles(err, bytes, len(bytes))
}

// Changes implements backend.Source.
func (d *dataset) Changes(n int) (changes []variable.Attribute, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	entry := d.index.Entry(n)
	extent, _, err := d.extent(n, &entry, true)
	if err != nil {
		return nil, err
	}
	err = d.withFormats(&entry, func() (err error) {
		changes, err = bpstep.Attributes(d.formats, extent.Attributes())
		return err
	})
	return changes, err
}
