// Package suggest finds the name that someone may have meant.
package suggest

import (
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the known names that is the fewest edits from
// name, whatever the letter case. It returns "" if there are none.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	nearest := ""
	least := math.MaxInt
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// IsNearMiss reports whether name is a known one but for its letter case and a slip or two of the keys.
func IsNearMiss(name, known string) bool {
	slips := min(2, (len(known)+1)/3)
	return known != "" && len(name) <= len(known)+slips && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(known)) <= slips
}
