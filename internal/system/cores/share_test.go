package cores

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShare(t *testing.T) {
	on := func(host string, first, count int, pools ...pool) claim {
		c := claim{host: host, pools: pools}
		for i := range count {
			c.allowed = addCore(c.allowed, first+i)
		}
		return c
	}
	times := func(n int, c claim) []claim { return slices.Repeat([]claim{c}, n) }
	for name, c := range map[string]struct {
		claims []claim
		want   []int
	}{
		"unbound":               {times(3, on("a", 0, 96)), []int{32, 32, 32}},
		"more ranks than cores": {times(3, on("a", 0, 2)), []int{1, 1, 1}},
		"bound":                 {[]claim{on("a", 0, 8), on("a", 8, 8)}, []int{8, 8}},
		"bound to sockets":      {append(times(2, on("a", 0, 8)), on("a", 8, 8)), []int{4, 4, 8}},
		"overlapping":           {[]claim{on("a", 0, 4), on("a", 0, 16)}, []int{2, 14}},
		"uneven nodes":          {[]claim{on("a", 0, 8), on("b", 0, 8), on("a", 0, 8)}, []int{4, 8, 4}},
		"one quota":             {times(2, on("a", 0, 64, pool{"job", 8})), []int{4, 4}},
		"a quota each":          {[]claim{on("a", 0, 64, pool{"x", 8}), on("a", 0, 64, pool{"y", 40})}, []int{8, 32}},
	} {
		var encoded [][]byte
		for _, claim := range c.claims {
			encoded = append(encoded, claim.encode())
		}
		assert.Equal(t, c.want, Share(encoded), name)
	}
}
