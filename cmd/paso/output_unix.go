//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// takeGroup gives a file the group of old, and reports whether it now has that.
func takeGroup(file *os.File, old fs.FileInfo) bool {
	group := old.Sys().(*syscall.Stat_t).Gid
	if now, err := file.Stat(); err == nil && now.Sys().(*syscall.Stat_t).Gid == group {
		return true
	}
	return file.Chown(-1, int(group)) == nil
}
