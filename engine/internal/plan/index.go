package plan

import (
	"slices"

	"github.com/paso/paso/selection"
)

// Building a tree costs some tens of walks through the blocks, and does not pay for a few.
const (
	walksBeforeTree = 32
	fewBlocks       = 64
)

// Index spares each of many requests for the same blocks a walk through all of
// them. The zero Index is ready, and must be zeroed again when the blocks change.
type Index struct {
	walks int
	tree  *tree
	found []int
}

// near returns in order the indexes of the blocks that overlap r.Box. They last
// until the next call. If it reports false, the caller must look at every block.
func (x *Index) near(r *Request) ([]int, bool) {
	if x == nil || len(r.Blocks) <= fewBlocks {
		return nil, false
	}
	if x.walks++; x.walks <= walksBeforeTree {
		return nil, false
	}
	if x.tree == nil {
		parts := make([]part, len(r.Blocks))
		for i := range parts {
			parts[i] = part{r.Blocks[i].Box, i}
		}
		slices.SortFunc(parts, byStart)
		x.tree = newTree(parts)
	}
	x.found = x.tree.touching(r.Box, x.found[:0])
	slices.Sort(x.found)
	return x.found, true
}

func (t *tree) touching(box selection.Box, blocks []int) []int {
	switch {
	case t.misses(box):
		return blocks
	case t.low == nil:
		return append(blocks, t.block)
	}
	return t.high.touching(box, t.low.touching(box, blocks))
}
