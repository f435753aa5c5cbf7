package bp5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
)

// dataWriter is the bpstep.Output of a data file.
type dataWriter struct {
	vfs.File
	number      int // the N of data.N
	requestSize int
	// shared is set if other ranks write to the file too. Then it is never cut or reserved.
	shared bool
	// start is where the open step's data begins, or would if it were in one piece. size is where it ends.
	start, size int
	opened      int // the file's size at that time
	reserved    int // how far the file system has set blocks aside
}

// open opens a data file that rank 0 has made or found.
func (w *dataWriter) open(dir directory, n int, t *terms) error {
	path := dir.join(disk.DataFile(n))
	file, err := dir.fs.Open(path+t.dataSuffix, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("all ranks need the same file system, and this one does not see what rank 0 made: %w", err)
	}
	if err != nil {
		return err
	}
	if t.dataSuffix != "" {
		file = renamedFile{file, path}
	}
	found, err := file.Size()
	size := int(found)
	if cut, ok := t.dataCuts[n]; ok {
		size = min(size, cut)
	}
	*w = dataWriter{File: file, number: n, shared: t.shared(), start: size, size: size, opened: size, reserved: size}
	w.requestSize = min(store.RequestSize(file), maxRequestSize)
	return err
}

// maxRequestSize bounds a rank's buffers, of which it has several.
const maxRequestSize = 16 << 20

func (w *dataWriter) RequestSize() int { return roundUp(max(w.requestSize, 1), backend.PieceSize) }

func (w *dataWriter) Start() int { return w.start }

// Space is reserved once a run has written minReserve, and up to maxReserve ahead.
// That spares the file system its accounting for each page: on ext4, 1 GiB took 0.33 s instead of 0.43.
const minReserve, maxReserve = 1 << 20, 16 << 20

func (w *dataWriter) Extend(size int) error {
	from := max(w.size, w.reserved)
	w.size = w.start + size
	if !w.shared && w.size > w.reserved && w.size-w.opened >= minReserve {
		w.reserved = w.size + min(w.size-w.opened, maxReserve)
		w.Reserve(int64(from), int64(w.reserved-from))
	}
	return nil
}

func (w *dataWriter) Store(data []byte, offset int) error {
	_, err := w.WriteAt(data, int64(w.start+offset))
	return err
}

// keep ends the step, whose data trim then leaves alone.
func (w *dataWriter) keep() { w.start = w.size }

// trim removes the open step's data, and gives reserved space back.
func (w *dataWriter) trim() error {
	if w.shared || max(w.size, w.reserved) == w.start {
		return nil
	}
	w.size = w.start
	w.reserved = w.start
	return w.Truncate(int64(w.start))
}

func (w *dataWriter) close() error {
	if w.File == nil {
		return nil
	}
	return errors.Join(w.trim(), w.Close())
}

// syncAndMeasure returns the file's size. It comes before the publishing of a draft.
func (w *dataWriter) syncAndMeasure() (int, error) {
	if err := w.trim(); err != nil {
		return 0, err
	}
	if err := w.Sync(); err != nil {
		return 0, err
	}
	size, err := w.Size()
	return int(size), err
}

// renamedFile has got another path since it was opened, and its errors give that one.
type renamedFile struct {
	vfs.File
	path string
}

func (f renamedFile) WriteAt(data []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(data, offset)
	return n, f.named(err)
}

func (f renamedFile) Truncate(size int64) error { return f.named(f.File.Truncate(size)) }
func (f renamedFile) Sync() error               { return f.named(f.File.Sync()) }
func (f renamedFile) Close() error              { return f.named(f.File.Close()) }

func (f renamedFile) named(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: cause.Op, Path: f.path, Err: cause.Err}
	}
	return err
}
