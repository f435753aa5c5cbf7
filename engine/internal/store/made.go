package store

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/paso/paso/internal/system/vfs"
)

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
