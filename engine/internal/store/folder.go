package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// Layout is what a FolderDraft needs to know of a format.
type Layout struct {
	// LockFile is the name of the file that a dataset's writer keeps locked.
	LockFile string
	// Survey tells the dataset's files from the others in a folder.
	Survey func(files vfs.FS, folder string) (Contents, error)
}

// Contents is what a folder has.
type Contents struct {
	Folder string
	// Own has the names of the dataset's files, in the order in which to remove
	// them: Survey still knows those that are left if that is cut short.
	Own []string
	// Others has all other names, sorted. paso never changes or removes them.
	Others []string
	// Closed is set if there is a dataset, and its writer has closed it.
	Closed bool
}

// CheckRoom returns an error if a dataset with these names would overwrite a file of somebody else's.
func (c *Contents) CheckRoom(names []string) error {
	for _, name := range names {
		if _, taken := slices.BinarySearch(c.Others, name); taken {
			return errs.Invalid("%s is in the way, and is not known to be part of a dataset; move it away, or choose another name",
				filepath.Join(c.Folder, name))
		}
	}
	return nil
}

// CheckWritable returns an error if the folder, or a file of the dataset, is write-protected.
func (c *Contents) CheckWritable(files vfs.FS) error {
	for _, name := range c.Own {
		if err := files.CheckWritable(filepath.Join(c.Folder, name)); err != nil {
			return err
		}
	}
	return files.CheckWritable(c.Folder)
}

// FolderDraft is a dataset that is written beside another, to take its place.
// Its writer keeps the draft's LockFile locked.
type FolderDraft struct {
	// Path is that of the draft, and absolute.
	Path string
	// Old is what the target had at the start.
	Old Contents

	files  vfs.FS
	layout Layout
	target string
	made   Made
	lock   vfs.File // of the target, if it exists
	// guard is for a system that moves only closed datasets. It is a locked file
	// beside the draft, and keeps other replacements off while that is closed.
	guard vfs.File
}

const guardSuffix = DraftSuffix + ".lock"

// BeginFolder locks the dataset at path, which need not exist, and makes an empty draft
// with its folder's permissions. Drafts that killed writers have left are removed,
// and one of a live writer gives errs.ErrLocked. A failure leaves nothing behind.
func BeginFolder(files vfs.FS, path string, layout Layout) (*FolderDraft, error) {
	target, err := findTarget(files, path)
	if err != nil {
		return nil, err
	}
	// findTarget has followed every link that leads somewhere. A folder cannot be renamed onto another one.
	if missing, err := os.Readlink(target); err == nil {
		return nil, errs.Invalid("it is a link to %s, which does not exist: make that folder, or remove the link", missing)
	}
	d := &FolderDraft{Path: DraftPath(target), files: files, layout: layout, target: target, made: Made{FS: files}}
	if err := d.begin(); err != nil {
		return nil, errors.Join(err, d.release())
	}
	return d, nil
}

func (d *FolderDraft) begin() error {
	var err error
	var exists bool
	if d.Old, exists, err = d.lockTarget(); err != nil {
		return err
	}
	if err := d.Old.CheckWritable(d.files); err != nil {
		return err
	}
	if !d.files.MovesOpenFiles() {
		if err := d.made.Folder(filepath.Dir(d.target)); err != nil {
			return err
		}
		if d.guard, err = openLocked(d.files, d.target+guardSuffix, os.O_CREATE); err != nil {
			return err
		}
	}
	drafts, err := draftsOf(d.files, d.target)
	if err != nil {
		return err
	}
	for _, path := range append(drafts, d.target+DraftSuffix) {
		if err := d.clearLeftover(path, exists); err != nil && !notOurs(err) && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	return d.made.Folder(d.Path, d.target)
}

// lockTarget takes the target's lock, unless it has it or there is none, and returns what is there.
func (d *FolderDraft) lockTarget() (_ Contents, exists bool, err error) {
	d.files.Revalidate(d.target)
	if d.lock == nil {
		d.lock, err = openLocked(d.files, filepath.Join(d.target, d.layout.LockFile), 0)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Contents{}, false, err
		}
	}
	contents, err := d.layout.Survey(d.files, d.target)
	if errors.Is(err, fs.ErrNotExist) {
		return Contents{Folder: d.target}, false, nil
	}
	return contents, true, err
}

