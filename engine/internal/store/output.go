package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// Absolute returns a path that leads to the same place after the working directory has changed.
func Absolute(path string) (string, error) {
	path = filepath.Clean(path)
	if !strings.HasPrefix(path, "..") || runtime.GOOS == "windows" {
		return filepath.Abs(path)
	}
	// Abs would climb from $PWD, which may be a link; Unix climbs from where that leads.
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

// followLinks returns where a path's links lead, or the path if nothing is there.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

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

// Made has the files and folders that a call has made, so that it can take them back if it fails.
type Made struct {
	FS    vfs.FS
	paths []string
}

// Folder makes a folder, with the permissions of the model if that exists, and
// the folders above it. One that exists already is left as it is.
func (m *Made) Folder(path string, models ...string) error {
	err := m.FS.Mkdir(path, models...)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		if err := m.Folder(parent); err != nil {
			return err
		}
		err = m.FS.Mkdir(path, models...)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err == nil {
		m.paths = append(m.paths, path)
	}
	return err
}

// File makes a file as vfs.FS.Create does, and the folders above it.
func (m *Made) File(path string, models ...string) (vfs.File, error) {
	file, err := m.FS.Create(path, models...)
	if errors.Is(err, fs.ErrNotExist) {
		if err := m.Folder(filepath.Dir(path)); err != nil {
			return nil, err
		}
		file, err = m.FS.Create(path, models...)
	}
	if err != nil {
		return nil, err
	}
	m.paths = append(m.paths, path)
	return file, nil
}

// Keep forgets what has been made so far, so that Undo leaves it alone.
func (m *Made) Keep() { m.paths = nil }

// Undo removes what has been made. A folder stays if others have put something into it.
func (m *Made) Undo() (err error) {
	for _, path := range slices.Backward(m.paths) {
		err = errors.Join(err, remove(m.FS, path))
	}
	m.paths = nil
	return err
}

// remove removes a file or an empty folder. A folder that has files stays, and that is no error.
func remove(files vfs.FS, path string) error {
	err := files.Remove(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
