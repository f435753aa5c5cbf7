//go:build !race

package testenv

// Race is set under the race detector.
const Race = false
