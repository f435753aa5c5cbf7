//go:build !race

package testenv

import "testing"

// CountsAllocations skips a test under the race detector.
func CountsAllocations(testing.TB) {}
