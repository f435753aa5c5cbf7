// Package bp5 is the back end for BP5 datasets on disk.
//
// A step is written as data, then formats, then its extent in md.0, and last its
// record in md.idx. That record is the commit point: a killed writer leaves
// every step that has one, whole. After a power cut only the steps before the
// last Sync are sure to be there, and any that are partly there fail their checksums.
package bp5

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
)

// Format reads any directory as BP5.
var Format = disk.Format{
	HasFormatsFile: true,
	Recognizes:     func(_ context.Context, files *disk.Files) (bool, error) { return !files.Plain, nil },
	New:            func(files *disk.Files) disk.Reader { return newDataset(files) },
}

const (
	indexFile    = disk.IndexFile
	metadataFile = disk.MetadataFile
	formatsFile  = disk.FormatsFile
	// profileFile is ADIOS2's, and describes the run that paso writes over.
	profileFile = "profiling.json"
)

// directory is where a dataset is. The path is absolute, as files are opened late.
type directory struct {
	fs   vfs.FS
	path string
}

func locate(request backend.Request) (directory, error) {
	path, err := store.Absolute(request.Path)
	return directory{request.FS, path}, err
}

func (d directory) join(name string) string { return filepath.Join(d.path, name) }

// revalidate makes this node forget what it knew of the directory and its files, which others may have replaced.
func (d directory) revalidate() {
	d.fs.Revalidate(filepath.Dir(d.path))
	d.fs.Revalidate(d.path)
}

// with calls use on a file that is open for just that long.
func (d directory) with(name string, flag int, use func(vfs.File) error) error {
	f, err := d.fs.Open(d.join(name), flag)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// shorten cuts a file to the given size, if it is longer.
func shorten(f vfs.File, size int) error {
	has, err := f.Size()
	if err == nil && has > int64(size) {
		err = f.Truncate(int64(size))
	}
	return err
}
