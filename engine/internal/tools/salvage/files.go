package salvage

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
)

// openFiles opens a dataset that may lack its index.
func openFiles(ctx context.Context, request *backend.Request) (*disk.Files, error) {
	place, err := disk.PlaceOf(ctx, *request)
	if err != nil {
		return nil, err
	}
	names, _ := place.List() // OpenFiles says what is wrong with the path
	if slices.Contains(names, disk.MetadataFile) && !slices.Contains(names, disk.IndexFile) {
		place.Store = withEmptyIndex{place.Store}
	}
	return disk.OpenFiles(ctx, place)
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

func countDataFiles(files *disk.Files) (count int, err error) {
	names, err := files.List()
	for _, name := range names {
		if disk.IsDataFile(name) {
			count++
		}
	}
	return count, err
}
