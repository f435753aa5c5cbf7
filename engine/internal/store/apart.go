package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
)

// CheckApart refuses an out whose writing would change an input, which may be a pattern or a URL. It also refuses an out that is a URL.
func CheckApart(out string, inputs ...string) error {
	if out == "" {
		return nil // Open says what is wrong with that
	}
	if err := CheckWritable(out); err != nil {
		return errs.In(out, err)
	}
	typed, err := Absolute(out)
	if err != nil {
		return err
	}
	target := followLinks(typed)
	// A killed run leaves its steps in a draft, which the next writer clears away.
	drafts, _ := draftsOf(vfs.OS, target) // Open says what is wrong with the folder
	drafts = append(drafts, target+DraftSuffix)
	for _, input := range inputs {
		if urls.Scheme(input) != "" {
			continue
		}
		members, _ := Expand(input) // whoever opens it says what is wrong
		for _, in := range members {
			if err := checkOneApart(in, out, target, drafts); err != nil {
				return err
			}
		}
		if IsPattern(input) && (wouldJoin(input, typed) || wouldJoin(input, target)) {
			return errs.Invalid("%s would become part of the input, since %s matches it: choose another name", out, input)
		}
	}
	return nil
}

// wouldJoin reports whether a pattern would match a path, or a folder above it.
func wouldJoin(pattern, path string) bool {
	folder := filepath.Dir(path)
	return folder != path && (wouldMatch(pattern, path) || wouldJoin(pattern, folder))
}

// checkOneApart is given where out leads, and its drafts.
func checkOneApart(in, out, target string, drafts []string) error {
	for _, place := range placesOf(clean(in)) {
		source, err := os.Stat(place)
		overlaps := func(draft string) bool { return within(source, draft) || !source.IsDir() && holds(draft, place) }
		switch {
		case err != nil: // what is not there cannot be overwritten
		case within(source, target):
			return errs.Invalid("%s is the input %s, or lies inside it: choose another name", out, in)
		case slices.ContainsFunc(drafts, overlaps):
			return errs.Invalid("%s is where %s is drafted: rename it, or choose another name", in, out)
		case !source.IsDir() && holds(target, place):
			return errs.Invalid("%s holds a file of the input %s: choose another name", out, in)
		}
	}
	return nil
}

// placesOf returns where the bytes of an input may be: at its path, in the directory
// beside it if it is BP3, and behind the links in either, as when data was moved to a larger disk.
func placesOf(in string) []string {
	info, err := os.Stat(in)
	if err != nil {
		return nil // whoever opens it says so
	}
	dirs := []string{in}
	if !info.IsDir() {
		dirs = []string{in + ".dir", followLinks(in) + ".dir"}
	}
	places := append([]string{in}, dirs...)
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // most files have no such directory
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				places = append(places, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return places
}

// holds reports whether a file, or what it is a link to, is one of dir's own.
func holds(dir, file string) bool {
	a, errA := os.Stat(dir)
	b, errB := os.Stat(filepath.Dir(followLinks(file)))
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// within reports whether path, which need not exist, is dir or lies below it.
func within(dir os.FileInfo, path string) bool {
	here, err := os.Stat(path)
	if err == nil && os.SameFile(here, dir) {
		return true
	}
	if err != nil || !here.IsDir() {
		parent := filepath.Dir(path)
		return parent != path && within(dir, parent)
	}
	// The system resolves "..", so this climbs from where links lead.
	for !os.SameFile(here, dir) {
		path += string(filepath.Separator) + ".."
		above, err := os.Stat(path)
		if err != nil || os.SameFile(above, here) {
			return false
		}
		here = above
	}
	return true
}
