package lattice

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// inPlace is the caller's file, locked while raw binary is written into it.
type inPlace struct {
	path string
	file vfs.File
	// made has the file and its folders, if they were not there.
	made store.Made
}

func openInPlace(files vfs.FS, path string) (*inPlace, error) {
	path, err := store.Absolute(path)
	if err != nil {
		return nil, err
	}
	p := &inPlace{path: path, made: store.Made{FS: files}}
	files.Revalidate(filepath.Dir(path))
	p.file, err = files.Open(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		p.file, err = p.made.File(path)
	}
	if err != nil {
		return nil, errors.Join(err, p.made.Undo())
	}
	if _, err := store.Lock(p.file); errors.Is(err, errs.ErrLocked) {
		return nil, err // the file is another writer's now
	} else if err != nil {
		return nil, errors.Join(err, p.made.Undo())
	}
	return p, nil
}

// Publish makes the name of a new file last. The ranks have synced its bytes.
func (p *inPlace) Publish() error {
	return errors.Join(p.made.FS.SyncDir(filepath.Dir(p.path)), p.file.Close())
}

// Discard removes the file only if it was made for this writer, and nobody has written to it.
func (p *inPlace) Discard() error {
	size, err := p.file.Size()
	if err != nil || size > 0 {
		p.made.Keep()
	}
	return errors.Join(err, p.file.Close(), p.made.Undo())
}
