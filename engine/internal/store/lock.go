package store

import (
	"errors"
	"os"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// Lock shuts other writers out of a file that was just opened for writing, and
// closes the file if it cannot. locked is false on a file system without locks.
func Lock(file vfs.File) (locked bool, err error) {
	locked, err = file.Lock()
	if err == nil && file.Unlinked() {
		err = errs.ErrLocked // by one that has just replaced it
	}
	if err != nil {
		return false, errors.Join(err, file.Close())
	}
	return locked, nil
}

// openLocked opens a file for writing, and locks it.
func openLocked(files vfs.FS, path string, flag int) (vfs.File, error) {
	file, err := files.Open(path, os.O_RDWR|flag)
	if err != nil {
		return nil, err
	}
	if _, err := Lock(file); err != nil {
		return nil, err
	}
	return file, nil
}

// CloseFile closes a file, if there is one, and forgets it.
func CloseFile(file *vfs.File) error {
	open := *file
	if open == nil {
		return nil
	}
	*file = nil
	return open.Close()
}
