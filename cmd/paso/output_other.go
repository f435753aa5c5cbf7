//go:build !unix

package main

import (
	"io/fs"
	"os"
)

// takeGroup has nothing to do where files have no group.
func takeGroup(*os.File, fs.FileInfo) bool { return true }
