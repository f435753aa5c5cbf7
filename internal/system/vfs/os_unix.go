//go:build unix

package vfs

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// open does not wait for the other end of a FIFO.
func open(name string, flag int, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(name, flag|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
	if errors.Is(err, unix.EWOULDBLOCK) {
		// A file server has a lease on the file, and has been told to let go.
		if info, statErr := os.Stat(name); statErr == nil && info.Mode().IsRegular() {
			return os.OpenFile(name, flag, mode)
		}
	}
	if err != nil {
		return nil, err
	}
	// With O_NONBLOCK, Lustre fails a read or write that would wait for another's group lock.
	if err := unix.SetNonblock(int(file.Fd()), false); err != nil {
		return nil, errors.Join(&fs.PathError{Op: "open", Path: name, Err: err}, file.Close())
	}
	return file, nil
}

const movesOpenFiles = true

func rename(from, to string) error { return os.Rename(from, to) }

func checkWritable(name string) error { return unix.Access(name, unix.W_OK) }

func blockSize(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Blksize) }

// copyOwner reports whether the file with that name and info now has the model's group. Only root can give it away.
func copyOwner(model, info fs.FileInfo, name string) bool {
	want := model.Sys().(*syscall.Stat_t)
	has := info.Sys().(*syscall.Stat_t)
	if want.Uid != has.Uid && os.Chown(name, int(want.Uid), int(want.Gid)) == nil {
		return true
	}
	return want.Gid == has.Gid || os.Chown(name, -1, int(want.Gid)) == nil
}

func openDir(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

func syncDir(name string) error {
	dir, err := openDir(name)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if lacksOperation(err) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}

func lockIsTaken(err error) bool {
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES)
}

// lacksLocks also knows NFS without its lock daemon.
func lacksLocks(err error) bool { return lacksOperation(err) || errors.Is(err, unix.ENOLCK) }

// OpenFileLimit returns how many files the process may have open, or 0 if that is not known.
func OpenFileLimit() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // which leaves it 0 if it fails
	return int(min(limit.Cur, math.MaxInt32))
}
