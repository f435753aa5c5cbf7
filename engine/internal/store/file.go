package store

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// FileDraft is a file that is written beside another, to take its place. Of several
// ranks, one has the FileDraft. The others open its Path, without O_CREATE.
type FileDraft struct {
	// Path is absolute.
	Path string
	// File is the draft, which starts empty. Publish and Discard close it.
	File vfs.File

	target string
	made   Made
}

// BeginFile starts a draft for the file at path, which need not exist. From the
// start, the draft has that file's permissions. Drafts that killed writers have left
// are removed, and one of a live writer gives errs.ErrLocked. A failure leaves nothing behind.
func BeginFile(files vfs.FS, path string) (*FileDraft, error) {
	target, err := findTarget(files, path)
	if err != nil {
		return nil, err
	}
	if _, err := files.ReadDir(target); err == nil {
		return nil, errs.Invalid("it is a directory, whose place a file cannot take")
	}
	d := &FileDraft{Path: DraftPath(target), target: target, made: Made{FS: files}}
	if err := d.begin(); err != nil {
		return nil, errors.Join(err, CloseFile(&d.File), d.made.Undo())
	}
	return d, nil
}

// begin locks the draft before it looks for others, so that of two writers at least one sees the other.
func (d *FileDraft) begin() error {
	files := d.made.FS
	file, err := d.made.File(d.Path, d.target)
	if err != nil {
		return err
	}
	if _, err := Lock(file); err != nil {
		return err
	}
	d.File = file
	drafts, err := draftsOf(files, d.target)
	if err != nil {
		return err
	}
	for _, path := range drafts {
		if path == d.Path {
			continue
		}
		if err := removeUnlessLocked(files, path); err != nil && !notOurs(err) {
			return err
		}
	}
	return nil
}

func removeUnlessLocked(files vfs.FS, path string) error {
	if _, err := files.ReadDir(path); err == nil {
		return nil // the draft of a folder
	}
	file, err := openLocked(files, path, 0)
	if err != nil {
		return err
	}
	return errors.Join(files.Remove(path), file.Close())
}

// Publish syncs the draft and puts it in the target's place. Other ranks must have
// synced what they wrote. If only the move fails, both files stay, and the error names the new one.
func (d *FileDraft) Publish() error {
	files := d.made.FS
	if err := d.File.Sync(); err != nil {
		return errors.Join(err, d.Discard())
	}
	d.made.Keep()
	err := files.CopyMode(d.target, d.Path)
	if err == nil {
		err = files.Rename(d.Path, d.target)
	}
	if err == nil {
		err = files.SyncDir(filepath.Dir(d.target))
	} else {
		err = fmt.Errorf("not replaced; the new file is %s: %w", d.Path, err)
	}
	return errors.Join(err, CloseFile(&d.File))
}

// Discard removes the draft. It does nothing after Publish or Discard, or on a nil FileDraft.
func (d *FileDraft) Discard() error {
	if d == nil {
		return nil
	}
	return errors.Join(CloseFile(&d.File), d.made.Undo())
}
