package bp5

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

// padding is the most that lies between two blocks in a row.
const padding = 64

// dataset is a disk.Reader.
type dataset struct {
	files *disk.Files

	header bpformat.Header
	index  bpformat.Index
	// indexSize is the length of md.idx, and tailError what is wrong with the bytes after the last whole record.
	indexSize int
	tailError error
	zeroTail  bool

	mutex      sync.Mutex
	recordList [][]byte
	// formatsSize is where the whole entries of mmd.0 end, and formatsError what is wrong among them.
	formats      *bpformat.Formats
	formatsSize  int
	formatsError error
	// given is from the latest outline, or nil.
	given *stepAttributes

	indexShared, formatsShared int
}

func newDataset(files *disk.Files) *dataset {
	files.Lookahead = bpformat.Lookahead
	files.Slack = padding
	return &dataset{files: files, formats: new(bpformat.Formats)}
}

// openDataset lets a writer read what is in its directory.
func openDataset(ctx context.Context, dir directory) (*dataset, error) {
	files, err := disk.OpenFiles(ctx, disk.Place{Location: store.Location{Store: store.Local(dir.fs), Name: dir.path}})
	if err != nil {
		return nil, err
	}
	d := newDataset(files)
	if err := d.Refresh(ctx); err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return d, nil
}

// Refresh implements disk.Reader. The header comes first, so if it says
// that the writer has closed, the records are complete.
func (d *dataset) Refresh(ctx context.Context) error {
	var header bpformat.Header
	if err := d.files.ReadHeader(ctx, header[:]); err != nil {
		return err
	}
	if err := header.Check(); err != nil {
		return errs.In(indexFile, err)
	}
	known := d.index.Size()
	more, err := d.files.ReadIndex(ctx, known)
	if err != nil {
		return err
	}
	d.header = header
	d.indexSize = known + len(more)
	d.tailError = d.index.Extend(more)
	d.zeroTail = !slices.ContainsFunc(more[d.index.Size()-known:], func(b byte) bool { return b != 0 })
	return nil
}

func (d *dataset) active() bool {
	active, _ := d.header.Writer()
	return active
}

// Len implements backend.Archive.
func (d *dataset) Len() int { return d.index.Len() }

// Dataset implements backend.Source.
func (d *dataset) Dataset() backend.Dataset {
	return backend.Dataset{
		Format:      "BP5",
		Release:     d.header.Release(),
		ColumnMajor: d.header.ColumnMajor(),
		Flatten:     d.header.Flatten(),
		Unfinished:  d.Unfinished(),
		// A writer that has closed since the header was read has let go of its lock too.
		WriterDied: d.WriterDied() && !d.closedSince(),
	}
}

// Unfinished implements disk.Reader.
func (d *dataset) Unfinished() bool { return d.active() || d.header.Abandoned(&d.index) }

// Sealed implements disk.Reader.
func (d *dataset) Sealed(ctx context.Context, n int) bool {
	entry := d.index.Entry(n)
	mark, position := entry.TrailerMark()
	found, _ := d.files.ReadMeta(ctx, nil, disk.MetadataNumber, position, len(mark)) // the step reports a failure
	return string(found) == mark
}

// Identity implements disk.Reader.
func (d *dataset) Identity(n int) []disk.Excerpt {
	entry := d.index.Entry(n)
	idAt, id := d.header.FileID()
	recordAt, record := entry.Record()
	return []disk.Excerpt{{Position: idAt, Bytes: id}, {Position: recordAt, Bytes: record}}
}

// Extent implements disk.Reader.
func (d *dataset) Extent(n int) (position, size int) {
	entry := d.index.Entry(n)
	return entry.Extent()
}

// LastRecord implements disk.Reader.
func (d *dataset) LastRecord() disk.Excerpt {
	record, _ := d.index.LastRecord()
	return disk.Excerpt{Position: d.index.Size() - len(record), Bytes: record}
}

// WriterDied reports whether the dataset's writer gave up, or held a lock that is now free.
func (d *dataset) WriterDied() bool {
	if d.header.Abandoned(&d.index) {
		return true
	}
	live := d.files.Index.Live()
	if active, hadLock := d.header.Writer(); !active || !hadLock || live == nil {
		return false
	}
	if locked, known := live.Locked(); locked || !known {
		return false
	}
	// ADIOS2 takes no lock, and leaves the mark of a dead paso writer when it
	// appends. Its steps give it away; paso's Open adds a list of writers behind them.
	if _, isStep := d.index.LastRecord(); isStep {
		s, err := d.load(context.Background(), d.Len()-1) // a live file does not wait
		return err != nil || s.ByPaso
	}
	return true
}

// closedSince reports whether the header has changed since Refresh. It opens
// md.idx afresh, which makes a network file system drop what it has cached.
func (d *dataset) closedSince() bool {
	if !d.active() || d.files.Index.Live() == nil {
		return false
	}
	ctx := context.Background() // a live file does not wait
	index, err := d.files.With("/" + indexFile).Open(ctx)
	if err != nil {
		return false
	}
	defer func() { _ = index.Close() }() // it was only read
	var now bpformat.Header
	_, err = index.ReadAt(ctx, now[:], 0)
	return err == nil && now != d.header
}

// Share implements disk.Reader. A rank that lacks some formats reads them for itself.
func (d *dataset) Share(ctx context.Context, w *wire.Writer) {
	if d.indexShared == 0 {
		_ = d.loadFormats(ctx)
	}
	formats, _ := d.files.ReadMeta(ctx, nil, disk.FormatsNumber, d.formatsShared, d.formatsSize-d.formatsShared)
	w.Bytes(d.header[:])
	w.Bytes(d.index.Records()[d.indexShared:])
	w.Int(d.formatsShared)
	w.Bytes(formats)
	d.indexShared = len(d.index.Records())
	d.formatsShared += len(formats)
}

// Take implements disk.Reader.
func (d *dataset) Take(_ context.Context, r *wire.Reader) error {
	copy(d.header[:], r.Bytes())
	err := d.index.Extend(slices.Clone(r.Bytes()))
	known := d.formatsSize - r.Int() // this rank may have read some of the formats for itself
	formats := r.Bytes()
	if 0 <= known && known < len(formats) {
		d.takeFormats(formats[known:])
	}
	return err
}
