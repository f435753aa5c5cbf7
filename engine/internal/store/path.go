package store

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Absolute returns a path that leads to the same place after the working directory has changed.
func Absolute(path string) (string, error) {
	path = clean(path)
	if !strings.HasPrefix(path, "..") || runtime.GOOS == "windows" {
		return filepath.Abs(path)
	}
	// Abs would climb from $PWD, which may be a link; Unix climbs from where that leads.
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

// clean is filepath.Clean, but for "link/..", which on Unix is the folder above where the link leads.
func clean(path string) string {
	const climb = "/../"
	last := strings.LastIndex(path+"/", climb)
	if last < 0 || runtime.GOOS == "windows" {
		return filepath.Clean(path)
	}
	end := last + len("/..")
	return filepath.Join(followLinks(path[:end]), path[end:])
}

// followLinks returns where a path's links lead, or the path if nothing is there.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
