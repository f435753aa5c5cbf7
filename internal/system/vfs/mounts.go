package vfs

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// mountTable is where Linux lists the mounts. Its lines are
//
//	id parent major:minor root point options [tags] - type source options
const mountTable = "/proc/self/mountinfo"

type mount struct {
	device, point, kind string
	options             []string
}

var unescapeMountPoint = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

func parseMounts(table string) iter.Seq[mount] {
	return func(yield func(mount) bool) {
		for line := range strings.Lines(table) {
			before, after, _ := strings.Cut(line, " - ")
			place := strings.Fields(before)
			system := strings.Fields(after)
			if len(place) < 5 || len(system) < 2 {
				continue
			}
			m := mount{
				device:  place[2],
				point:   unescapeMountPoint.Replace(place[4]),
				kind:    system[0],
				options: strings.Split(system[len(system)-1], ","),
			}
			if !yield(m) {
				return
			}
		}
	}
}

// Kind returns the type of the file system that a path is on, such as "lustre", or "" if that is not known.
func Kind(path string) string {
	table, _ := os.ReadFile(mountTable)
	resolved, _ := filepath.EvalSymlinks(anchor(path))
	return kindAt(string(table), resolved)
}

// kindAt takes the deepest mount above a path. Of those at one point, the last hides the others.
func kindAt(table, path string) string {
	var deepest mount
	for m := range parseMounts(table) {
		isAbove := path != "" && strings.HasPrefix(path+"/", strings.TrimSuffix(m.point, "/")+"/")
		if isAbove && len(m.point) >= len(deepest.point) {
			deepest = m
		}
	}
	return deepest.kind
}
