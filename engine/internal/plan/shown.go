package plan

import (
	"iter"
	"slices"

	"github.com/paso/paso/selection"
)

// Shown yields the index in r.Blocks of each wanted block, with the cells that
// a read takes from it: those that are selected, and that no later block hides.
// They are in the coordinates of the result. A block with no such cell is left out.
func Shown(r *Request, wanted func(i int) bool) iter.Seq2[int, []selection.Box] {
	return func(yield func(int, []selection.Box) bool) {
		var p Plan
		for i := range r.Blocks {
			if box, ok := p.overlap(r, r.Blocks[i].Box); ok {
				p.parts = append(p.parts, part{box, i})
			}
		}
		var all *tree
		for _, part := range p.parts {
			if !wanted(part.block) {
				continue
			}
			if all == nil {
				sorted := slices.Clone(p.parts)
				slices.SortFunc(sorted, byStart)
				all = newTree(sorted)
			}
			later, hidden := all.over(part, nil)
			if hidden {
				continue
			}
			if boxes := part.box.Subtract(later); len(boxes) > 0 && !yield(part.block, boxes) {
				return
			}
		}
	}
}

func byStart(a, b part) int { return slices.Compare(a.box.Start, b.box.Start) }

// Narrow returns the request for some cells of r's result, from r.Blocks[i] alone. It lacks a target.
func (r *Request) Narrow(i int, cells selection.Box) Request {
	narrow := *r
	narrow.Blocks, narrow.FirstBlock = r.Blocks[i:][:1], r.FirstBlock+i
	narrow.Box, narrow.Count = cells.Clone(), cells.Count
	for axis, n := range cells.Count {
		narrow.Box.Start[axis] = r.Box.Start[axis] + cells.Start[axis]*r.stride(axis)
		narrow.Box.Count[axis] = (n-1)*r.stride(axis) + 1
	}
	return narrow
}

// Position sets position to where the result's cell number i is among the blocks.
func (r *Request) Position(i int, position []int) {
	for axis, n := range slices.Backward(r.Count) {
		position[axis], i = r.Box.Start[axis]+i%n*r.stride(axis), i/n
	}
}

// tree spares a test of each block against each other one.
type tree struct {
	// part is a leaf's own. A branch has the box around its parts, and the last of their blocks.
	part
	low, high *tree
}

func newTree(parts []part) *tree {
	if len(parts) == 1 {
		return &tree{part: parts[0]}
	}
	low, high := newTree(parts[:len(parts)/2]), newTree(parts[len(parts)/2:])
	box := low.box.Clone()
	for axis, start := range high.box.Start {
		end := max(box.Start[axis]+box.Count[axis], start+high.box.Count[axis])
		box.Start[axis] = min(box.Start[axis], start)
		box.Count[axis] = end - box.Start[axis]
	}
	return &tree{part{box, max(low.block, high.block)}, low, high}
}

func (t *tree) misses(box selection.Box) bool {
	for axis, start := range box.Start {
		if start >= t.box.Start[axis]+t.box.Count[axis] || t.box.Start[axis] >= start+box.Count[axis] {
			return true
		}
	}
	return false
}

// over appends the boxes of later blocks that overlap p. It stops at one that hides all of p.
func (t *tree) over(p part, boxes []selection.Box) (_ []selection.Box, hidden bool) {
	if t.block <= p.block || t.misses(p.box) {
		return boxes, false
	}
	if t.low == nil {
		return append(boxes, t.box), t.box.Contains(p.box)
	}
	if boxes, hidden = t.high.over(p, boxes); hidden {
		return boxes, true
	}
	return t.low.over(p, boxes)
}
