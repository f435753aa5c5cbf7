package bp5

import (
	"errors"
	"os"
)

// dataWriter is the bpstep.Output of a data file. The open step starts at its committed end.
type dataWriter struct {
	appender
	opened   int // the file's size at that time
	reserved int // how far the file system has set blocks aside
}

func (w *dataWriter) open(dir directory, n int) (err error) {
	if w.File, err = dir.fs.Open(dir.join(dataFile(n)), os.O_RDWR|os.O_CREATE); err != nil {
		return err
	}
	size, err := w.Size()
	if err != nil {
		return errors.Join(err, w.Close())
	}
	w.size, w.committed, w.opened, w.reserved = int(size), int(size), int(size), int(size)
	return nil
}

func (w *dataWriter) Start() int { return w.committed }

// Space is reserved once a run has written minReserve, and up to maxReserve ahead.
// That spares the file system its accounting for each page: on ext4, 1 GiB took 0.33 s instead of 0.43.
const minReserve, maxReserve = 1 << 20, 16 << 20

func (w *dataWriter) Extend(size int) error {
	from := max(w.size, w.reserved)
	if w.size = w.committed + size; w.size > w.reserved && w.size-w.opened >= minReserve {
		w.reserved = w.size + min(w.size-w.opened, maxReserve)
		w.Reserve(int64(from), int64(w.reserved-from))
	}
	return nil
}

func (w *dataWriter) Store(data []byte, offset int) error {
	_, err := w.WriteAt(data, int64(w.committed+offset))
	return err
}

// trim removes what no published step needs, and gives reserved space back.
func (w *dataWriter) trim() error {
	if max(w.size, w.reserved) == w.committed {
		return nil
	}
	w.size, w.reserved = w.committed, w.committed
	return w.Truncate(int64(w.committed))
}
