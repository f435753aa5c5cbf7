package cores

import "iter"

// Share takes each rank's Claim, and returns how many cores each should keep busy: at least one.
// A core counts for a rank as one over the number of ranks that may run on it.
func Share(claims [][]byte) []int {
	decoded := make([]claim, len(claims))
	nodes := map[string]*node{}
	for rank, encoded := range claims {
		c := decodeClaim(encoded)
		if nodes[c.host] == nil {
			nodes[c.host] = &node{ranksInPool: map[string]int{}}
		}
		nodes[c.host].add(c)
		decoded[rank] = c
	}
	shares := make([]int, len(claims))
	for rank, c := range decoded {
		shares[rank] = nodes[c.host].shareOf(c)
	}
	return shares
}

// node counts the claims on one host.
type node struct {
	ranksOnCore []int
	ranksInPool map[string]int
}

func (n *node) add(c claim) {
	for len(n.ranksOnCore) < 8*len(c.allowed) {
		n.ranksOnCore = append(n.ranksOnCore, 0)
	}
	for core := range c.cores() {
		n.ranksOnCore[core]++
	}
	for _, p := range c.pools {
		n.ranksInPool[p.name]++
	}
}

func (n *node) shareOf(c claim) int {
	const roundingError = 1e-6
	sum := roundingError
	for core := range c.cores() {
		sum += 1 / float64(n.ranksOnCore[core])
	}
	share := int(sum)
	for _, p := range c.pools {
		share = min(share, p.cores/n.ranksInPool[p.name])
	}
	return max(share, 1)
}

func (c claim) cores() iter.Seq[int] {
	return func(yield func(int) bool) {
		for core := range 8 * len(c.allowed) {
			if c.allowed[core/8]&(1<<(core%8)) != 0 && !yield(core) {
				return
			}
		}
	}
}
