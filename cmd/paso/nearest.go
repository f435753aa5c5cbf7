package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearestAdvice says which of some names a user may have meant.
func nearestAdvice(typed string, names []string) string {
	if _, err := os.Stat(typed); err == nil && strings.Contains(typed, ".") && strings.Trim(typed, "./") != "" {
		return "that is a path, so to read many datasets as one, put a pattern in quotes: 'out_*.bp'"
	}
	if len(names) == 0 {
		return "it has none"
	}
	nearest := ""
	least := math.MaxInt
	for _, name := range names {
		if d := nameDistance(typed, name); d < least {
			nearest = name
			least = d
		}
	}
	return fmt.Sprintf("the nearest is %q, and bpls lists all", nearest)
}

// nameDistance counts the slips between a text and a name, whatever their case.
// To leave out the groups that a name begins with counts for half a slip.
func nameDistance(typed, name string) int {
	const longest = 200 // the time grows with the product of the lengths
	typed = strings.ToLower(strings.TrimPrefix(typed[:min(len(typed), longest)], "/"))
	name = strings.ToLower(name[max(len(name)-longest, 0):])
	groups := strings.Split(name, "/")
	tail := strings.Join(groups[max(len(groups)-strings.Count(typed, "/")-1, 0):], "/")
	return min(2*levenshtein.ComputeDistance(typed, name), 2*levenshtein.ComputeDistance(typed, tail)+1)
}
