// Package campaign has the flags of the tests in the folders below it, which
// break paso on purpose. Each is seeded, and short unless -long is given:
//
//	go test ./internal/testing/campaign/crash -v -timeout 0 -args -long -seed 7
package campaign

import "flag"

var (
	long = flag.Bool("long", false, "run the campaigns at full length")
	seed = flag.Uint64("seed", 1, "the seed of the campaigns")
)

// Size returns the first value in a short run, and the second in a long one.
func Size[T any](short, full T) T {
	if *long {
		return full
	}
	return short
}

// Seed returns the number that all of a campaign's choices follow from.
func Seed() uint64 { return *seed }
