//go:build !purego

package kernel

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// Plaquette itself takes only the widest kernel that the processor has.
func TestPlaquetteAVX2IsLikeItsTwin(t *testing.T) {
	if !hasAVX2 || !cpu.X86.HasFMA {
		t.Skip("the processor lacks AVX2 or FMA")
	}
	requireLikePlaquetteGo(t, plaquetteAVX2)
}
