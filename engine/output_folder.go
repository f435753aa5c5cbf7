package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// syncsAtOnce lets a file system commit many small files together, and keeps within the limit of open files.
func syncsAtOnce() int { return min(max(vfs.OpenFileLimit()/4, 1), 32) }

// FolderFormat describes an output that is a tree of files.
//
// It is for paso's own commands, and may change.
type FolderFormat struct {
	// Name is for errors, as in "a Zarr store".
	Name string
	// LastFile is the name of a file at the top, which stays empty until all others are written.
	LastFile string
	// Survey returns the paths, within a folder, of the output's files and folders, in
	// the order in which to remove them. It also returns the folder's other names, sorted.
	Survey func(folder string) (own, others []string, _ error)
}

func (f FolderFormat) survey(_ vfs.FS, folder string) (store.Contents, error) {
	own, others, err := f.Survey(folder)
	last, missing := os.Stat(filepath.Join(folder, f.LastFile))
	return store.Contents{Folder: folder, Own: own, Others: others, Closed: missing == nil && last.Size() > 0}, err
}

// ReplaceFolder is [ReplaceFile] for a folder. The draft starts with an empty LastFile. What is at path
// must be of the same format, or an empty folder. Files in it that are not the output's stay there.
//
// It is for paso's own commands, and may change.
func ReplaceFolder(ctx context.Context, path string, format FolderFormat, write func(folder string) error) error {
	if old, err := os.Stat(path); err == nil && !old.IsDir() {
		return errs.Invalid("%s is not a folder: move it away, or choose another name", path)
	}
	draft, err := store.BeginFolder(vfs.OS, path, store.Layout{LockFile: format.LastFile, Survey: format.survey})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if len(draft.Old.Own) == 0 && len(draft.Old.Others) > 0 {
		err := errs.Invalid("%s has files, and is not %s: move it away, or choose another name", path, format.Name)
		return errors.Join(err, draft.Discard())
	}
	lock, err := createLocked(filepath.Join(draft.Path, format.LastFile))
	if err == nil {
		err = write(draft.Path)
	}
	if err == nil {
		err = syncFolder(ctx, draft.Path, format)
	}
	if err == nil && draft.NeedsClosedFiles() {
		err = store.CloseFile(&lock)
	}
	if err != nil {
		return errors.Join(err, store.CloseFile(&lock), draft.Discard())
	}
	return errors.Join(draft.Publish(), store.CloseFile(&lock))
}

func createLocked(path string) (vfs.File, error) {
	file, err := vfs.OS.Create(path)
	if err != nil {
		return nil, err
	}
	if _, err := store.Lock(file); err != nil {
		return nil, err
	}
	return file, nil
}

// syncFolder makes all of a draft survive a power cut.
func syncFolder(ctx context.Context, folder string, format FolderFormat) error {
	own, _, err := format.Survey(folder)
	if err != nil {
		return err
	}
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce())
	for _, name := range append(own, ".") {
		if ctx.Err() != nil {
			break
		}
		syncs.Go(func() error { return syncPath(filepath.Join(folder, name)) })
	}
	return errors.Join(syncs.Wait(), ctx.Err())
}

func syncPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return vfs.OS.SyncDir(path)
	}
	file, err := vfs.OS.Open(path, os.O_RDWR)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
