package vfs

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func open(name string, flag int) (*os.File, error) { return os.OpenFile(name, flag, 0o666) }

// syncDir only checks the name: Windows documents no way to flush a directory.
func syncDir(name string) error {
	_, err := os.Stat(name)
	return err
}

func exchange(a, b string) error { return errors.ErrUnsupported }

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
