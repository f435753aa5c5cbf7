package store

import (
	"cmp"
	"path/filepath"
	"strings"
)

// compareNaturally orders names with their numbers taken as numbers: out_9.bp comes before out_10.bp.
// The extension counts last, so that out.bp comes before out-2.bp.
func compareNaturally(a, b string) int {
	if order := compareWithNumbers(stemOf(a), stemOf(b)); order != 0 {
		return order
	}
	return cmp.Or(compareWithNumbers(a, b), strings.Compare(a, b))
}

// stemOf does not take a number, as in cfg.100, for an extension.
func stemOf(name string) string {
	extension := filepath.Ext(name)
	if len(extension) < 2 || isDigit(extension[1]) {
		return name
	}
	return strings.TrimSuffix(name, extension)
}

func compareWithNumbers(a, b string) int {
	for a != "" && b != "" {
		var order int
		if isDigit(a[0]) && isDigit(b[0]) {
			var numberA, numberB string
			numberA, a = cutNumber(a)
			numberB, b = cutNumber(b)
			order = cmp.Or(cmp.Compare(len(numberA), len(numberB)), strings.Compare(numberA, numberB))
		} else {
			order = cmp.Compare(a[0], b[0])
			a = a[1:]
			b = b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// cutNumber returns the digits that a text starts with, without leading zeros. They may be too many for an int.
func cutNumber(text string) (digits, rest string) {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return strings.TrimLeft(text[:end], "0"), text[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
