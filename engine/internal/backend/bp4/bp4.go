// Package bp4 reads the datasets of ADIOS2's earlier formats, BP4 and BP3.
//
// They have no checksums. Damage shows only where metadata contradicts itself,
// or a file is too short for it.
package bp4

import (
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
	Recognizes: func(files *disk.Files) bool {
		var header format.Header
		return !files.Plain && files.ReadHeader(header[:]) == nil && header.IsBP4()
	},
	New: func(files *disk.Files) disk.Reader {
		d := new(directory)
		d.init(files, d)
		d.index.Metadata = func(position, size int) []byte {
			bytes, _ := files.ReadMeta(nil, disk.MetadataNumber, position, size) // the step reports a failure
			return bytes
		}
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

	mutex  sync.Mutex
	cached *step
}

func (d *directory) indexSize() int { return len(d.index.Header) + len(d.index.Records()) }

// Refresh reads the header first, so if it says that the writer has closed, the records are complete.
func (d *directory) Refresh() error {
	var header format.Header
	if err := d.files.ReadHeader(header[:]); err != nil {
		return err
	}
	if err := header.Check(); err != nil {
		return disk.In(disk.IndexFile, err)
	}
	more, err := d.files.ReadIndex(d.indexSize())
	if err != nil {
		return err
	}
	whole := len(more) - len(more)%format.RecordSize
	// Zeros at the end of an open dataset are yet to be written, or what a power cut left.
	for header.Active() && whole > 0 && slices.Max(more[whole-format.RecordSize:whole]) == 0 {
		whole -= format.RecordSize
	}
	known := d.Len()
	d.index.Header, d.tail = header, len(more)-whole
	d.index.Extend(more[:whole])
	for n := 0; known == 0 && n < d.Len(); n++ {
		if position, size := d.Extent(n); size > 0 {
			start, _ := d.files.ReadMeta(nil, disk.MetadataNumber, position, min(size, format.OrderSize)) // the step reports a failure
			d.columnMajor = format.ColumnMajor(start)
			break
		}
	}
	return nil
}

func (d *directory) Len() int                          { return d.index.Len() }
func (d *directory) Extent(n int) (position, size int) { return d.index.Extent(n) }

func (d *directory) LastRecord() (int, []byte) {
	records := d.index.Records()
	last := records[max(len(records)-format.RecordSize, 0):]
	return d.indexSize() - len(last), last
}

func (d *directory) Identity(n int) []disk.Excerpt {
	position, record := d.index.FirstRecord(n)
	return []disk.Excerpt{{Position: position, Bytes: record}}
}

func (d *directory) Unfinished() bool { return d.index.Header.Active() }

func (d *directory) Forget() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.files.ForgetMetadata()
}

func (d *directory) Dataset() backend.Dataset {
	header := &d.index.Header
	return backend.Dataset{Format: "BP4", Release: header.Release().String(), ColumnMajor: d.columnMajor, Unfinished: header.Active()}
}

func (d *directory) LostSteps() error {
	if d.index.Header.Active() {
		return nil
	}
	size, err := disk.PresentSize(d.files.Meta.Size(disk.MetadataNumber))
	switch surplus := size - max(disk.MetadataEnd(d, d.Len()), len(d.index.Header)); {
	case err != nil:
		return err
	case d.tail > 0:
		err = errs.Damaged("it ends inside the record at byte %d", d.indexSize())
	case surplus > 0 && (d.Len() == 0 || d.index.Check(d.Len()-1) == nil):
		err = errs.Damaged("it ends after %d steps, but %s has %d bytes more", d.Len(), disk.MetadataFile, surplus)
	}
	if err == nil || !d.files.Quiet(d.index.Header[:], d.indexSize()+d.tail) {
		return nil
	}
	return disk.In(disk.IndexFile, err)
}

// extent returns the bytes of step n, or as many as there are. The caller holds the mutex.
func (d *directory) extent(n int, keep bool) ([]byte, error) {
	if err := d.index.Check(n); err != nil {
		return nil, disk.In(disk.IndexFile, errs.Incomplete(err))
	}
	_, size := d.Extent(n)
	bytes, err := d.files.Metadata(d, n, keep)
	return bytes[:min(size, len(bytes))], err
}

func (d *directory) blame(n int, extent []byte, err error) error {
	position, size := d.Extent(n)
	return disk.At(disk.MetadataFile, position, disk.MarkHoles(err, extent, size))
}

func (d *directory) Load(n int) (backend.Step, []byte, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if s := d.cached; s != nil && s.number == n {
		if _, size := d.Extent(n); size == len(s.extent) { // a writer that flushes adds to its step
			return s, s.extent, nil
		}
	}
	extent, err := d.extent(n, true)
	if err != nil {
		return nil, nil, err
	}
	decoded, err := d.index.DecodeStep(n, extent)
	if err != nil {
		return nil, extent, d.blame(n, extent, err)
	}
	d.cached = &step{Step: decoded, dataset: &d.dataset, number: n, extent: extent}
	return d.cached, extent, nil
}

func (d *directory) Has(n int, name string) (bool, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	extent, err := d.extent(n, false)
	if err != nil {
		return false, err
	}
	decoded, err := d.index.DecodeStep(n, extent)
	return err == nil && decoded.Has(name), d.blame(n, extent, err)
}

func (d *directory) Changes(n int) ([]variable.Attribute, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	extent, err := d.extent(n, true)
	if err != nil {
		return nil, err
	}
	changes, err := d.index.Attributes(n, extent)
	return changes, d.blame(n, extent, err)
}

func (d *directory) Share(w *wire.Writer) {
	w.Bytes(d.index.Header[:])
	w.Bytes(d.index.Records()[d.shared:])
	w.Bool(d.columnMajor)
	d.shared = len(d.index.Records())
}

func (d *directory) Take(r *wire.Reader) error {
	copy(d.index.Header[:], r.Bytes())
	d.index.Extend(r.Bytes())
	d.columnMajor = r.Bool()
	return r.Err()
}
