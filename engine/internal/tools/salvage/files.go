package salvage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

// openFiles opens a dataset that may lack its index.
func openFiles(ctx context.Context, request *backend.Request) (*disk.Files, error) {
	place, err := disk.PlaceOf(ctx, *request)
	if err != nil {
		return nil, err
	}
	files, err := disk.OpenFiles(ctx, place)
	if lacksIndex(ctx, place.Location, err) {
		place.Store = withEmptyIndex{place.Store}
		files, err = disk.OpenFiles(ctx, place)
	}
	if err != nil {
		return nil, err
	}
	if err := files.NoteFirstData(ctx); err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return files, nil
}

// lacksIndex takes the error of OpenFiles. On S3, a missing index may show only as a refusal.
func lacksIndex(ctx context.Context, dataset store.Location, err error) bool {
	if dataset.Store.Traits().Remote && errors.Is(err, fs.ErrPermission) {
		return tryOpen(ctx, dataset, disk.MetadataFile) == nil
	}
	return errors.Is(err, disk.ErrNoIndex)
}

func tryOpen(ctx context.Context, dataset store.Location, name string) error {
	file, err := dataset.With("/" + name).Open(ctx)
	if err != nil {
		return err
	}
	return file.Close()
}

// withEmptyIndex shows a missing index as an empty one.
type withEmptyIndex struct{ store.Store }

func (s withEmptyIndex) Open(ctx context.Context, name string) (store.File, error) {
	if filepath.Base(name) == disk.IndexFile {
		return memoryFile{}, nil
	}
	return s.Store.Open(ctx, name)
}

// memoryFile is a store.File.
type memoryFile []byte

func (f memoryFile) ReadAt(_ context.Context, buffer []byte, offset int) (int, error) {
	return bytes.NewReader(f).ReadAt(buffer, int64(offset))
}

func (f memoryFile) Size(context.Context) (int, error) { return len(f), nil }
func (memoryFile) Version() string                     { return "" }
func (memoryFile) RequestSize() int                    { return page }
func (memoryFile) Live() store.Live                    { return nil }
func (memoryFile) Close() error                        { return nil }

// rebuiltIndex is an open index whose bytes have been replaced.
type rebuiltIndex struct {
	memoryFile
	original store.File
}

func (f rebuiltIndex) Close() error { return f.original.Close() }

func countDataFiles(ctx context.Context, files *disk.Files) (count int, err error) {
	names, err := files.List()
	if errors.Is(err, errors.ErrUnsupported) {
		return probeDataFiles(ctx, files.Location)
	}
	for _, name := range names {
		if disk.IsDataFile(name) {
			count++
		}
	}
	return count, err
}

// probeDataFiles counts the data files in a store that cannot list them. It looks a little past one that is lost.
func probeDataFiles(ctx context.Context, dataset store.Location) (count int, _ error) {
	const longestGap = 8
	for n, gap := 0, 0; gap < longestGap; n++ {
		err := tryOpen(ctx, dataset, disk.DataFile(n))
		switch {
		case err == nil:
			count++
			gap = 0
		case store.MayBeAbsent(err):
			gap++
		default:
			return 0, err
		}
		if count > mostProbedFiles {
			return 0, errs.Unsupported("the server has more than %d data files, or answers to every name; copy the dataset to a local disk, and repair that", mostProbedFiles)
		}
	}
	return count, nil
}

const mostProbedFiles = 10_000
