package bp5

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
)

// defaultOpenFiles leaves room for the program's own files under a limit of 64.
const defaultOpenFiles = 32

// The numbers of the files in dataset.meta.
const (
	metadataNumber = iota
	formatsNumber
)

// dataset reads the steps that md.idx had when it was last looked at.
type dataset struct {
	dir        directory
	indexFile  vfs.File
	meta, data *vfs.Pool
	// replaced is set once a file could not be opened, as the path leads elsewhere now.
	replaced atomic.Bool

	header bpformat.Header
	index  bpformat.Index
	// indexSize is the length of md.idx, and tailError what is wrong with the bytes after the last whole record.
	indexSize int
	tailError error
	zeroTail  bool

	mutex sync.Mutex
	// The bytes of window never change, since steps refer to them. Those of scan, which Has uses, are reused.
	window, scan window
	// given is what another rank has read of md.0.
	given      []window
	recordList [][]byte
	cached     *step
	// formatsSize is where the whole entries of mmd.0 end, and formatsError what is wrong among them.
	formats      *bpformat.Formats
	formatsSize  int
	formatsError error

	ahead ahead
}

func openDataset(dir directory, maxOpenFiles int) (*dataset, error) {
	d, err := openFiles(dir, maxOpenFiles)
	if err != nil {
		return nil, err
	}
	if err := d.refresh(); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// openFiles reads nothing.
func openFiles(dir directory, maxOpenFiles int) (*dataset, error) {
	f, err := dir.fs.Open(dir.join(indexFile), os.O_RDONLY)
	if err != nil {
		return nil, explainNoIndex(dir, err)
	}
	d := &dataset{dir: dir, indexFile: f, formats: new(bpformat.Formats)}
	files := pinnedFS{dir.fs, d}
	d.meta = vfs.NewPool(files, func(n int) string { return dir.join([]string{metadataFile, formatsFile}[n]) }, 2)
	d.data = vfs.NewPool(files, func(n int) string { return dir.join(dataFile(n)) }, cmp.Or(maxOpenFiles, defaultOpenFiles))
	return d, nil
}

// errNoHeader is also what a reader finds while a writer is creating the dataset.
var errNoHeader = errs.Damaged("it is too short for a header, as it also is until ADIOS2 has ended a first step")

func explainNoIndex(dir directory, err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return errs.Unsupported("it is a plain file, and a BP5 dataset is a directory")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch names, listErr := dir.fs.ReadDir(dir.path); {
	case listErr != nil:
		return errs.New(errs.ErrNotFound, "no such dataset: %w", fs.ErrNotExist)
	case slices.Contains(names, metadataFile):
		return errs.Damaged("%s is missing: %w", indexFile, fs.ErrNotExist)
	}
	return errs.New(errs.ErrNotFound, "the directory is not a dataset: it has no %s: %w", indexFile, fs.ErrNotExist)
}

func (d *dataset) close() error {
	d.ahead.filling.Wait()
	return errors.Join(d.indexFile.Close(), d.meta.Close(), d.data.Close())
}

// refresh reads what was added to md.idx. The header comes first, so if it says
// that the writer has closed, the records are complete.
func (d *dataset) refresh() error {
	header, err := d.readHeader()
	if err != nil {
		return err
	}
	size, err := presentSize(d.indexFile.Size())
	if err != nil {
		return err
	}
	known := d.index.Size()
	more := make([]byte, max(size-known, 0))
	n, err := present(d.indexFile.ReadAt(more, int64(known)))
	if err != nil {
		return err
	}
	d.header, d.indexSize, d.tailError = header, known+n, d.index.Extend(more[:n])
	d.zeroTail = !slices.ContainsFunc(more[d.index.Size()-known:n], func(b byte) bool { return b != 0 })
	return nil
}

func (d *dataset) readHeader() (header bpformat.Header, err error) {
	n, err := present(d.indexFile.ReadAt(header[:], 0))
	switch {
	case err != nil:
		return header, err
	case n < len(header):
		err = fmt.Errorf("%w: it has %d bytes", errNoHeader, n)
	default:
		err = header.Check()
	}
	return header, in(indexFile, err)
}

// in puts a file's name before an error, which may be nil.
func in(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file, err)
}

func at(file string, position int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, byte %d: %w", file, position, err)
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
		Format: "BP5", Release: d.header.Release(),
		ColumnMajor: d.header.ColumnMajor(), Flatten: d.header.Flatten(), Unfinished: d.active(),
	}
}

// metadataEnd returns where the first n steps end in md.0.
func (d *dataset) metadataEnd(n int) int {
	if n == 0 {
		return 0
	}
	entry := d.index.Entry(n - 1)
	position, size := entry.Extent()
	return position + size
}
