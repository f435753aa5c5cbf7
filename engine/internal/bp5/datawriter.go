package bp5

import (
	"errors"
	"os"

	"github.com/paso/paso/engine/internal/disk"
	"github.com/paso/paso/internal/vfs"
)

// dataWriter is the bpstep.Output of a data file.
type dataWriter struct {
	vfs.File
	// shared is set if other ranks write to the file too. Then it is never cut or reserved.
	shared bool
	// start is where the open step's data begins, or would if it were in one piece. size is where it ends.
	start, size int
	opened      int // the file's size at that time
	reserved    int // how far the file system has set blocks aside
}

func (w *dataWriter) open(dir directory, n int, shared bool) (err error) {
	if w.File, err = dir.fs.Open(dir.join(disk.DataFile(n)), os.O_RDWR|os.O_CREATE); err != nil {
		w.File = nil
		return err
	}
	size, err := w.Size()
	w.shared, w.start, w.size, w.opened, w.reserved = shared, int(size), int(size), int(size), int(size)
	return err
}

func (w *dataWriter) Start() int { return w.start }

// Space is reserved once a run has written minReserve, and up to maxReserve ahead.
// That spares the file system its accounting for each page: on ext4, 1 GiB took 0.33 s instead of 0.43.
const minReserve, maxReserve = 1 << 20, 16 << 20

func (w *dataWriter) Extend(size int) error {
	from := max(w.size, w.reserved)
	if w.size = w.start + size; !w.shared && w.size > w.reserved && w.size-w.opened >= minReserve {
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
	w.size, w.reserved = w.start, w.start
	return w.Truncate(int64(w.start))
}

func (w *dataWriter) close(sync bool) error {
	if w.File == nil {
		return nil
	}
	err := w.trim()
	if err == nil && sync {
		err = w.Sync()
	}
	return errors.Join(err, w.Close())
}
