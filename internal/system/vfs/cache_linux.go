package vfs

import "golang.org/x/sys/unix"

// The types of file systems that package unix has no name for.
const (
	zfsMagic    = 0x2fc12fc1
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
)

// cachedByNode is false for the file systems that are local, or keep their nodes' caches in step.
func cachedByNode(fd uintptr) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(fd), &system) != nil {
		return true
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.SQUASHFS_MAGIC, zfsMagic, lustreMagic, gpfsMagic:
		return false
	}
	return true
}

func refreshAttributes(fd uintptr) error {
	var attributes unix.Statx_t
	return unix.Statx(int(fd), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &attributes)
}
