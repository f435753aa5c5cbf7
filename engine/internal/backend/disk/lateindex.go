package disk

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/store"
)

// lateIndex is the live index of a rank to which rank 0 sends the records. The metadata file
// stands in for it: the two are on one file system, and are replaced together. The index itself is
// opened only to find out why a read failed, or whether a step that ADIOS2 wrote is still in place.
type lateIndex struct {
	metadata store.File
	location store.Location

	mutex sync.Mutex
	index store.File // nil until it is needed
}

// openFilesOfMirror is OpenFiles that leaves the index alone, if it can.
func openFilesOfMirror(ctx context.Context, place Place, isPlain bool) (*Files, error) {
	switch {
	case place.Store.Traits().Remote:
		return newRemoteFiles(place, isPlain), nil
	case isPlain:
		return OpenFiles(ctx, place)
	}
	metadata, err := openRefreshed(ctx, place.inside(MetadataFile))
	if err != nil {
		return OpenFiles(ctx, place) // which says what is wrong, if anything
	}
	f := &Files{Place: place, Index: &lateIndex{metadata: metadata, location: place.inside(IndexFile)}}
	f.prepare()
	return f, nil
}

// openRefreshed does not believe this node's memory that there is no such file.
func openRefreshed(ctx context.Context, location store.Location) (store.File, error) {
	file, err := location.Open(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		location.RefreshName()
		return location.Open(ctx)
	}
	return file, err
}

func (l *lateIndex) open() (store.File, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.index != nil {
		return l.index, nil
	}
	index, err := openRefreshed(context.Background(), l.location) // a live file does not wait
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errReplaced
	case err != nil:
		return nil, err
	case l.Unlinked():
		_ = index.Close() // nothing was written
		return nil, errReplaced
	}
	l.index = index
	return index, nil
}

// opened returns the index, or nil if it has not been needed.
func (l *lateIndex) opened() store.File {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.index
}

func (l *lateIndex) Version() string  { return "" }
func (l *lateIndex) Live() store.Live { return l }
func (l *lateIndex) RequestSize() int { return l.metadata.RequestSize() }
func (l *lateIndex) Cached() bool     { return l.metadata.Live().Cached() }
func (l *lateIndex) Unlinked() bool   { return l.metadata.Live().Unlinked() }

func (l *lateIndex) ReadAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	index, err := l.open()
	if err != nil {
		return 0, err
	}
	return index.ReadAt(ctx, buffer, offset)
}

func (l *lateIndex) Size(ctx context.Context) (int, error) {
	index, err := l.open()
	if err != nil {
		return 0, err
	}
	return index.Size(ctx)
}

func (l *lateIndex) Modified() (time.Time, error) {
	index, err := l.open()
	if err != nil {
		return time.Time{}, err
	}
	return index.Live().Modified()
}

func (l *lateIndex) Locked() (locked, known bool) {
	index, err := l.open()
	if err != nil {
		return false, false
	}
	return index.Live().Locked()
}

func (l *lateIndex) Revalidate() {
	if index := l.opened(); index != nil {
		index.Live().Revalidate()
	}
}

func (l *lateIndex) Close() error {
	err := l.metadata.Close()
	if index := l.opened(); index != nil {
		err = errors.Join(err, index.Close())
	}
	return err
}
