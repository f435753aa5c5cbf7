package vfs

import "golang.org/x/sys/unix"

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func knownToBeLocal(string) bool { return false }

func (*osFile) Reserve(offset, length int64) {}

// A flock belongs to one open, not to the process.

func lock(fd uintptr) error   { return unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB) }
func unlock(fd uintptr) error { return unix.Flock(int(fd), unix.LOCK_UN) }

// probeLock relies on the BSD rule that fcntl sees the locks of flock.
func probeLock(fd uintptr) (bool, error) {
	probe := unix.Flock_t{Type: unix.F_RDLCK, Start: lockOffset, Len: 1}
	err := unix.FcntlFlock(fd, unix.F_GETLK, &probe)
	return probe.Type != unix.F_UNLCK, err
}

func locksAreGlobal(fd uintptr) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(fd), &system) == nil && system.Flags&unix.MNT_LOCAL != 0
}
