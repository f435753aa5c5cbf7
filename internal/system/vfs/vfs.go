// Package vfs is the file system as paso needs it. OS is the real one; package
// vfstest has one in memory, on which tests inject faults and power cuts.
//
// Errors are those of package os: they name the file, and match fs.ErrNotExist
// and its kin.
package vfs

import (
	"context"
	"io"
	"time"
)

// Lister is the part of an FS that lists directories.
type Lister interface {
	// ReadDir returns the names in a directory, sorted.
	ReadDir(name string) ([]string, error)
}

// FS is a file system. Goroutines may share it.
type FS interface {
	Lister
	// Open opens a regular file with the flags of os.OpenFile, other than
	// O_APPEND. A directory, FIFO or device is an error.
	Open(name string, flag int) (File, error)
	// Create makes a file that must not exist yet, and opens it to read and write.
	// If any of the models exist, it gets the permissions that they all have and
	// the group of the first, and at no moment lets in more people than that.
	Create(name string, models ...string) (File, error)
	// Mkdir is Create for a directory.
	Mkdir(name string, models ...string) error
	// CheckWritable returns an error if a file or directory exists, and this user may not write to it.
	CheckWritable(name string) error
	// Revalidate makes a network file system forget the names in a directory that
	// other nodes have changed. Unlike ReadDir, it is quick in a large one.
	Revalidate(dir string)
	// MkdirAll makes a directory and those above it, unless they exist.
	MkdirAll(name string) error
	// Remove removes a file or an empty directory.
	Remove(name string) error
	// Rename moves a file or a directory. It replaces a file, but never a
	// directory.
	Rename(from, to string) error
	// Exchange swaps two directories. Where the file system cannot do that
	// in one move (NFS, Lustre, Windows), b is missing for a moment, and a
	// crash just then leaves it beside its place, as b.swap-*.
	Exchange(a, b string) error
	// MovesOpenFiles reports whether a directory can be moved while a file in
	// it is open, and an open file replaced. On Windows they cannot.
	MovesOpenFiles() bool
	// CopyMode gives a file or directory the permissions and group of another, if that exists.
	CopyMode(from, to string) error
	// SyncDir makes the names in a directory survive a power cut.
	SyncDir(name string) error
	// Watch follows the changes of a file, which need not exist yet.
	Watch(name string) Watcher
}

// File is an open regular file. Goroutines may share it. ReadAt and WriteAt
// allocate only to report an error.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	// Modified returns when the contents were last changed, by the file system's clock.
	Modified() (time.Time, error)
	// Cached reports whether this node keeps sizes and pages that other nodes' writes do not reach, as on NFS.
	Cached() bool
	// Revalidate makes a Cached file show what the server has now.
	Revalidate()
	// BlockSize is the unit in which the file system likes to be written, such as a stripe on Lustre.
	BlockSize() int
	Truncate(size int64) error
	// Sync makes the contents survive a power cut. The name needs SyncDir.
	Sync() error
	// Reserve hints that a range will be written. The size does not change.
	// Space reserved past the end stays taken until a Truncate.
	Reserve(offset, length int64)
	// Lock takes the file's exclusive lock, without waiting, until Close or
	// the death of the process. The File must be open for writing. If any
	// other File has the lock, even in this process, the error matches
	// errs.ErrLocked. A file system without locks gives false and no error.
	Lock() (held bool, err error)
	// Locked reports whether another File has the lock. It works on a
	// read-only File and never makes a Lock fail. known is false where a
	// holder could go unseen: without locks, or with locks local to a node.
	Locked() (locked, known bool)
	// Unlinked reports whether the name that the file was opened by now
	// leads to another file, or to none.
	Unlinked() bool
}

// Watcher waits for a file to change. It serves one goroutine at a time, and
// runs none of its own between calls.
type Watcher interface {
	// Wait returns nil when the file may have changed since the last Wait,
	// or since Watch: at once if the system reports a write, a writer's
	// close or a removal, otherwise after a poll interval that backs off
	// from 1 ms to 100 ms. It returns ctx.Err() when ctx ends.
	Wait(ctx context.Context) error
	// Close can take some 10 ms on Linux once Wait has been called: the
	// kernel waits out a grace period when an inotify descriptor closes.
	Close() error
}
