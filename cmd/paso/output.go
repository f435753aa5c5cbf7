package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
)

// An output is a file that gets its name only when it is whole.
type output struct {
	*bufio.Writer
	file *os.File
}

// writeOutput has write fill the file at path, and refuses a path that would change one of the inputs.
// After a failure, whatever was at path is as it was.
func writeOutput(path string, inputs []end, write func(output) error) (err error) {
	path = resolved(path) // before the check, which takes "link/.." for "."
	for _, in := range inputs {
		if in.stored() {
			if err := checkApart(in.path, path); err != nil {
				return err
			}
		}
	}
	old, absent := os.Stat(path)
	if absent == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: choose another name", path)
	}
	draft := path + "." + strconv.Itoa(os.Getpid()) + ".partial"
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	out := output{bufio.NewWriterSize(file, 256<<10), file}
	if now, _ := file.Stat(); absent == nil && (now == nil || now.Mode() != old.Mode()) {
		err = file.Chmod(old.Mode())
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

var _ io.WriteSeeker = output{}

// Seek lets a format go back to its header.
func (o output) Seek(offset int64, whence int) (int64, error) {
	if err := o.Flush(); err != nil {
		return 0, err
	}
	return o.file.Seek(offset, whence)
}
