package plan

import (
	"github.com/paso/paso/selection"
)

// Holes returns the cells of a request that no block has, in the coordinates of the result.
func Holes(r *Request) []selection.Box { return new(Plan).cover(r) }

// cover sets p.parts and returns the holes.
func (p *Plan) cover(r *Request) []selection.Box {
	p.parts, p.coords = p.parts[:0], p.coords[:0]
	cells := selection.Box{Count: r.Count}.Size()
	near, indexed := r.Index.near(r)
	candidates := len(r.Blocks)
	if indexed {
		candidates = len(near)
	}
	for i := range candidates {
		if indexed {
			i = near[i]
		}
		box, ok := p.overlap(r, r.Blocks[i].Box)
		if !ok {
			continue
		}
		if box.Size() == cells {
			p.parts = p.parts[:0] // it hides the blocks before it
		}
		p.parts = append(p.parts, part{box, i})
	}
	if len(p.parts) > 0 && p.parts[0].box.Size() == cells {
		return nil
	}
	boxes := make([]selection.Box, len(p.parts))
	for i, part := range p.parts {
		boxes[i] = part.box
	}
	return selection.All(r.Count...).Subtract(boxes)
}

// overlap returns the cells of the result that lie in a block.
func (p *Plan) overlap(r *Request, block selection.Box) (selection.Box, bool) {
	at, dims := len(p.coords), len(r.Count)
	p.coords = append(p.coords, make([]int, 2*dims)...)
	box := selection.Box{Start: p.coords[at : at+dims], Count: p.coords[at+dims:]}
	for i := range dims {
		from := block.Start[i] - r.Box.Start[i]
		first := Taken(from, r.stride(i))
		end := min(Taken(from+block.Count[i], r.stride(i)), r.Count[i])
		if end <= first {
			p.coords = p.coords[:at]
			return selection.Box{}, false
		}
		box.Start[i], box.Count[i] = first, end-first
	}
	return box, true
}

// Taken returns how many of n cells a stride takes, starting with the first.
func Taken(n, stride int) int {
	if n <= 0 || stride == 1 {
		return max(n, 0)
	}
	return (n-1)/stride + 1
}
