package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
)

// IsPattern reports whether a path stands for the datasets that it matches. It does if
// nothing is there as it is typed, and the name of the dataset or of a folder has *, ? or [...].
func IsPattern(path string) bool {
	if !MayBePattern(path) || exists(path) {
		return false
	}
	folder, name := splitPath(path)
	return hasWildcard(name) || folder != path && IsPattern(folder)
}

// MayBePattern is the part of IsPattern that needs no look at the file system, and so is the same on all ranks.
func MayBePattern(path string) bool {
	return strings.ContainsAny(path, wildcards) && urls.Scheme(path) == ""
}

// AdviseOnPattern adds to the error of a URL that leads nowhere that it is no pattern, if it looks like one.
func AdviseOnPattern(path string, err error) error {
	if !MayBeAbsent(err) || urls.Scheme(path) == "" {
		return err
	}
	address, invalid := url.Parse(path)
	if invalid != nil {
		return err
	}
	hasOddQuery := address.RawQuery != "" && !strings.Contains(address.RawQuery, "=")
	if !hasWildcard(address.Path) && !hasOddQuery {
		return err
	}
	return fmt.Errorf("%w; a URL cannot be a pattern, since paso does not list a server's folders: name each dataset", err)
}

const wildcards = "*?["

// hasWildcard is false for a malformed pattern such as "a[1", which can only be meant as it is.
func hasWildcard(name string) bool {
	_, err := filepath.Match(forMatch(name), "")
	return strings.ContainsAny(name, wildcards) && err == nil
}

// forMatch turns the shell's way to negate a class into Go's.
func forMatch(pattern string) string { return strings.ReplaceAll(pattern, "[!", "[^") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func splitPath(path string) (folder, name string) {
	path = clean(path)
	return filepath.Dir(path), filepath.Base(path)
}

// Expand returns what a pattern matches, in natural order. Of any other path, it returns that path.
func Expand(path string) ([]string, error) {
	if !IsPattern(path) {
		return []string{path}, nil
	}
	folderPattern, namePattern := splitPath(path)
	folders, err := Expand(folderPattern)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, folder := range folders {
		names, err := namesIn(folder, namePattern)
		// A folder that cannot be looked into may have steps, which must not go missing in silence.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths, nil
}

// namesIn returns the names in a folder that match, in natural order.
func namesIn(folder, pattern string) ([]string, error) {
	_, err := os.Lstat(filepath.Join(folder, pattern))
	switch {
	case err == nil:
		return []string{pattern}, nil
	case !hasWildcard(pattern):
		return nil, err
	}
	all, err := vfs.OS.ReadDir(folder)
	var names []string
	for _, name := range all {
		if original := vfs.SetAsideFrom(name); original != "" {
			name = original // whose Open says what has become of it
		}
		if matchesName(pattern, name) && !isDataOfBP3(name, all) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, compareNaturally)
	return slices.Compact(names), err
}

// matchesName leaves out hidden names, as a shell does, and those of drafts, their locks and the contact files of streams.
func matchesName(pattern, name string) bool {
	isHidden := strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".")
	isOurs := DraftOf(name) != "" || slices.Contains([]string{DraftSuffix, ".sst"}, filepath.Ext(name)) || strings.HasSuffix(name, guardSuffix)
	isMatch, _ := filepath.Match(forMatch(pattern), name) // hasWildcard has checked the pattern
	return isMatch && !isHidden && !isOurs
}

func isDataOfBP3(name string, sortedNames []string) bool {
	file, hasSuffix := strings.CutSuffix(name, ".dir")
	_, isBeside := slices.BinarySearch(sortedNames, file)
	return hasSuffix && isBeside
}

// wouldMatch reports whether a pattern leads to an absolute path, once something is there.
func wouldMatch(pattern, path string) bool {
	if !IsPattern(pattern) {
		absolute, err := Absolute(pattern)
		return err == nil && followLinks(absolute) == followLinks(path)
	}
	folderPattern, namePattern := splitPath(pattern)
	folder, name := splitPath(path)
	return folder != path && (name == namePattern || matchesName(namePattern, name)) && wouldMatch(folderPattern, folder)
}
