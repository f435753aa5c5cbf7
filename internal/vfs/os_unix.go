//go:build unix

package vfs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// open does not wait for the other end of a FIFO. O_NONBLOCK has no effect on
// the reads and writes of a regular file.
func open(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(name, flag|unix.O_NONBLOCK|unix.O_NOCTTY, 0o666)
	if errors.Is(err, unix.EWOULDBLOCK) {
		// A file server has a lease on the file, and has been told to let go.
		if info, statErr := os.Stat(name); statErr == nil && info.Mode().IsRegular() {
			return os.OpenFile(name, flag, 0o666)
		}
	}
	return file, err
}

const movesOpenFiles = true

func rename(from, to string) error { return os.Rename(from, to) }

func syncDir(name string) error {
	dir, err := os.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // this file system has no such operation
	}
	return errors.Join(err, dir.Close())
}

func lockIsTaken(err error) bool {
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES)
}

// lacksLocks knows Lustre mounted noflock (ENOSYS), NFS without its lock daemon
// (ENOLCK) and kernels older than the kind of lock (EINVAL).
func lacksLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.ENOLCK) || errors.Is(err, unix.EINVAL)
}
