package vfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// open is os.OpenFile, but for FILE_SHARE_DELETE. Without that nobody, not even
// the holder of its lock, can rename or remove the file while it is open.
func open(name string, flag int, _ fs.FileMode) (*os.File, error) {
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	access := uint32(windows.GENERIC_READ)
	disposition := uint32(windows.OPEN_EXISTING)
	if flag&(os.O_WRONLY|os.O_RDWR) != 0 {
		access |= windows.GENERIC_WRITE
	}
	if flag&os.O_CREATE != 0 {
		disposition = windows.OPEN_ALWAYS
		if flag&os.O_EXCL != 0 {
			disposition = windows.CREATE_NEW
		}
	}
	var handle windows.Handle
	path, err := windows.UTF16PtrFromString(name)
	if err == nil { // the flag lets a directory open, so that it is refused as what it is
		handle, err = windows.CreateFile(path, access, share, nil, disposition, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	file := os.NewFile(uintptr(handle), name)
	if flag&os.O_TRUNC != 0 {
		if err := file.Truncate(0); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

const movesOpenFiles = false

// renamePatience outlasts a virus scanner, or a reader that polls.
const renamePatience = 2 * time.Second

func rename(from, to string) error {
	// Unlike Unix, Windows would let a directory take the place of a file.
	if source, err := os.Lstat(from); err == nil && source.IsDir() {
		if _, err := os.Lstat(to); err == nil {
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrExist}
		}
	}
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		err := os.Rename(from, to)
		if !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		if time.Since(began) > renamePatience {
			return fmt.Errorf("%w (Windows does not replace what a program has open)", err)
		}
	}
}

// checkWritable knows only the attribute "read-only", which means nothing on a directory.
func checkWritable(name string) error {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}

func blockSize(fs.FileInfo) int { return 4096 }

// copyOwner has nothing to do: a new file has the access rights of its directory.
func copyOwner(model, info fs.FileInfo, name string) bool { return true }

func openDir(name string) (*os.File, error) { return os.Open(name) }

// syncDir only checks the name: Windows documents no way to flush a directory.
func syncDir(name string) error {
	_, err := os.Stat(name)
	return err
}

func exchange(a, b string) error { return errors.ErrUnsupported }

func knownToBeLocal(string) bool { return false }

func (*osFile) Reserve(offset, length int64) {}

// Windows can test a lock only by taking it, so there are two. Writers compete
// for the claim, which no probe touches. The winner then takes the sign, and at
// worst waits for a probe to let go of it.
const (
	claimByte = lockOffset + iota
	signByte
)

func lock(fd uintptr) error {
	err := lockByte(fd, claimByte, windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY)
	if err != nil {
		return err
	}
	if err := lockByte(fd, signByte, windows.LOCKFILE_EXCLUSIVE_LOCK); err != nil {
		return errors.Join(err, unlockByte(fd, claimByte))
	}
	return nil
}

func unlock(fd uintptr) error {
	return errors.Join(unlockByte(fd, signByte), unlockByte(fd, claimByte))
}

func probeLock(fd uintptr) (bool, error) {
	err := lockByte(fd, signByte, windows.LOCKFILE_FAIL_IMMEDIATELY)
	if err == nil {
		return false, unlockByte(fd, signByte)
	}
	if lockIsTaken(err) {
		return true, nil
	}
	return false, err
}

func lockByte(fd uintptr, offset uint64, flags uint32) error {
	return windows.LockFileEx(windows.Handle(fd), flags, 0, 1, 0, overlapped(offset))
}

func unlockByte(fd uintptr, offset uint64) error {
	return windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, overlapped(offset))
}

func overlapped(offset uint64) *windows.Overlapped {
	return &windows.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)}
}

func lockIsTaken(err error) bool { return errors.Is(err, windows.ERROR_LOCK_VIOLATION) }

func lacksLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION)
}

// locksAreGlobal holds for shares too: an SMB server keeps their locks.
func locksAreGlobal(fd uintptr) bool { return true }

// OpenFileLimit returns how many files the process may have open.
func OpenFileLimit() int { return 1 << 24 }
