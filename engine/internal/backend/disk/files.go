// Package disk reads datasets that lie in files, whatever their BP format: it
// finds the files, reads ahead in them, follows a writer, notices one that has
// started over, and lets rank 0 read the metadata for all ranks. A [Format] does the decoding.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// The files in a dataset's directory. Only BP5 has FormatsFile.
const (
	IndexFile    = "md.idx"
	MetadataFile = "md.0"
	FormatsFile  = "mmd.0"
)

// The numbers of the files in Files.Meta.
const (
	MetadataNumber = iota
	FormatsNumber
)

// DataFile returns the name of a data file in a dataset's directory.
func DataFile(n int) string { return "data." + strconv.Itoa(n) }

// defaultOpenFiles leaves room for the program's own files under a limit of 64.
const defaultOpenFiles = 32

// Place is where a dataset is. The path is absolute, as files are opened late.
type Place struct {
	FS           vfs.FS
	Path         string
	MaxOpenFiles int
}

// Files is the open files of a dataset.
type Files struct {
	Place
	// Plain says that the path leads to a file, as in BP3, and not to a directory.
	// That file is both index and metadata, and the data files are in a directory beside it.
	Plain      bool
	Index      vfs.File
	Meta, Data *vfs.Pool
	// replaced is set once a file could not be opened, as the path leads elsewhere now.
	replaced atomic.Bool
	// run is nil for a writer or a repair, which take the files as they are.
	run *run

	// Lookahead is how much a format wants to see behind a step's extent, and Slack
	// how much it may put between two blocks in a row.
	Lookahead, Slack int
	// The bytes of steps never change, since steps refer to them. Those of scan are reused.
	steps, scan window
	// given is what another rank has read of the metadata.
	given []window
	ahead ahead
}

// OpenFiles reads nothing.
func OpenFiles(place Place) (_ *Files, err error) {
	f := &Files{Place: place}
	if f.Index, err = f.FS.Open(f.indexPath(), os.O_RDONLY); err != nil {
		f.Plain = true
		var plainErr error
		if f.Index, plainErr = f.FS.Open(f.Path, os.O_RDONLY); plainErr != nil {
			return nil, place.explainNoIndex(err, plainErr)
		}
	}
	pinned := pinnedFS{f.FS, f}
	f.Meta = vfs.NewPool(pinned, func(n int) string { return f.pathOf(f.MetaName(n)) }, 2)
	f.Data = vfs.NewPool(pinned, func(n int) string { return f.pathOf(f.DataName(n)) }, cmp.Or(f.MaxOpenFiles, defaultOpenFiles))
	return f, nil
}

func (p Place) explainNoIndex(err, plainErr error) error {
	// On Windows a missing directory is ENOTDIR too.
	if errors.Is(err, syscall.ENOTDIR) && !errors.Is(plainErr, fs.ErrNotExist) {
		return plainErr
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch names, listErr := p.FS.ReadDir(p.Path); {
	case listErr != nil:
		return p.explainAbsence()
	case slices.Contains(names, MetadataFile):
		return errs.Damaged("%s is missing: %w", IndexFile, fs.ErrNotExist)
	}
	return errs.New(errs.ErrNotFound, "the directory is not a dataset: it has no %s: %w", IndexFile, fs.ErrNotExist)
}

// explainAbsence keeps a program from taking a checkpoint that a crash has displaced for one that never was.
func (p Place) explainAbsence() error {
	if aside := vfs.FindSetAside(p.FS, p.Path); aside != "" {
		return errs.Damaged("it was being replaced, and is now %s; if that writer was killed, rename it back: %w", aside, fs.ErrNotExist)
	}
	return errs.New(errs.ErrNotFound, "no such dataset: %w", fs.ErrNotExist)
}

// MetaName returns what to call a file of Meta.
func (f *Files) MetaName(n int) string {
	if f.Plain {
		return filepath.Base(f.Path)
	}
	return []string{MetadataFile, FormatsFile}[n]
}

// DataName returns what to call a file of Data.
func (f *Files) DataName(n int) string {
	if name := filepath.Base(f.Path); f.Plain {
		return filepath.Join(name+".dir", name+"."+strconv.Itoa(n))
	}
	return DataFile(n)
}

func (f *Files) pathOf(name string) string {
	if f.Plain {
		return filepath.Join(filepath.Dir(f.Path), name)
	}
	return filepath.Join(f.Path, name)
}

func (f *Files) indexPath() string {
	if f.Plain {
		return f.Path
	}
	return f.pathOf(IndexFile)
}

// Close closes all the files.
func (f *Files) Close() error {
	f.ahead.filling.Wait()
	return errors.Join(f.Index.Close(), f.Meta.Close(), f.Data.Close())
}

// errNoHeader is also what a reader finds while a writer is creating the dataset.
var errNoHeader = errs.Damaged("it is too short for a header, as it also is until ADIOS2 has ended a first step")

// LacksHeader reports whether an error says that the index is too short for its header.
func LacksHeader(err error) bool { return errors.Is(err, errNoHeader) }

// ReadHeader fills header from the start of the index.
func (f *Files) ReadHeader(header []byte) error {
	n, err := Present(f.Index.ReadAt(header, 0))
	if err == nil && n < len(header) {
		err = In(IndexFile, fmt.Errorf("%w: it has %d bytes", errNoHeader, n))
	}
	return err
}

// ReadIndex returns the index from a position to its end.
func (f *Files) ReadIndex(position int) ([]byte, error) {
	size, err := PresentSize(f.Index.Size())
	if err != nil {
		return nil, err
	}
	more := make([]byte, max(size-position, 0))
	n, err := Present(f.Index.ReadAt(more, int64(position)))
	return more[:n], err
}

// Holds returns nil if a data file is at least so long.
func (f *Files) Holds(file, end int) error {
	size, err := PresentSize(f.Data.Size(file))
	if err == nil && size < end {
		err = In(f.DataName(file), errs.Incomplete(errs.Damaged("the step needs %d bytes, and the file has %d", end, size)))
	}
	return err
}

// Present takes a short read, or a missing file, for just that many bytes.
func Present(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return n, err
}

// PresentSize is Present for the size of a file.
func PresentSize(n int64, err error) (int, error) { return Present(int(n), err) }

// In puts a file's name before an error, which may be nil.
func In(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file, err)
}

// At is In with a position in the file.
func At(file string, position int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, byte %d: %w", file, position, err)
}
