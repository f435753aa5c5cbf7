// Package disk reads datasets that lie in the files of a store, whatever their BP format:
// it finds the files, reads ahead in them, follows a writer, notices one that has
// started over, and lets rank 0 read the metadata for all ranks. A [Format] does the decoding.
package disk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/prefetch"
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

// HeaderSize is the length of the header of IndexFile.
const HeaderSize = 64

// DataFile returns the name of a data file in a dataset's directory.
func DataFile(n int) string { return "data." + strconv.Itoa(n) }

// DataNumber undoes DataFile.
func DataNumber(name string) (n int, isData bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "data."))
	return n, err == nil && n >= 0 && name == DataFile(n)
}

// IsDataFile reports whether a name is one that DataFile gives.
func IsDataFile(name string) bool {
	_, isData := DataNumber(name)
	return isData
}

// DefaultOpenFiles is half of a limit of 64, and otherwise an eighth of what the process may have open.
var DefaultOpenFiles = sync.OnceValue(func() int { return min(max(vfs.OpenFileLimit()/8, 32), 512) })

// Place is where a dataset is.
type Place struct {
	store.Location
	MaxOpenFiles int
}

// PlaceOf returns where a request's path leads.
func PlaceOf(ctx context.Context, request backend.Request) (Place, error) {
	location, err := store.Locate(ctx, request.FS, request.Path)
	return Place{Location: location, MaxOpenFiles: request.MaxOpenFiles}, err
}

// A Range is a part of a data file.
type Range struct{ File, Position, Size int }

func (r Range) end() int { return r.Position + r.Size }

// Files is the open files of a dataset.
type Files struct {
	Place
	// Plain says that the path leads to a file, as in BP3, and not to a directory.
	// That file is both index and metadata, and the data files are in a directory beside it.
	Plain bool
	// DataInside says that a plain file is also the only data file. Its Reader sets it.
	DataInside  bool
	Index       store.File
	Meta, Data  *store.Pool
	RequestSize int
	// Lookahead is how much a format wants to see behind a step's extent, and Slack
	// how much it may put between two blocks in a row.
	Lookahead, Slack int

	guard guard
	// A remote dataset has a cache, and any other reads ahead.
	cache *prefetch.Cache
	ahead ahead
	// windows has what was last read of the metadata for each Use, and given what another rank has read.
	windows [2]window
	given   []window
	// header is kept only of a snapshot.
	header []byte
}

// OpenFiles opens only the index.
func OpenFiles(ctx context.Context, place Place) (_ *Files, err error) {
	if place.Store.Traits().Remote {
		return openRemoteFiles(ctx, place)
	}
	f := &Files{Place: place}
	if f.Index, err = f.indexLocation().Open(ctx); err != nil {
		f.Plain = true
		var plainErr error
		if f.Index, plainErr = f.indexLocation().Open(ctx); plainErr != nil {
			return nil, place.explainNoIndex(err, plainErr)
		}
	}
	f.prepare()
	return f, nil
}

// prepare follows the opening of the index.
func (f *Files) prepare() {
	f.RequestSize = f.Index.RequestSize()
	f.guard = guard{files: f, live: f.Index.Live(), version: f.Index.Version(), passed: -1}
	f.ahead = ahead{files: f}
	f.Meta = store.NewPool(f.openMeta, 2)
	f.Data = store.NewPool(f.openData, cmp.Or(f.MaxOpenFiles, DefaultOpenFiles()))
}

// ErrNoIndex is the error of OpenFiles for a directory that has metadata, and no index.
var ErrNoIndex = errs.Damaged("%s is missing: %w", IndexFile, fs.ErrNotExist)

