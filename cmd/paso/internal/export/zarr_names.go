package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/paso/paso/cmd/paso/internal/zarr"
)

// longestPortableName leaves room for a suffix in the 255 bytes of a file's name.
const longestPortableName = 230

// reservedNames mean something to HDF5, NetCDF or Zarr.
var reservedNames = []string{
	"CLASS", "DIMENSION_LIST", "NAME", "REFERENCE_LIST", "_ARRAY_DIMENSIONS", "_Codecs", "_Format", "_IsNetcdf4",
	"_NCProperties", "_Netcdf4Coordinates", "_Netcdf4Dimid", "_SuperblockVersion", "_nc3_strict", zarr.MetadataFile,
}

// portableName puts underscores for forbidden characters, before a forbidden start and behind a reserved name.
// The result has no separator of any system, and does not start with a dot.
func portableName(name string) string {
	var allowed strings.Builder
	for i, r := range name {
		isInvalid := r == utf8.RuneError && !strings.HasPrefix(name[i:], string(utf8.RuneError))
		if isInvalid || r == '/' || r == '\\' || r < ' ' || r == unicode.MaxASCII || r == ' ' && i == len(name)-1 {
			r = '_'
		}
		allowed.WriteRune(r)
	}
	name = norm.NFC.String(allowed.String())
	first, _ := utf8.DecodeRuneInString(name)
	if name == "" || first <= unicode.MaxASCII && first != '_' && !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		name = "_" + name
	}
	if slices.Contains(reservedNames, name) {
		name += "_"
	}
	name = unreserved(name)
	return strings.TrimRight(strings.ToValidUTF8(name[:min(len(name), longestPortableName)], ""), " ")
}

// unreserved keeps a name out of those that Zarr has set aside.
func unreserved(name string) string {
	if strings.HasPrefix(name, zarr.ReservedPrefix) {
		return "x" + name
	}
	return name
}

// portableNames returns a different name for each, and none that is taken. A name that is fine has the first claim to itself.
func portableNames(names []string, taken map[string]bool) []string {
	distinct := make([]string, len(names))
	given := map[string]bool{}
	var later []int
	for i, name := range names {
		distinct[i] = portableName(name)
		if distinct[i] != name || taken[name] || given[name] {
			later = append(later, i)
		} else {
			given[name] = true
		}
	}
	for _, i := range later {
		for given[distinct[i]] || taken[distinct[i]] {
			distinct[i] = unreserved(distinct[i] + "_")
		}
		given[distinct[i]] = true
	}
	return distinct
}

// portableText spells out the bytes that are not UTF-8, as in \xe9.
func portableText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var valid strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, text[0])
		} else {
			valid.WriteRune(r)
		}
		text = text[size:]
	}
	return valid.String()
}

// pathOf returns a name without slashes at its ends, and with no two in a row.
func pathOf(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '/' }), "/")
}

// splitLast cuts a name at its last slash.
func splitLast(name string) (parent, last string) {
	slash := strings.LastIndexByte(name, '/')
	return name[:max(slash, 0)], name[slash+1:]
}
