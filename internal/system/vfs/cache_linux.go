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
	kind := uint32(system.Type)
	return !isLocalSystem(&system) && kind != lustreMagic && kind != gpfsMagic
}

func refreshAttributes(fd uintptr) error {
	var attributes unix.Statx_t
	return unix.Statx(int(fd), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &attributes)
}
