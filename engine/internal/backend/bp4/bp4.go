// Package bp4 reads the datasets of ADIOS2's earlier formats, BP4 and BP3.
//
// They have no checksums. Damage shows only where metadata contradicts itself,
// or a file is too short for it.
package bp4

import (
	"cmp"
	"context"
	"slices"
	"sync"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// BP4 is the format of a directory with md.idx, md.0 and data files.
var BP4 = disk.Format{
	NoFlattenMark: true,
	Recognizes: func(ctx context.Context, files *disk.Files) (bool, error) {
		if files.Plain {
			return false, nil
		}
		var header format.Header
		err := files.ReadHeader(ctx, header[:])
		return err == nil && header.IsBP4(), err
	},
	New: func(files *disk.Files) disk.Reader {
		d := new(directory)
		d.init(files, d)
		return d
	},
}

// directory is the disk.Reader of BP4.
type directory struct {
	dataset
	index format.Index
	// tail is the number of bytes in md.idx behind the records taken in.
	tail        int
	columnMajor bool
	shared      int

	mutex sync.Mutex // around the reading of metadata
}

func (d *directory) extend(ctx context.Context, records []byte) (failure error) {
	d.index.Metadata = func(position, size int) []byte {
		bytes, err := d.files.ReadMeta(ctx, nil, disk.MetadataNumber, position, size)
		if d.files.IsRemote() { // a disk fails again when the step is read, and the other steps need not be lost
			failure = cmp.Or(failure, err)
		}
		return bytes
	}
	d.index.Extend(records)
	return failure
}

func (d *directory) indexSize() int { return len(d.index.Header) + len(d.index.Records()) }

// Refresh reads the header first, so if it says that the writer has closed, the records are complete.
func (d *directory) Refresh(ctx context.Context) error {
	var header format.Header
	if err := d.files.ReadHeader(ctx, header[:]); err != nil {
		return err
	}
	if err := header.Check(); err != nil {
		return errs.In(disk.IndexFile, err)
	}
	more, err := d.files.ReadIndex(ctx, d.indexSize())
	if err != nil {
		return err
	}
	whole := len(more) - len(more)%format.RecordSize
	// Zeros at the end of an open dataset are yet to be written, or what a power cut left.
	for header.Active() && whole > 0 && slices.Max(more[whole-format.RecordSize:whole]) == 0 {
		whole -= format.RecordSize
	}
	hadSteps := d.Len() > 0
	d.index.Header = header
	d.tail = len(more) - whole
	if err := d.extend(ctx, more[:whole]); err != nil || hadSteps {
		return err
	}
	return d.readAxisOrder(ctx)
}

// readAxisOrder goes by the first step that has metadata.
func (d *directory) readAxisOrder(ctx context.Context) error {
	for n := range d.Len() {
		if position, size := d.Extent(n); size > 0 {
			start, err := d.files.ReadMeta(ctx, nil, disk.MetadataNumber, position, min(size, format.OrderSize))
			d.columnMajor = format.ColumnMajor(start)
			return err
		}
	}
	return nil
}

func (d *directory) Len() int                          { return d.index.Len() }
func (d *directory) Extent(n int) (position, size int) { return d.index.Extent(n) }

func (d *directory) LastRecord() disk.Excerpt {
	records := d.index.Records()
	last := records[max(len(records)-format.RecordSize, 0):]
	return disk.Excerpt{Position: d.indexSize() - len(last), Bytes: last}
}

func (d *directory) Identity(n int) []disk.Excerpt {
	position, record := d.index.FirstRecord(n)
	return []disk.Excerpt{{Position: position, Bytes: record}}
}

func (d *directory) Unfinished() bool { return d.index.Header.Active() }

func (d *directory) Forget(context.Context) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.files.ForgetMetadata()
}

func (d *directory) Dataset() backend.Dataset {
	header := &d.index.Header
	return backend.Dataset{Format: "BP4", Release: header.Release().String(), ColumnMajor: d.columnMajor, Unfinished: header.Active()}
}

func (d *directory) LostSteps(ctx context.Context) error {
	if d.index.Header.Active() {
		return nil
	}
	size, err := disk.Present(d.files.Meta.Size(ctx, disk.MetadataNumber))
	surplus := size - max(disk.MetadataEnd(d, d.Len()), len(d.index.Header))
	switch {
	case err != nil:
		return err
	case d.tail > 0:
		err = errs.Damaged("it ends inside the record at byte %d", d.indexSize())
	case surplus > 0 && (d.Len() == 0 || d.index.Check(d.Len()-1) == nil):
		err = errs.Damaged("it ends after %d steps, but %s has %d bytes more", d.Len(), disk.MetadataFile, surplus)
	}
	if err == nil || !d.files.IndexUnchanged(ctx, d.index.Header[:], d.indexSize()+d.tail) {
		return nil
	}
	return errs.In(disk.IndexFile, err)
}

// extent returns the bytes of step n, or as many as there are. The caller holds the mutex.
func (d *directory) extent(ctx context.Context, n int, use disk.Use) ([]byte, error) {
	if err := d.index.Check(n); err != nil {
		return nil, errs.In(disk.IndexFile, errs.Incomplete(err))
	}
	_, size := d.Extent(n)
	bytes, err := d.files.Metadata(ctx, d, n, use)
	return bytes[:min(size, len(bytes))], err
}

func (d *directory) blame(n int, extent []byte, err error) error {
	position, size := d.Extent(n)
	return disk.At(disk.MetadataFile, position, disk.MarkHoles(err, extent, size))
}

func (d *directory) Load(ctx context.Context, n int) (disk.Step, []byte, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	decoded, extent, err := d.decode(ctx, n, disk.Keep)
	if err != nil {
		return nil, extent, err
	}
	return &step{Step: decoded, dataset: &d.dataset, number: n}, extent, nil
}

func (d *directory) Names(ctx context.Context, n int) ([]string, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	decoded, _, err := d.decode(ctx, n, disk.Glance)
	if err != nil {
		return nil, err
	}
	return decoded.Names(), nil
}

// decode also returns the step's extent. The caller holds the mutex.
func (d *directory) decode(ctx context.Context, n int, use disk.Use) (*format.Step, []byte, error) {
	extent, err := d.extent(ctx, n, use)
	if err != nil {
		return nil, nil, err
	}
	decoded, err := d.index.DecodeStep(n, extent)
	return decoded, extent, d.blame(n, extent, err)
}

func (d *directory) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	extent, err := d.extent(ctx, n, disk.Keep)
	if err != nil {
		return nil, err
	}
	changes, err := d.index.Attributes(n, extent)
	return changes, d.blame(n, extent, err)
}

func (d *directory) Share(_ context.Context, w *wire.Writer) {
	w.Bytes(d.index.Header[:])
	w.Bytes(d.index.Records()[d.shared:])
	w.Bool(d.columnMajor)
	d.shared = len(d.index.Records())
}

func (d *directory) Take(ctx context.Context, r *wire.Reader) error {
	copy(d.index.Header[:], r.Bytes())
	err := d.extend(ctx, r.Bytes())
	d.columnMajor = r.Bool()
	return cmp.Or(err, r.Err())
}
