package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/store/prefetch"
)

// IsRemote reports whether a variable has blocks in a remote store.
func IsRemote(v *catalog.Variable) bool {
	return v.Len() > 0 && !v.Kind.IsValue() && v.Step.Data(v.Place(0).Part).Traits().Ranges != nil
}

// EachFetched calls visit for each block of a variable in turn. If it is remote, the next are fetched side by side: as many of their
// first bytes as needed says. A walk through one file is read ahead without it, but not one through the files of many writers.
func EachFetched(ctx context.Context, v *catalog.Variable, needed func(block int) int, visit func(block int) error) error {
	appendRanges := func(ranges []prefetch.Range, block int) []prefetch.Range {
		size := needed(block)
		if size == 0 {
			return ranges
		}
		return BlockOf(v, block).appendRanges(ranges, 0, min(size, v.Place(block).Size))
	}
	visitAll := func(first, end int) error {
		for block := first; block < end; block++ {
			if err := visit(block); err != nil {
				return err
			}
		}
		return nil
	}
	if !IsRemote(v) || hasLargeBlock(v) {
		return visitAll(0, v.Len())
	}
	var frames []framePart
	for block := range v.Len() {
		if place := v.Place(block); place.Operator && needed(block) == place.Size {
			frames = append(frames, framePart{block: block, end: place.Size, size: place.Size})
		}
	}
	foresee(ctx, v.Step, v.Name, frames)
	r := rounds{count: v.Len(), appendRanges: appendRanges}
	return r.run(visitAll)
}

// hasLargeBlock reports whether a block is better left to be read ahead. That does not happen in a file while some of it is expected.
func hasLargeBlock(v *catalog.Variable) bool {
	for block := range v.Len() {
		if v.Place(block).Size > prefetch.MaxRequest {
			return true
		}
	}
	return false
}
