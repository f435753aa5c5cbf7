package bp5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/vfs"
)

// replacement is a dataset that is written beside another, to take its place.
type replacement struct {
	target, draft directory
	lock          vfs.File // of the target, if it exists
	// guard is for a system that moves only closed datasets. It is a locked file
	// beside the draft, and keeps other replacements off while that is closed.
	guard vfs.File
}

const guardSuffix = ".lock"

func beginReplacement(target directory) (*replacement, error) {
	if resolved, err := filepath.EvalSymlinks(target.path); err == nil {
		target.path = resolved // the dataset is replaced, not a link to it
	}
	r := &replacement{target: target, draft: directory{target.fs, target.path + backend.DraftSuffix}}
	err := r.lockTarget()
	if err == nil && !target.fs.MovesOpenFiles() {
		err = r.takeGuard()
	}
	if err != nil {
		return r, errors.Join(err, r.unlock())
	}
	return r, nil
}

func (r *replacement) takeGuard() (err error) {
	parent := directory{r.draft.fs, filepath.Dir(r.draft.path)}
	if err = parent.fs.MkdirAll(parent.path); err == nil {
		r.guard, _, err = parent.lock(filepath.Base(r.draft.path)+guardSuffix, os.O_CREATE)
	}
	return err
}

func (r *replacement) lockTarget() (err error) {
	if r.lock == nil {
		if r.lock, _, err = r.target.lock(indexFile, 0); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return err
}

// publish puts the finished and synced draft in the target's place, in one move
// where the file system can. Files that are not the dataset's stay at their path.
func (r *replacement) publish() error {
	files := r.target.fs
	names, err := files.ReadDir(r.target.path)
	if err == nil {
		err = r.lockTarget()
	}
	if err == nil && r.guard != nil {
		err = shut(&r.lock) // a writer that comes now makes the move fail
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = files.Rename(r.draft.path, r.target.path)
	case err == nil:
		if err = r.keepModes(names); err == nil {
			err = files.Exchange(r.draft.path, r.target.path)
		}
	}
	if err != nil {
		return fmt.Errorf("not replaced; the new dataset is %s: %w", r.draft.path, err)
	}
	for _, name := range slices.DeleteFunc(names, belongs) {
		err = errors.Join(err, files.Rename(r.draft.join(name), r.target.join(name)))
	}
	// The old dataset is removed only once the moves are sure to last.
	if err := errors.Join(err, files.SyncDir(r.target.path), files.SyncDir(filepath.Dir(r.target.path))); err != nil {
		return err
	}
	return r.removeDraft()
}

// keepModes gives the draft the permissions of the target, which has the old names.
// A file that is new takes those of the index.
func (r *replacement) keepModes(old []string) error {
	files := r.target.fs
	names, err := files.ReadDir(r.draft.path)
	for _, name := range names {
		model := indexFile
		if _, found := slices.BinarySearch(old, name); found {
			model = name
		}
		if err == nil && belongs(name) {
			err = files.CopyMode(r.target.join(model), r.draft.join(name))
		}
	}
	if err != nil {
		return err
	}
	return files.CopyMode(r.target.path, r.draft.path)
}

func (r *replacement) removeDraft() error {
	err := removeFiles(r.draft, belongs)
	if err == nil {
		err = r.draft.fs.Remove(r.draft.path)
	}
	// The directory stays if it has other files, such as those NFS makes of open ones.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (r *replacement) unlock() error {
	if r == nil {
		return nil
	}
	if r.guard != nil {
		_ = r.draft.fs.Remove(r.draft.path + guardSuffix) // one that stays behind does no harm
	}
	return errors.Join(shut(&r.lock), shut(&r.guard))
}
