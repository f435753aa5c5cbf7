//go:build race

package testenv

import "testing"

// CountsAllocations skips a test under the race detector.
func CountsAllocations(t testing.TB) {
	t.Skip("the race detector allocates by itself, and empties pools")
}
