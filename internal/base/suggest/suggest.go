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
