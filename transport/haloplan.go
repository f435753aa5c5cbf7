package transport

import (
	"slices"
	"sort"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
)

// maxPieces bounds the plan, which ghosts that reach over many ranks or wrap
// around many times can make as large as the array.
const maxPieces = 1 << 17

// A link is a run of cells along one axis that one place in the grid needs from
// another. Positions count from the start of a rank's array, ghosts included.
type link struct {
	from, to int // places along the axis
	src, dst int
	count    int
	ghost    bool // whether dst is outside the interior
}

// A piece is a box that one rank sends another: one link on each axis.
type piece struct {
	peer       int
	shape      []int // of the array that it lies in on this rank
	box        selection.Box
	face       int   // the axis that it lies across, or noFace for an edge or a corner
	first      int   // where it starts in a field, if it is one run there, or else scattered
	order      []int // how a transposed piece is packed
	transposed bool  // whether it arrives in a transposed face, and not in the field
	side       int   // which of those two faces
}

const noFace, scattered = -1, -1

// pieces returns what a rank sends and receives for one field. What rank a sends
// to rank b is in the same order in a's list and in b's, so messages need no labels.
func (s HaloSpec) pieces(rank int, shape []int) (sends, receives []piece, err error) {
	coords, err := s.Grid.Coords(rank)
	if err != nil {
		return nil, nil, err
	}
	out, in := make([][]link, len(coords)), make([][]link, len(coords))
	for axis, mine := range coords {
		line, err := s.line(axis)
		if err != nil {
			return nil, nil, err
		}
		for to := range s.Grid[axis] {
			line.links(to, func(l link) {
				if l.from == mine {
					out[axis] = append(out[axis], l)
				}
				if l.to == mine {
					in[axis] = append(in[axis], l)
				}
			})
		}
	}
	if sends, err = s.combine(out, func(l link) (int, int) { return l.to, l.src }); err != nil {
		return nil, nil, err
	}
	receives, err = s.combine(in, func(l link) (int, int) { return l.from, l.dst })
	for i := range sends {
		s.placeOutgoing(&sends[i], shape)
	}
	for i := range receives {
		s.placeIncoming(&receives[i], shape)
	}
	return sends, receives, err
}

func (s HaloSpec) transposes(p *piece) bool { return p.face != noFace && s.Transpose[p.face] }

// placeOutgoing works out how a piece leaves a field of the given shape.
func (s HaloSpec) placeOutgoing(p *piece, shape []int) {
	p.shape = shape
	if !s.transposes(p) {
		p.first = runStart(p.box, shape)
		return
	}
	for axis := range slices.Backward(shape) {
		p.order = append(p.order, axis)
	}
}

// placeIncoming works out where a piece arrives: in the field, or in a transposed face.
func (s HaloSpec) placeIncoming(p *piece, shape []int) {
	if !s.transposes(p) {
		p.shape = shape
		p.first = runStart(p.box, shape)
		return
	}
	p.transposed = true
	p.shape = s.faceShape(shape, p.face)
	for axis, width := range s.Width {
		if axis != p.face {
			p.box.Start[axis] -= width
		} else if p.box.Start[axis] >= width {
			p.side = 1
			p.box.Start[axis] -= shape[axis] - width
		}
	}
	slices.Reverse(p.box.Start)
	slices.Reverse(p.box.Count)
}

// faceShape returns the shape of a transposed face of a field.
func (s HaloSpec) faceShape(shape []int, axis int) []int {
	face := slices.Clone(shape)
	for i, width := range s.Width {
		face[i] -= 2 * width
	}
	face[axis] = s.Width[axis]
	slices.Reverse(face)
	return face
}

// runStart returns the index of a box's first cell, if the others follow it without a gap.
func runStart(box selection.Box, shape []int) int {
	first, last := 0, 0
	for axis, n := range shape {
		first = first*n + box.Start[axis]
		last = last*n + box.Start[axis] + box.Count[axis] - 1
	}
	if last-first+1 != box.Size() {
		return scattered
	}
	return first
}

// splitByPeer takes out the pieces whose peer is the given rank.
func splitByPeer(pieces []piece, rank int) (others, its []piece) {
	for _, p := range pieces {
		if p.peer == rank {
			its = append(its, p)
		} else {
			others = append(others, p)
		}
	}
	return others, its
}

// A line is one axis of the global array.
type line struct {
	cuts     []int // where each place's cells start, and then the extent
	width    int
	periodic bool
}

func (s HaloSpec) line(axis int) (line, error) {
	l := line{width: s.Width[axis], periodic: s.Periodic[axis] && s.Shape[axis] > 0}
	if l.periodic && l.width/s.Shape[axis] > maxPieces/s.Grid[axis] {
		return l, errTooManyPieces
	}
	for place := range s.Grid[axis] {
		box, err := s.Grid[axis:axis+1].Box(place, s.Shape[axis])
		if err != nil {
			return l, err
		}
		l.cuts = append(l.cuts, box.Start[0])
	}
	l.cuts = append(l.cuts, s.Shape[axis])
	return l, nil
}

var errTooManyPieces = errs.Unsupported("the ghost cells come from more than %d separate boxes", maxPieces)

// links visits the runs that make up a place's array, from first to last.
func (l line) links(to int, visit func(link)) {
	extent := l.cuts[len(l.cuts)-1]
	start, end := l.cuts[to], l.cuts[to+1]
	for i, span := range [][2]int{{start - l.width, start}, {start, end}, {end, end + l.width}} {
		at, stop := span[0], span[1]
		if !l.periodic {
			at = max(at, 0)
			stop = min(stop, extent)
		}
		for at < stop {
			cell := (at%extent + extent) % extent
			from := sort.SearchInts(l.cuts, cell+1) - 1
			count := min(stop-at, l.cuts[from+1]-cell)
			visit(link{from: from, to: to, src: cell - l.cuts[from] + l.width, dst: at - start + l.width, count: count, ghost: i != 1})
			at += count
		}
	}
}

// combine takes one link from each axis in every way that gives ghost cells.
// The function end picks the peer's place and this rank's position from a link.
func (s HaloSpec) combine(links [][]link, end func(link) (place, position int)) ([]piece, error) {
	if slices.ContainsFunc(links, func(l []link) bool { return len(l) == 0 }) {
		return nil, nil
	}
	inner := make([][]link, len(links))
	for axis, all := range links {
		inner[axis] = slices.DeleteFunc(slices.Clone(all), func(l link) bool { return l.ghost })
	}
	var pieces []piece
	box := selection.All(s.Shape...)
	var walk func(axis, peer, ghosts, face int)
	walk = func(axis, peer, ghosts, face int) {
		if axis == len(links) {
			if ghosts > 0 {
				pieces = append(pieces, piece{peer: peer, box: box.Clone(), face: face, first: scattered})
			}
			return
		}
		choices := links[axis]
		if ghosts > 0 && !s.Corners {
			choices = inner[axis]
		}
		for _, l := range choices {
			place, position := end(l)
			box.Start[axis], box.Count[axis] = position, l.count
			next := peer*s.Grid[axis] + place
			switch {
			case len(pieces) > maxPieces:
				return
			case !l.ghost:
				walk(axis+1, next, ghosts, face)
			case ghosts == 0:
				walk(axis+1, next, 1, axis)
			default:
				walk(axis+1, next, ghosts+1, noFace)
			}
		}
	}
	walk(0, 0, 0, noFace)
	if len(pieces) > maxPieces {
		return nil, errTooManyPieces
	}
	return pieces, nil
}