// clearLeftover removes a draft that a killed writer has left.
func (d *FolderDraft) clearLeftover(path string, targetExists bool) error {
	lock, err := openLocked(d.files, filepath.Join(path, d.layout.LockFile), 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	left, err := d.layout.Survey(d.files, path)
	if err := errors.Join(err, CloseFile(&lock)); err != nil {
		return err
	}
	switch {
	case DraftOf(path) == "":
		// A user may have chosen this name, so it takes an unfinished dataset to make it a draft.
		if left.Closed || len(left.Own) == 0 {
			return nil
		}
	case targetExists:
		// If the writer was killed just after the exchange, this is the old folder.
		if err := d.moveOthers(left, d.Old); err != nil {
			return err
		}
	case left.Closed:
		return nil // the only copy that there is
	}
	return d.remove(left)
}

// moveOthers moves what is not the dataset's to the target, other than names that are taken there.
func (d *FolderDraft) moveOthers(from, target Contents) (err error) {
	for _, name := range from.Others {
		// NFS gives such a name to a removed file that is still open, and lets nobody move it.
		if strings.HasPrefix(name, ".nfs") || slices.Contains(target.Own, name) || slices.Contains(target.Others, name) {
			continue
		}
		err = errors.Join(err, d.files.Rename(filepath.Join(from.Folder, name), filepath.Join(d.target, name)))
	}
	return err
}

// remove removes a dataset, and its folder unless that has other files.
func (d *FolderDraft) remove(dataset Contents) error {
	for _, name := range dataset.Own {
		if err := remove(d.files, filepath.Join(dataset.Folder, name)); err != nil {
			return err
		}
	}
	return remove(d.files, dataset.Folder)
}

// NeedsClosedFiles reports whether the draft's files must be closed before Publish.
// If not, its LockFile must stay locked until after, or it would pass for a leftover.
func (d *FolderDraft) NeedsClosedFiles() bool { return d.guard != nil }

// Publish puts the finished and synced draft in the target's place, in one move
// where the file system can. Files that are not the dataset's stay at their path.
// If the move cannot be made, both datasets stay, and the error names the new one.
func (d *FolderDraft) Publish() error {
	d.made.Keep()
	old, exchanged, err := d.move()
	if err != nil {
		return errors.Join(fmt.Errorf("not replaced; the new dataset is %s: %w", d.Path, err), d.release())
	}
	old.Folder = d.Path
	err = errors.Join(
		CloseFile(&d.lock), d.moveOthers(old, Contents{}),
		d.files.SyncDir(d.target), d.files.SyncDir(filepath.Dir(d.target)),
	)
	// The old dataset is removed only once the moves are sure to last.
	if err == nil && exchanged {
		err = d.remove(old)
	}
	return errors.Join(err, d.release())
}

// move returns what the target had. If there was one, it is now at the draft's path.
func (d *FolderDraft) move() (old Contents, exchanged bool, err error) {
	d.files.Revalidate(filepath.Dir(d.target))
	old, exists, err := d.lockTarget()
	if err != nil {
		return old, false, err
	}
	if !exists {
		return old, false, d.files.Rename(d.Path, d.target)
	}
	if err := d.fitInto(old); err != nil {
		return old, false, err
	}
	if d.guard != nil {
		// A writer that comes now makes the move fail.
		if err := CloseFile(&d.lock); err != nil {
			return old, false, err
		}
	}
	return old, true, d.files.Exchange(d.Path, d.target)
}

// fitInto follows what the user has done to the target since the draft was begun.
func (d *FolderDraft) fitInto(old Contents) error {
	names, err := d.files.ReadDir(d.Path)
	if err != nil {
		return err
	}
	if err := errors.Join(old.CheckRoom(names), old.CheckWritable(d.files)); err != nil {
		return err
	}
	for _, name := range names {
		if err := d.files.CopyMode(filepath.Join(d.target, name), filepath.Join(d.Path, name)); err != nil {
			return err
		}
	}
	return d.files.CopyMode(d.target, d.Path)
}

// Discard removes the draft, whose files must be closed. It does nothing on a nil FolderDraft.
func (d *FolderDraft) Discard() error {
	if d == nil {
		return nil
	}
	draft, err := d.layout.Survey(d.files, d.Path)
	if err == nil {
		err = d.remove(draft)
	}
	return errors.Join(err, d.release())
}

// release lets go of the locks, and takes back the empty folders that were made for a draft that is gone.
func (d *FolderDraft) release() error {
	if d.guard != nil {
		_ = d.files.Remove(d.target + guardSuffix) // one that stays behind does no harm
	}
	return errors.Join(CloseFile(&d.lock), CloseFile(&d.guard), d.made.Undo())
}
