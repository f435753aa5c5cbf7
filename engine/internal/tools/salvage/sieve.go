package salvage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/variable"
)

// Salvage is the steps that a damaged dataset had, as far as can be told.
type Salvage struct {
	Dataset backend.Dataset
	Len     int
	Step    func(n int) Salvaged
	// Notes are sentences about the dataset as a whole.
	Notes []string
}

// Salvaged is what is left of one step. Its data is yet to be checked.
type Salvaged struct {
	// Step is nil if no variable can be had, and then Err says why.
	Step backend.Step
	Err  error
	// Doubt is why the step's data may not be where Step reads it.
	Doubt error
	// Inferred is set if the place of the data was worked out, and not read.
	Inferred bool

	Changes    []variable.Attribute
	ChangesErr error
}

// IsLoss reports whether an error is about stored bytes, and not about the program or its machine.
func IsLoss(err error) bool {
	return errors.Is(err, errs.ErrDamaged) || errors.Is(err, syscall.EIO) || errors.Is(err, errors.ErrUnsupported)
}

// OpenRemains is OpenFiles for a dataset that may lack its index.
func OpenRemains(place Place) (*Files, error) {
	names, _ := place.FS.ReadDir(place.Path) // OpenFiles says what is wrong with the path
	if slices.Contains(names, MetadataFile) && !slices.Contains(names, IndexFile) {
		place.FS = noIndexFS{place.FS, (&Files{Place: place}).indexPath()}
	}
	return OpenFiles(place)
}

// noIndexFS shows a missing index as an empty one.
type noIndexFS struct {
	vfs.FS
	index string
}

func (n noIndexFS) Open(name string, flag int) (vfs.File, error) {
	if name == n.index {
		return emptyFile{}, nil
	}
	return n.FS.Open(name, flag)
}

// emptyFile has the methods that a reader calls.
type emptyFile struct{ vfs.File }

func (emptyFile) ReadAt([]byte, int64) (int, error) { return 0, io.EOF }
func (emptyFile) Size() (int64, error)              { return 0, nil }
func (emptyFile) Close() error                      { return nil }
func (emptyFile) Unlinked() bool                    { return false }
func (emptyFile) Locked() (locked, known bool)      { return false, false }

// Sieve reads a file that is searched in small pieces, mostly forwards. To it, what the disk cannot read is absent.
type Sieve struct {
	Size int
	// Err is the first failure that is no loss. After one, all is absent.
	Err error

	ctx      context.Context
	file     io.ReaderAt
	position int
	bytes    []byte
	// careful is where a stretch with a bad sector ends, and bad the last page that failed.
	careful, bad int
}

const page = 4096

// SieveIndex returns a Sieve of the index.
func (f *Files) SieveIndex(ctx context.Context) *Sieve {
	size, err := PresentSize(f.Index.Size())
	return &Sieve{Size: size, Err: err, ctx: ctx, file: f.Index, bad: -1}
}

// SieveMeta returns a Sieve of a file of Meta.
func (f *Files) SieveMeta(ctx context.Context, file int) *Sieve {
	size, err := f.Meta.Size(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &Sieve{Size: int(size), Err: err, ctx: ctx, file: pooled{f.Meta, file}, bad: -1}
}

type pooled struct {
	pool *vfs.Pool
	file int
}

func (p pooled) ReadAt(b []byte, at int64) (int, error) { return p.pool.ReadAt(p.file, b, at) }

// Read returns so many bytes, or as many as there are. They never change.
func (s *Sieve) Read(position, size int) []byte {
	if size = min(size, s.Size-position); size <= 0 || position < 0 || s.Err != nil {
		return nil
	}
	if position < s.position || position+size > s.position+len(s.bytes) {
		if position/page == s.bad {
			return nil
		}
		if from := max(position-maxWindow/4, 0); position >= s.careful && !s.fill(from, position+size+maxWindow) {
			s.careful = position + size + maxWindow
		}
		if position < s.careful && !s.fill(position, (position+size+page-1)/page*page) {
			s.bad = (position + size - 1) / page
			return nil
		}
	}
	rest := s.bytes[min(position-s.position, len(s.bytes)):]
	return rest[:min(size, len(rest))]
}

func (s *Sieve) fill(from, to int) bool {
	bytes := make([]byte, min(to, s.Size)-from)
	n, err := Present(s.file.ReadAt(bytes, int64(from)))
	if s.Err = s.ctx.Err(); err != nil && !IsLoss(err) {
		s.Err = err
	}
	if err == nil {
		s.position, s.bytes = from, bytes[:n]
	}
	return err == nil
}
