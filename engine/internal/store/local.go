package store

import (
	"context"
	"os"

	"github.com/paso/paso/internal/system/vfs"
)

// Local returns the store of a file system. Its files are live.
func Local(files vfs.FS) Store { return local{files} }

type local struct{ files vfs.FS }

func (l local) Traits() Traits { return Traits{Folders: l.files} }

func (l local) Open(_ context.Context, name string) (File, error) {
	file, err := l.files.Open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return localFile{file}, nil
}

type localFile struct{ file vfs.File }

const (
	// localRequest pays for a system call, and stays in a core's cache.
	localRequest = 256 << 10
	// leastServerRequest pays for a round trip to a file server.
	leastServerRequest = 4 << 20
)

// RequestSize returns the size of read or write that suits a file. A parallel
// file system gives itself away by its large blocks, and NFS and FUSE by their caching.
func RequestSize(file vfs.File) int {
	if block := file.BlockSize(); block >= localRequest || file.Cached() {
		return max(block, leastServerRequest)
	}
	return localRequest
}

func (f localFile) RequestSize() int { return RequestSize(f.file) }
func (f localFile) Version() string  { return "" }
func (f localFile) Live() Live       { return f.file }
func (f localFile) Close() error     { return f.file.Close() }

func (f localFile) ReadAt(_ context.Context, buffer []byte, offset int) (int, error) {
	return f.file.ReadAt(buffer, int64(offset))
}

func (f localFile) Size(context.Context) (int, error) {
	size, err := f.file.Size()
	return int(size), err
}
