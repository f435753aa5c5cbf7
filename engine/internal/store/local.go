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

// leastLocalRequest pays for a system call. A parallel file system asks for more, by its block size.
const leastLocalRequest = 256 << 10

func (f localFile) RequestSize() int { return max(f.file.BlockSize(), leastLocalRequest) }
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
