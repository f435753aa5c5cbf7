// Package store is where bytes are kept, by name. It knows no format.
//
// Readers go through a [Store], which [Locate] chooses by a path's URL scheme.
// Writers have only the local file system. For them this package has the one
// "draft, then rename", and knows whether an output would overwrite an input.
package store

import (
	"context"
	"time"

	"github.com/paso/paso/internal/system/vfs"
)

// Store has files to read. Goroutines may share it.
type Store interface {
	// Open returns an error that matches fs.ErrNotExist if no file has the name.
	Open(ctx context.Context, name string) (File, error)
	Traits() Traits
}

// Traits is what only some stores have. They never change.
type Traits struct {
	// Remote is set if a read waits for the network.
	Remote bool
	// Folders may be nil.
	Folders Folders
}

// Folders is what a store has whose names are the paths of a file system.
type Folders interface {
	vfs.Lister
	Watch(name string) vfs.Watcher
}

// File is an open file of a store. Goroutines may share it.
//
// Unless it is [Live], it is a snapshot: it shows the version that Open found.
// Once the store has only another, a read fails with errs.ErrRewound.
type File interface {
	// ReadAt is as in io.ReaderAt: it gives io.EOF if the file ends before the buffer is full.
	ReadAt(ctx context.Context, buffer []byte, offset int) (int, error)
	Size(ctx context.Context) (int, error)
	// Version tells a snapshot from any other of the same name, as an ETag does. A live file has "".
	Version() string
	// RequestSize is the size of read that suits the file. Smaller ones cost nearly as much.
	RequestSize() int
	// Live returns nil for a snapshot.
	Live() Live
	Close() error
}

// Live is what a file has that shows a writer's changes while it is open. The
// methods are as in vfs.File. Such a file can be read even after a context has ended.
type Live interface {
	Modified() (time.Time, error)
	Cached() bool
	Revalidate()
	Locked() (locked, known bool)
	Unlinked() bool
}
