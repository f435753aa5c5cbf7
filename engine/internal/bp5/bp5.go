// Package bp5 is the back end for BP5 datasets on disk.
//
// A step is written as data, then formats, then its extent in md.0, and last its
// record in md.idx. That record is the commit point: a killed writer leaves
// every step that has one, whole. After a power cut only the steps before the
// last Sync are sure to be there, and any that are partly there fail their checksums.
package bp5

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/vfs"
)

// Backend is the engine "BP5".
var Backend = backend.Backend{Create: create, Open: open}

const (
	indexFile    = "md.idx"
	metadataFile = "md.0"
	formatsFile  = "mmd.0"
	// profileFile is ADIOS2's, and describes the run that paso writes over.
	profileFile = "profiling.json"
)

func dataFile(n int) string { return "data." + strconv.Itoa(n) }

var dataFileName = regexp.MustCompile(`^data\.(0|[1-9][0-9]*)$`)

// belongs reports whether a name in a dataset's directory is part of the dataset.
func belongs(name string) bool {
	return name == indexFile || name == metadataFile || name == formatsFile || name == profileFile || dataFileName.MatchString(name)
}

// directory is where a dataset is. The path is absolute, as files are opened late.
type directory struct {
	fs   vfs.FS
	path string
}

func locate(request backend.Request) (directory, error) {
	path := filepath.Clean(request.Path)
	if strings.HasPrefix(path, "..") {
		// Abs would climb from $PWD, which may be a link; the system climbs from where that leads.
		here, err := os.Getwd()
		if err == nil {
			here, err = filepath.EvalSymlinks(here)
		}
		return directory{request.FS, filepath.Join(here, path)}, err
	}
	path, err := filepath.Abs(path)
	return directory{request.FS, path}, err
}

func (d directory) join(name string) string { return filepath.Join(d.path, name) }

// with calls use on a file that is open for just that long.
func (d directory) with(name string, flag int, use func(vfs.File) error) error {
	f, err := d.fs.Open(d.join(name), flag)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// shorten cuts a file to the given size, if it is longer.
func shorten(f vfs.File, size int) error {
	has, err := f.Size()
	if err == nil && has > int64(size) {
		err = f.Truncate(int64(size))
	}
	return err
}

// present takes a short read, or a missing file, for just that many bytes.
func present(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return n, err
}

func presentSize(n int64, err error) (int, error) { return present(int(n), err) }
