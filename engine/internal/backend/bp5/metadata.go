package bp5

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// extent also returns the extent's bytes, even if they are damaged. The caller holds the mutex.
func (d *dataset) extent(ctx context.Context, n int, entry *bpformat.Entry, use disk.Use) (bpformat.Extent, []byte, error) {
	bytes, err := d.files.Metadata(ctx, d, n, use)
	if err != nil {
		return bpformat.Extent{}, nil, err
	}
	position, size := entry.Extent()
	extent, err := bpformat.DecodeExtent(&d.header, entry, bytes)
	bytes = bytes[:min(size, len(bytes))]
	return extent, bytes, disk.At(metadataFile, position, disk.MarkHoles(err, bytes, size))
}

// Forget implements disk.Reader.
func (d *dataset) Forget(ctx context.Context) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.files.ForgetMetadata()
	d.given = nil
	if d.formatsError == nil {
		return
	}
	d.formats = new(bpformat.Formats)
	d.formatsSize = 0
	d.formatsShared = 0
	d.formatsError = nil
	_ = d.loadFormats(ctx) // a step that needs them tries again
}

// loadFormats reads what was added to mmd.0. The caller holds the mutex.
func (d *dataset) loadFormats(ctx context.Context) error {
	entries, err := d.files.ReadMeta(ctx, nil, disk.FormatsNumber, d.formatsSize, 1<<60)
	if err != nil {
		return err
	}
	d.takeFormats(bpformat.TrimFormats(entries))
	return nil
}

func (d *dataset) takeFormats(entries []byte) {
	used, err := d.formats.Load(entries)
	d.formatsSize += used
	d.formatsError = cmp.Or(d.formatsError, errs.In(formatsFile, err))
}

// withFormats calls decode again if it met a format that may have been written since the last look.
func (d *dataset) withFormats(ctx context.Context, entry *bpformat.Entry, decode func() error) error {
	err := decode()
	if errors.Is(err, bpformat.ErrUnknownFormat) {
		if err := d.loadFormats(ctx); err != nil {
			return err
		}
		err = decode()
	}
	position, _ := entry.Extent()
	if !errors.Is(err, bpformat.ErrUnknownFormat) {
		return disk.At(metadataFile, position, err)
	}
	if cause := cmp.Or(d.formatsError, d.files.MissingFormats(ctx)); cause != nil {
		return errs.Incomplete(fmt.Errorf("%w: %w", bpformat.ErrUnknownFormat, cause))
	}
	return errs.In(formatsFile, errs.Incomplete(err))
}

// Load implements disk.Reader.
func (d *dataset) Load(ctx context.Context, n int) (disk.Step, []byte, error) {
	s, err := d.load(ctx, n)
	if err != nil {
		return nil, s.extent, err
	}
	return s, s.extent, nil
}

// load decodes a step's metadata as far as finding its variables takes. With an
// error, the result still has its bytes.
func (d *dataset) load(ctx context.Context, n int) (*step, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	s := &step{dataset: d, number: n, entry: d.index.Entry(n)}
	extent, bytes, err := d.extent(ctx, n, &s.entry, disk.Keep)
	s.extent = bytes
	if err != nil {
		return s, err
	}
	s.Step = bpstep.Step{Seal: extent.Seal, Bytes: s, ByPaso: extent.Sealed}
	s.Records, err = d.records(ctx, &s.entry, &extent)
	s.sizes = s.Records
	return s, disk.MarkHoles(err, bytes, len(bytes))
}

func (d *dataset) records(ctx context.Context, entry *bpformat.Entry, extent *bpformat.Extent) (records *bpformat.Records, err error) {
	err = d.withFormats(ctx, entry, func() (err error) {
		if d.recordList, err = extent.Variables(d.recordList[:0]); err == nil {
			records, err = d.formats.Records(d.recordList, d.header.ColumnMajor())
		}
		return err
	})
	return records, err
}

// Names implements disk.Reader.
func (d *dataset) Names(ctx context.Context, n int) ([]string, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	entry := d.index.Entry(n)
	extent, bytes, err := d.extent(ctx, n, &entry, disk.Glance)
	if err != nil {
		return nil, err
	}
	records, err := d.records(ctx, &entry, &extent)
	if err != nil {
		return nil, disk.MarkHoles(err, bytes, len(bytes))
	}
	return records.Names(), nil
}

// Changes implements disk.Reader.
func (d *dataset) Changes(ctx context.Context, n int) (changes []variable.Attribute, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	entry := d.index.Entry(n)
	records, err := d.attributeRecords(ctx, n, &entry)
	if err != nil {
		return nil, err
	}
	err = d.withFormats(ctx, &entry, func() (err error) {
		changes, err = bpstep.Attributes(d.formats, records)
		return err
	})
	return changes, err
}

// attributeRecords returns those of step n. The caller holds the mutex.
func (d *dataset) attributeRecords(ctx context.Context, n int, entry *bpformat.Entry) ([][]byte, error) {
	if d.given != nil && d.given.step == n {
		return d.given.records, nil
	}
	extent, _, err := d.extent(ctx, n, entry, disk.Keep)
	return extent.Attributes(), err
}
