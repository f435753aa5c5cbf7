package selection

import (
	"iter"
	"slices"
)

// Slabs cuts b into boxes of at most limit cells, or of one if limit is less, for
// reading a large array in little memory. Their cells, one slab after the other,
// are those of b in row-major order.
func (b Box) Slabs(limit int) iter.Seq[Box] {
	limit = max(limit, 1)
	return func(yield func(Box) bool) {
		if slices.Contains(b.Count, 0) {
			return
		}
		// The axes after cut are taken whole, and those before it one index at a time.
		cut := len(b.Count) - 1
		cells := 1
		for ; cut >= 0 && b.Count[cut] <= limit/cells; cut-- {
			cells *= b.Count[cut]
		}
		if cut < 0 {
			yield(b.Clone())
			return
		}
		slab := b.Clone()
		for axis := range cut {
			slab.Count[axis] = 1
		}
		for axis := cut; axis >= 0; {
			slab.Count[cut] = min(limit/cells, b.Start[cut]+b.Count[cut]-slab.Start[cut])
			if !yield(slab.Clone()) {
				return
			}
			for axis = cut; axis >= 0; axis-- {
				slab.Start[axis] += slab.Count[axis]
				if slab.Start[axis] < b.Start[axis]+b.Count[axis] {
					break
				}
				slab.Start[axis] = b.Start[axis]
			}
		}
	}
}
