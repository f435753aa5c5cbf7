package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// Posting is a small file by which other processes find this one. It stays locked until it is removed.
// Unlike a FileDraft, it is not synced, and takes nothing over from the file that it replaces: only its owner can read it.
type Posting struct {
	path string
	file vfs.File
}

// Post puts up a file in one move, in the place of any that a dead process has left. A live one's gives errs.ErrLocked.
func Post(path string, content []byte) (*Posting, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// The guard keeps processes that start together from all finding the name free.
	guardPath := path + ".lock"
	guard, err := openLocked(vfs.OS, guardPath, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	defer func() {
		// By now the posting has its own lock. A guard that stays behind does no harm.
		_ = guard.Close()
		_ = os.Remove(guardPath)
	}()
	if err := checkUnlocked(path); err != nil {
		return nil, err
	}
	if err := replacePrivately(path, content); err != nil {
		return nil, err
	}
	file, err := openLocked(vfs.OS, path, 0)
	if err != nil {
		return nil, err
	}
	return &Posting{path: path, file: file}, nil
}

// checkUnlocked takes a file that it cannot open for a stale one.
func checkUnlocked(path string) error {
	file, err := vfs.OS.Open(path, os.O_RDONLY)
	if err != nil {
		return nil
	}
	if locked, _ := file.Locked(); locked {
		return errors.Join(errs.ErrLocked, file.Close())
	}
	return file.Close()
}

// replacePrivately closes its draft before the move, as Windows needs.
func replacePrivately(path string, content []byte) error {
	draft, err := os.OpenFile(DraftPath(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	err = errors.Join(err, draft.Close())
	if err == nil {
		err = vfs.OS.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Remove leaves a file that another process has put in the posting's place. It does nothing on a nil Posting.
func (p *Posting) Remove() error {
	if p == nil {
		return nil
	}
	// While it is locked, no successor can take its place.
	isGone := p.file.Unlinked() || os.Remove(p.path) == nil
	err := p.file.Close()
	if isGone {
		return err
	}
	// On Windows, a reader can hold it for a moment.
	if failure := os.Remove(p.path); !errors.Is(failure, fs.ErrNotExist) {
		return errors.Join(err, failure)
	}
	return err
}
