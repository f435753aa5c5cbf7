package su3

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/raw"
)

func TestEveryFormGivesTheLinksBack(t *testing.T) {
	links := []Matrix{{{0, 1i, 0}, {1i, 0, 0}, {0, 0, 1}}, {{0, 0, -1i}, {1, 0, 0}, {0, 1i, 0}}} // exact in float32
	forms := []Form{{32, 2}, {32, 3}, {64, 2}, {64, 3}}
	for _, first := range forms {
		for _, second := range forms {
			a, b, got := make([]byte, 2*first.Unit()), make([]byte, 2*second.Unit()), make([]Matrix, 2)
			Convert(a, first, raw.Bytes(links), Whole)
			Convert(b, second, a, first)
			Convert(raw.Bytes(got), Whole, b, second)
			require.Equal(t, links, got, "%v, then %v", first, second)
		}
	}
}
