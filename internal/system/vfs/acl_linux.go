package vfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

const accessListAttribute = "system.posix_acl_access"

// copyAccessList reports whether both files now have the same POSIX access list, or
// none. Where there is one, the group's bits of the mode speak for all that it names.
func copyAccessList(from, to string) bool {
	size, err := unix.Getxattr(from, accessListAttribute, nil)
	if errors.Is(err, unix.ENODATA) {
		err = unix.Removexattr(to, accessListAttribute) // it may have got one from its directory
		return err == nil || errors.Is(err, unix.ENODATA) || isUnsupported(err)
	}
	if err != nil {
		return isUnsupported(err)
	}
	list := make([]byte, size)
	size, err = unix.Getxattr(from, accessListAttribute, list)
	return err == nil && unix.Setxattr(to, accessListAttribute, list[:size], 0) == nil
}
