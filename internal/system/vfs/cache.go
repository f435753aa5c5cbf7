package vfs

import (
	"os"
	"time"
)

func (f *osFile) Modified() (time.Time, error) {
	info, err := f.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

func (f *osFile) Cached() (cached bool) {
	_ = f.control(func(fd uintptr) error { // a closed file has no cache
		cached = cachedByNode(fd)
		return nil
	})
	return cached
}

// Revalidate needs both of its steps: FUSE keeps a file's size across an open,
// and its pages across a stat. The read that follows reports any failure.
func (f *osFile) Revalidate() {
	_ = f.control(refreshAttributes)
	if again, err := open(f.path, os.O_RDONLY, 0); err == nil {
		_ = again.Close()
	}
}
