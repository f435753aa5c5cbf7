package vfs

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func (f *osFile) Reserve(offset, length int64) {
	// If there is no room, the write will say so.
	_ = f.control(func(fd uintptr) error {
		return unix.Fallocate(int(fd), unix.FALLOC_FL_KEEP_SIZE, offset, length)
	})
}

// Open file description locks belong to one open, not to the process, and can
// be tested without being taken.

func lock(fd uintptr) error   { return unix.FcntlFlock(fd, unix.F_OFD_SETLK, lockRange(unix.F_WRLCK)) }
func unlock(fd uintptr) error { return unix.FcntlFlock(fd, unix.F_OFD_SETLK, lockRange(unix.F_UNLCK)) }

func probeLock(fd uintptr) (bool, error) {
	probe := lockRange(unix.F_RDLCK)
	err := unix.FcntlFlock(fd, unix.F_OFD_GETLK, probe)
	return probe.Type != unix.F_UNLCK, err
}

func lockRange(kind int16) *unix.Flock_t {
	return &unix.Flock_t{Type: kind, Start: lockOffset, Len: 1}
}

func isLocalSystem(system *unix.Statfs_t) bool {
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.SQUASHFS_MAGIC, zfsMagic:
		return true
	}
	return false
}

// knownToBeLocal reports whether a path is on a file system that no other node can change.
func knownToBeLocal(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && isLocalSystem(&system)
}

// locksAreGlobal reports whether a lock taken on any node shows on this one.
func locksAreGlobal(fd uintptr) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(fd), &system) != nil {
		return false
	}
	if isLocalSystem(&system) {
		return true
	}
	var file unix.Stat_t
	mounts, err := os.ReadFile(mountTable)
	if err != nil || unix.Fstat(int(fd), &file) != nil {
		return false
	}
	device := fmt.Sprintf("%d:%d", unix.Major(uint64(file.Dev)), unix.Minor(uint64(file.Dev)))
	return mountSharesLocks(string(mounts), device)
}

// mountSharesLocks looks device up in the text of mountTable.
func mountSharesLocks(table, device string) bool {
	for m := range parseMounts(table) {
		if m.device != device {
			continue
		}
		kind, _, _ := strings.Cut(m.kind, ".")
		return !slices.Contains(localLockSystems, kind) && !slices.ContainsFunc(m.options, func(option string) bool {
			return slices.Contains(localLockOptions, option)
		})
	}
	return false
}

var (
	// These keep locks on the node, always or by a setting that does not show.
	localLockSystems = []string{"fuse", "virtiofs", "9p", "vboxsf", "beegfs", "pvfs2", "dvs"}
	// The options with which NFS, Lustre, SMB, GFS2 and OCFS2 do.
	localLockOptions = []string{"nolock", "local_lock=all", "local_lock=posix", "localflock", "nobrl", "localflocks"}
)
