// Package mount gives a file system in memory a path, so that a test can reach it through
// the public API and the commands. Importing it wraps vfs.OS; other paths lead where they did.
package mount

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paso/paso/internal/system/vfs"
)

// The folder of mount n is this and n.
const prefix = "/paso-test-mount-"

var mounts = &table{FS: vfs.OS}

func init() { vfs.OS = mounts }

// Path mounts files, and returns where its absolute path name then is. Mounts that
// follow each other have the same folder, so their errors can be compared.
func Path(files vfs.FS, name string) (path string, unmount func()) {
	mounts.mutex.Lock()
	defer mounts.mutex.Unlock()
	n := slices.Index(mounts.mounted, nil)
	if n < 0 {
		n = len(mounts.mounted)
		mounts.mounted = append(mounts.mounted, nil)
	}
	mounts.mounted[n] = files
	return prefix + strconv.Itoa(n) + filepath.ToSlash(name), func() {
		mounts.mutex.Lock()
		defer mounts.mutex.Unlock()
		mounts.mounted[n] = nil
	}
}

// table hands each call to the file system that its first path is in.
type table struct {
	vfs.FS  // the real one
	mutex   sync.Mutex
	mounted []vfs.FS // nil where a folder is free
}

// resolve returns the file system that a path is in, and its name there.
func (t *table) resolve(path string) (vfs.FS, string) {
	_, rest, isMounted := strings.Cut(filepath.ToSlash(path), prefix)
	if !isMounted {
		return t.FS, path
	}
	number, name, _ := strings.Cut(rest, "/")
	n, err := strconv.Atoi(number)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err != nil || n >= len(t.mounted) || t.mounted[n] == nil {
		panic(fmt.Sprintf("nothing is mounted at %s", path))
	}
	return t.mounted[n], "/" + name
}

func (t *table) name(path string) string {
	_, name := t.resolve(path)
	return name
}

func (t *table) names(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, t.name(path))
	}
	return names
}

func (t *table) ReadDir(path string) ([]string, error) {
	files, name := t.resolve(path)
	return files.ReadDir(name)
}

func (t *table) Open(path string, flag int) (vfs.File, error) {
	files, name := t.resolve(path)
	return files.Open(name, flag)
}

func (t *table) Create(path string, models ...string) (vfs.File, error) {
	files, name := t.resolve(path)
	return files.Create(name, t.names(models)...)
}

func (t *table) Mkdir(path string, models ...string) error {
	files, name := t.resolve(path)
	return files.Mkdir(name, t.names(models)...)
}

func (t *table) CheckWritable(path string) error {
	files, name := t.resolve(path)
	return files.CheckWritable(name)
}

func (t *table) Revalidate(path string) {
	files, name := t.resolve(path)
	files.Revalidate(name)
}

func (t *table) MkdirAll(path string) error {
	files, name := t.resolve(path)
	return files.MkdirAll(name)
}

func (t *table) Remove(path string) error {
	files, name := t.resolve(path)
	return files.Remove(name)
}

func (t *table) Rename(path, to string) error {
	files, name := t.resolve(path)
	return files.Rename(name, t.name(to))
}

func (t *table) Exchange(path, other string) error {
	files, name := t.resolve(path)
	return files.Exchange(name, t.name(other))
}

func (t *table) CopyMode(path, to string) error {
	files, name := t.resolve(path)
	return files.CopyMode(name, t.name(to))
}

func (t *table) SyncDir(path string) error {
	files, name := t.resolve(path)
	return files.SyncDir(name)
}

func (t *table) Watch(path string) vfs.Watcher {
	files, name := t.resolve(path)
	return files.Watch(name)
}
