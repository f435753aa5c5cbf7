package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/paso/paso/engine"
)

// An output is a file that gets its name only when it is whole.
type output struct {
	*bufio.Writer
	file *os.File
}

// writeOutput has write fill the file at path, and refuses a path that would change one of the inputs.
// After a failure, whatever was at path is as it was.
func writeOutput(path string, inputs []end, write func(output) error) (err error) {
	if strings.Contains(path, "://") {
		return fmt.Errorf("%s is a URL: write to a local file, and copy that there", path)
	}
	path = resolved(path) // before the check, which takes "link/.." for "."
	for _, in := range inputs {
		if in.stored() {
			if err := engine.CheckOutput(in.path, path); err != nil {
				return err
			}
		}
	}
	old, err := replaceable(path)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode() & 0o600 // nobody else may open it before it has the old file's group
	}
	draft := path + "." + strconv.Itoa(os.Getpid()) + ".partial"
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	out := output{bufio.NewWriterSize(file, 256<<10), file}
	if old != nil {
		err = takePermissions(file, old)
	}
	if err == nil {
		err = write(out)
	}
	if err == nil {
		err = errors.Join(out.Flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}

// replaceable describes the file at path, if there is one, and refuses one that is not to be overwritten.
func replaceable(path string) (fs.FileInfo, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !old.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file: choose another name", path)
	}
	// A rename asks only for the folder's permission.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	return old, file.Close()
}

// takePermissions opens a draft to those who could use the file that it replaces, and to nobody else.
func takePermissions(draft *os.File, old fs.FileInfo) error {
	mode := old.Mode().Perm()
	if !takeGroup(draft, old) {
		others := mode & 0o007
		mode &= 0o707 | others<<3
	}
	if now, err := draft.Stat(); err == nil && now.Mode().Perm() == mode {
		return nil // as on file systems that refuse chmod
	}
	return draft.Chmod(mode)
}

var _ io.WriteSeeker = output{}

// Seek lets a format go back to its header.
func (o output) Seek(offset int64, whence int) (int64, error) {
	if err := o.Flush(); err != nil {
		return 0, err
	}
	return o.file.Seek(offset, whence)
}