func (p Place) explainNoIndex(err, plainErr error) error {
	// On Windows a missing directory is ENOTDIR too.
	if errors.Is(err, syscall.ENOTDIR) && !errors.Is(plainErr, fs.ErrNotExist) {
		return plainErr
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, listErr := p.List()
	foreign := foreignDirectory(names)
	switch {
	case listErr != nil:
		return p.explainAbsence()
	case slices.Contains(names, MetadataFile):
		return ErrNoIndex
	case foreign != "":
		return errForeign(foreign)
	}
	return errs.New(errs.ErrNotFound, "the directory is not a dataset: it has no %s: %w", IndexFile, fs.ErrNotExist)
}

// explainAbsence keeps a program from taking a checkpoint that it cannot reach, or that a crash has displaced, for one that never was.
func (p Place) explainAbsence() error {
	if folders := p.Store.Traits().Folders; folders != nil {
		if aside := vfs.FindSetAside(folders, p.Name); aside != "" {
			return errs.Damaged("it was being replaced, and is now %s; if that writer was killed, rename it back: %w", aside, fs.ErrNotExist)
		}
		if names, _ := p.With(".dir").List(); slices.Contains(names, filepath.Base(p.Name)+".0") {
			return errs.New(errs.ErrNotFound, "only its BP3 data files are there, as with CollectiveMetadata=off; open each by itself, such as %[1]s.dir/%[1]s.0: %[2]w",
				filepath.Base(p.Name), fs.ErrNotExist)
		}
	}
	return errs.New(errs.ErrNotFound, "no such dataset: %w", fs.ErrNotExist)
}

// inside returns the location of a file in the dataset's directory.
func (p Place) inside(name string) store.Location { return p.With("/" + name) }

// IndexName returns what to call Index.
func (f *Files) IndexName() string { return filepath.Base(f.indexLocation().Name) }

// MetaName returns what to call a file of Meta.
func (f *Files) MetaName(n int) string {
	if f.Plain {
		return filepath.Base(f.Name)
	}
	return []string{MetadataFile, FormatsFile}[n]
}

// DataName returns what to call a file of Data.
func (f *Files) DataName(n int) string {
	if f.Plain {
		return filepath.Base(f.Name) + filepath.FromSlash(f.plainDataSuffix(n))
	}
	return DataFile(n)
}

func (f *Files) plainDataSuffix(n int) string {
	if f.DataInside {
		return ""
	}
	return ".dir/" + filepath.Base(f.Name) + "." + strconv.Itoa(n)
}

func (f *Files) indexLocation() store.Location {
	if f.Plain {
		return f.Location
	}
	return f.inside(IndexFile)
}

func (f *Files) openMeta(ctx context.Context, n int) (store.File, error) {
	if f.Plain {
		return f.open(ctx, f.Location)
	}
	return f.open(ctx, f.inside(f.MetaName(n)))
}

func (f *Files) openData(ctx context.Context, n int) (store.File, error) {
	if f.IsRemote() {
		return f.remoteData(n), nil
	}
	return f.guard.open(ctx, f.dataLocation(n))
}

func (f *Files) dataLocation(n int) store.Location {
	if f.Plain {
		return f.With(f.plainDataSuffix(n))
	}
	return f.inside(DataFile(n))
}

func (f *Files) open(ctx context.Context, location store.Location) (store.File, error) {
	if f.IsRemote() {
		return f.cache.File(location), nil
	}
	return f.guard.open(ctx, location)
}

func (f *Files) Close() error {
	f.ahead.forget()
	f.Meta.Close()
	f.Data.Close()
	if f.IsRemote() {
		return f.cache.Close()
	}
	return f.Index.Close()
}

// ErrNoHeader is also what a reader finds while a writer is creating the dataset.
var ErrNoHeader = errs.Damaged("it is too short for a header, as it also is until ADIOS2 has ended a first step")

// ReadHeader fills header, which has HeaderSize bytes, from the start of the index.
func (f *Files) ReadHeader(ctx context.Context, header []byte) error {
	if f.header != nil {
		copy(header, f.header)
		return nil
	}
	n, err := Present(f.Index.ReadAt(ctx, header, 0))
	switch {
	case err != nil:
		return err
	case n < len(header):
		return errs.In(IndexFile, fmt.Errorf("%w: it has %d bytes", ErrNoHeader, n))
	case f.guard.isSnapshot():
		f.header = slices.Clone(header)
	}
	return nil
}

// ReadIndex returns the index from a position to its end.
func (f *Files) ReadIndex(ctx context.Context, position int) ([]byte, error) {
	size, err := Present(f.Index.Size(ctx))
	if err != nil {
		return nil, err
	}
	if err := f.CheckClaim(f.IndexName(), size-position); err != nil {
		return nil, err
	}
	more := make([]byte, max(size-position, 0))
	n, err := Present(f.Index.ReadAt(ctx, more, position))
	return more[:n], err
}

// IndexUnchanged reports whether the index still has this header and size, so that no writer has touched it.
func (f *Files) IndexUnchanged(ctx context.Context, header []byte, size int) bool {
	now := make([]byte, len(header))
	err := f.ReadHeader(ctx, now)
	sizeNow, _ := f.Index.Size(ctx)
	return err == nil && bytes.Equal(now, header) && sizeNow == size
}

// Holds returns nil if a data file is at least so long.
func (f *Files) Holds(ctx context.Context, file, end int) error {
	size, err := f.Data.Size(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing(f.DataName(file), end)
	}
	if err == nil && size < end {
		short := errs.Damaged("the step needs %d bytes, and the file has %d", end, size)
		return errs.In(f.DataName(file), errs.Incomplete(short))
	}
	return err
}

// MissingFormats returns an error if there is no mmd.0.
func (f *Files) MissingFormats(ctx context.Context) error {
	if _, err := f.Meta.Size(ctx, FormatsNumber); errors.Is(err, fs.ErrNotExist) {
		return errMissing(FormatsFile, 1)
	}
	return nil
}

// errMissing is for an absent file of which so many bytes are needed. A writer may yet create it.
func errMissing(file string, needed int) error {
	if needed == 0 {
		return nil
	}
	return errs.In(file, errs.Incomplete(errs.Damaged("the file is missing")))
}

// Present takes a short read, or a missing file, for just that many bytes.
func Present(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return n, err
}

// At puts a file's name and a position in it before an error, which may be nil.
func At(file string, position int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s, byte %d: %w", file, position, err)
}
