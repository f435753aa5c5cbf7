package file

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An advice says how to make an output of a foreign format from a dataset.
type advice func(in, out string) string

func byExport(string, string) string { return "make one with `paso export`" }
func byPython(string, string) string { return "convert it in Python, by way of `paso export`" }

func byExportCommand(in, out string) string {
	return fmt.Sprintf("run: paso export %s -o %s", shellWord(in), shellWord(out))
}

// byXarray serves HDF5 too, since a file of NetCDF-4 is one of HDF5.
func byXarray(in, out string) string {
	return fmt.Sprintf("run this line of Python, which needs the packages paso, xarray, dask and netCDF4: "+
		`import xarray; xarray.open_datatree(%s, engine="paso", chunks={}).to_netcdf(%s, engine="netcdf4", auto_complex=True)`,
		pythonString(in), pythonString(out))
}

var plainWord = regexp.MustCompile(`^[\w./:+-]+$`)

func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// pythonString quotes a file's name. Go's escapes are also Python's, but for a byte that is not UTF-8, which os.fsdecode makes a surrogate.
func pythonString(path string) string {
	var text strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\udc%02x`, path[0])
		} else {
			quoted := strconv.Quote(path[:size])
			text.WriteString(quoted[1 : len(quoted)-1])
		}
		path = path[size:]
	}
	return `"` + text.String() + `"`
}
