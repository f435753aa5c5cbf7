package doctor

import (
	"cmp"
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// loader finds libraries where glibc's would, by ld.so(8).
type loader struct {
	// cache has the paths that ldconfig has recorded for each name.
	cache   map[string][]string
	machine elf.Machine
}

var (
	cacheLine     = regexp.MustCompile(`(?m)^\s+(\S+) \(.*\) => (.+)$`)
	missingLine   = regexp.MustCompile(`(?m)^\s+(\S+) => not found$`)
	systemFolders = []string{"/lib64", "/usr/lib64", "/lib", "/usr/lib"}
)

func newLoader(ctx context.Context) loader {
	l := loader{cache: map[string][]string{}, machine: machineOf("/proc/self/exe")}
	listing, _ := exec.CommandContext(ctx, "/sbin/ldconfig", "-p").Output() // no ldconfig, no cache
	for _, entry := range cacheLine.FindAllStringSubmatch(string(listing), -1) {
		l.cache[entry[1]] = append(l.cache[entry[1]], entry[2])
	}
	return l
}

func machineOf(path string) elf.Machine {
	file, err := elf.Open(path)
	if err != nil {
		return elf.EM_NONE
	}
	defer file.Close() //nolint:errcheck // it was only read
	return file.Machine
}

// find returns the file that a name or path leads to, or "".
func (l loader) find(name string) string {
	if strings.Contains(name, "/") {
		if _, err := os.Stat(name); err != nil {
			return ""
		}
		return name
	}
	var paths []string
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		paths = append(paths, filepath.Join(folder, name))
	}
	paths = append(paths, l.cache[name]...)
	for _, folder := range systemFolders {
		paths = append(paths, filepath.Join(folder, name))
	}
	for _, path := range paths {
		if machine := machineOf(path); machine != elf.EM_NONE && machine == l.machine {
			return path
		}
	}
	return ""
}

// describeFirst returns the first of the libraries that would load, and else the first that is there, with its fault.
func (l loader) describeFirst(ctx context.Context, names []string) string {
	firstBroken := ""
	for _, name := range names {
		path := l.find(name)
		if path == "" {
			continue
		}
		description, loads := l.describe(ctx, path)
		if loads {
			return description
		}
		firstBroken = cmp.Or(firstBroken, description)
	}
	return firstBroken
}

// describe returns a library's path, and why it would not load if it would not.
func (l loader) describe(ctx context.Context, path string) (description string, loads bool) {
	if machineOf(path) != l.machine {
		return path + ", which is no library for this processor", false
	}
	listing, _ := exec.CommandContext(ctx, "ldd", "--", path).Output() // without ldd, nothing is known against it
	if missing := missingLine.FindSubmatch(listing); missing != nil {
		return path + ", which will not load without " + string(missing[1]), false
	}
	return path, true
}
