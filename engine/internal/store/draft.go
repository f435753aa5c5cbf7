package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"regexp"

	"github.com/paso/paso/internal/system/vfs"
)

// DraftSuffix follows the path of a dataset or file while it is written aside.
const DraftSuffix = ".replacing"

// DraftPath returns a path beside the given one that has never been used. A fixed
// one would not do: on NFS, another node may remember the name from the draft
// before, and it then leads to what that draft has become.
func DraftPath(path string) string {
	return fmt.Sprintf("%s%s-%012x", path, DraftSuffix, rand.Uint64()>>16)
}

var draftName = regexp.MustCompile(`^(?s:(.+))` + regexp.QuoteMeta(DraftSuffix) + `-[0-9a-f]{12}$`)

// DraftOf returns the name that DraftPath made this one from, or "" if it did not.
func DraftOf(name string) string {
	if match := draftName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// findTarget returns the absolute path of what a draft is to replace, which is
// not a link but what the link leads to. It refuses one that is write-protected.
func findTarget(files vfs.FS, path string) (string, error) {
	target, err := Absolute(path)
	if err != nil {
		return "", err
	}
	files.Revalidate(filepath.Dir(target))
	target = followLinks(target)
	return target, files.CheckWritable(target)
}

// draftsOf returns the paths of the drafts that lie beside a target.
func draftsOf(files vfs.FS, target string) ([]string, error) {
	parent, base := filepath.Split(target)
	names, err := files.ReadDir(parent)
	if notOurs(err) {
		return nil, nil
	}
	var drafts []string
	for _, name := range names {
		if len(name) > len(base) && name[:len(base)] == base && DraftOf(name) == base {
			drafts = append(drafts, parent+name)
		}
	}
	return drafts, err
}

// notOurs reports whether an error says that there is nothing for this user to clear away.
func notOurs(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}
