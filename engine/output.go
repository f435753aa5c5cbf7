package engine

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/paso/paso/engine/internal/backend/file"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// CheckOutput returns an error if writing a dataset or file at out would change the one at in:
// if out is in, lies inside it, holds one of its files, or has it as a draft. It sees through links.
// If in is a pattern, that goes for all that it matches, and it must not match out. Nor may out be a URL.
//
// It is for paso's own commands, and may change.
func CheckOutput(in, out string) error { return store.CheckApart(out, in) }

// CheckOutputOfAll is [CheckOutput] for the inputs of [IO.OpenAll].
//
// It is for paso's own commands, and may change.
func CheckOutputOfAll(inputs []string, out string) error { return store.CheckApart(out, inputs...) }

// ForeignFormat returns the format that the name of an output asks for, and how to make that from
// the dataset at in. Both are empty unless the engine File refuses to write under the name.
//
// It is for paso's own commands, and may change.
func ForeignFormat(out, in string) (name, advice string) { return file.ForeignFormat(out, in) }

// ReplaceFile has write fill a draft, which then takes the place and the permissions of
// the file at path, if there is one. After a failure, whatever was at path is as it was.
//
// It is for paso's own commands, and may change.
func ReplaceFile(path string, write func(io.WriteSeeker) error) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return errs.Invalid("%s is not a plain file: choose another name", path)
	}
	draft, err := store.BeginFile(vfs.OS, path)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err := write(io.NewOffsetWriter(draft.File, 0)); err != nil {
		return errors.Join(err, draft.Discard())
	}
	return draft.Publish()
}
