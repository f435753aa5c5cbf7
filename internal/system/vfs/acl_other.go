//go:build !linux

package vfs

// copyAccessList has nothing to do where the bits of a mode do not depend on an access list.
func copyAccessList(from, to string) bool { return true }
