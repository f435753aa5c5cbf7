package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine"
)

// checkEnds refuses an output that would disturb the input.
func checkEnds(from, to end) error {
	switch {
	case from.stored() && to.stored():
		return checkApart(from.path, to.path)
	case from.live() && to.live():
		if contact, err := os.Stat(from.path + ".sst"); err == nil && within(contact, to.path+".sst") {
			return fmt.Errorf("%s is the input stream: choose another name", to.path)
		}
	}
	return nil
}

// checkApart refuses an out whose writing would change in.
func checkApart(in, out string) error {
	if out == "" {
		return nil // Open says what is wrong with that
	}
	places, err := placesOf(filepath.Clean(in))
	if err != nil {
		return err
	}
	target := resolved(filepath.Clean(out))
	// Mode Replace empties this place first, and it is where a killed run leaves its steps.
	draft := target + engine.DraftSuffix
	for _, place := range places {
		source, err := os.Stat(place)
		switch {
		case err != nil: // what is not there cannot be overwritten
		case within(source, target):
			return fmt.Errorf("%s is the input %s, or lies inside it: choose another name", out, in)
		case within(source, draft), !source.IsDir() && holds(draft, place):
			return fmt.Errorf("%s is where %s is drafted: rename it, or choose another name", in, out)
		case !source.IsDir() && holds(target, place):
			return fmt.Errorf("%s holds a file of the input %s: choose another name", out, in)
		}
	}
	return nil
}

// placesOf returns where the bytes of an input may be: at its path, in the directory
// beside it if it is BP3, and behind the links in either, as when data was moved to a larger disk.
func placesOf(in string) ([]string, error) {
	info, err := os.Stat(in)
	if err != nil {
		return nil, err
	}
	dirs := []string{in}
	if !info.IsDir() {
		dirs = []string{in + ".dir", resolved(in) + ".dir"}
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
	return places, nil
}

// resolved returns where a path's links lead, or the path if nothing is there.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// holds reports whether a file, or what it is a link to, is one of dir's own.
func holds(dir, file string) bool {
	a, errA := os.Stat(dir)
	b, errB := os.Stat(filepath.Dir(resolved(file)))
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
