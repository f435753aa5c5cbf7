package vfs

import (
	"errors"
	"os"
)

// LockScope is who can see a file's lock.
type LockScope int

const (
	NoLocks LockScope = iota
	// NodeLocks may show only on the node that took them.
	NodeLocks
	GlobalLocks
)

// TryLocks finds out what a writer in a directory would, on a file that it removes at once.
func TryLocks(dir string) (scope LockScope, err error) {
	created, err := os.CreateTemp(dir, ".paso-locks-")
	if err != nil {
		return NoLocks, err
	}
	file := &osFile{File: created}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(created.Name())) }()
	held, err := file.Lock()
	if !held {
		return NoLocks, err
	}
	if _, global := file.Locked(); global {
		return GlobalLocks, nil
	}
	return NodeLocks, nil
}
