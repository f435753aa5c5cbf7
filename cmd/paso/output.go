package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/paso/paso/engine"
)

// writeOutput has write fill the file at path, and refuses a path that would change the input.
// After a failure, whatever was at path is as it was.
func writeOutput(path string, input endpoint, write func(io.WriteSeeker) error) error {
	path, err := checkOutput(path, input)
	if err != nil {
		return err
	}
	return engine.ReplaceFile(path, func(file io.WriteSeeker) error {
		out := bufferedFile{bufio.NewWriterSize(file, 256<<10), file}
		if err := write(out); err != nil {
			return err
		}
		return out.Flush()
	})
}

// checkOutput returns the path at which an output is to be written.
func checkOutput(path string, input endpoint) (string, error) {
	if err := checkNotURL(path); err != nil {
		return "", err
	}
	// The engine would make a folder that is missing.
	folder, name := filepath.Split(path)
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", fmt.Errorf("writing %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	path = filepath.Join(folder, name)
	if input.isStored() {
		if err := engine.CheckOutput(input.path, path); err != nil {
			return "", err
		}
	}
	return path, nil
}

// A bufferedFile lets a format go back to its header.
type bufferedFile struct {
	*bufio.Writer
	file io.Seeker
}

func (f bufferedFile) Seek(offset int64, whence int) (int64, error) {
	if err := f.Flush(); err != nil {
		return 0, err
	}
	return f.file.Seek(offset, whence)
}
