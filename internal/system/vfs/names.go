package vfs

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// RefreshName makes the next Open of name ask the file server. A client of NFS
// remembers for up to a minute what a name led to, or that it led nowhere, unless
// it lists the directory. So whoever waits for a file calls this before each try.
func RefreshName(files Lister, name string) {
	dir := filepath.Dir(name)
	_, err := files.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		// The directory may be the name that is remembered as missing.
		RefreshName(files, dir)
	}
}
