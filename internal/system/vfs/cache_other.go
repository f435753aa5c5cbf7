//go:build !linux

package vfs

// cachedByNode goes by the locks: where all nodes see those, they see the same bytes too.
func cachedByNode(fd uintptr) bool { return !locksAreGlobal(fd) }

func refreshAttributes(uintptr) error { return nil }
