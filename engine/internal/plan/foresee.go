package plan

import (
	"context"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/store/prefetch"
)

// Frames differ in size from step to step, so their places in a file follow no rule that package
// prefetch could find. For a loop over the steps of a remote dataset, they are looked up in the metadata.

// framePart is the bytes from start up to end of a block's frame, which has size in all.
type framePart struct{ block, start, end, size int }

// foresee fetches what the next steps have in the place of some parts of a variable's frames, if a loop seems to be on its way there.
func foresee(ctx context.Context, step *catalog.Step, name string, parts []framePart) {
	bytes := 0
	for _, part := range parts {
		bytes += min(part.end-part.start+2*frameEdge, part.size)
	}
	if bytes == 0 {
		return
	}
	var ranges []prefetch.Range
	step.EachForeseen(ctx, name, bytes, func(v *catalog.Variable) {
		for _, part := range parts {
			if IsRemote(v) && part.block < v.Len() {
				ranges = part.appendRanges(ranges, BlockOf(v, part.block))
			}
		}
	})
	prefetch.Guess(ranges)
}

// appendRanges allows for the part to lie a little elsewhere in another frame.
func (p framePart) appendRanges(ranges []prefetch.Range, b *Block) []prefetch.Range {
	if b.Size > 2*p.size+frameEdge {
		return ranges // it is not what the bound on memory was worked out for
	}
	shift := max(b.Size-p.size, p.size-b.Size) + (p.end-p.start)/8
	ranges = b.appendRanges(ranges, 0, min(frameEdge, b.Size))
	ranges = b.appendRanges(ranges, max(p.start-shift, 0), min(p.end+shift, b.Size))
	return b.appendRanges(ranges, max(b.Size-frameEdge, 0), b.Size)
}

// foreseePacked is foresee for the opened jobs of a plan that reads one step.
func (p *Plan) foreseePacked(ctx context.Context) {
	step := p.gets[0].step
	if p.packed == 0 || step.Number != p.gets[len(p.gets)-1].step.Number {
		return
	}
	parts := map[string][]framePart{}
	for _, j := range p.jobs {
		if !p.placeOf(j).Operator {
			continue
		}
		k := p.details[j.detail].packed
		part := framePart{block: int(j.block), start: k.block.Size, size: k.block.Size}
		for _, s := range k.shares {
			part.start = min(part.start, s.stored.start)
			part.end = max(part.end, s.stored.end)
		}
		name := p.gets[j.get].name
		parts[name] = append(parts[name], part)
	}
	for name, ofVariable := range parts {
		foresee(ctx, step, name, ofVariable)
	}
}
