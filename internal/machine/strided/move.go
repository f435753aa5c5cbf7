package strided

import (
	"sync"

	"github.com/paso/paso/internal/machine/kernel"
)

// The figures are for 256^3 transposes on two Zen 3 cores, where a copy makes 21 GB/s.
const (
	line = 64 // bytes in a cache line

	// A tile is one core's task, and stays in its L2 cache while it is transposed.
	// Tiles of 64, 128 and 256 KiB made 10, 11 and 13 GB/s.
	tileSize = 256 << 10
	tileRow  = 1024 // bytes that a transposed tile writes in a row

	longRun      = 4 * line // runs this long can be taken in any order
	bufferedSize = 32 << 10 // a smaller transpose stays in the L1 cache
	parallelCost = 1 << 20  // less is done before another core has woken
	// StreamedSize is the least destination that is written past the cache.
	StreamedSize = 8 << 20
)

// scratch has room for a tile, with its padding and the slack that evenPart allows.
type scratch [2 * tileSize]byte

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Move is Do for loops that are in the destination's order, and in any order
// for the source. A large copy is cut into tiles and uses all cores. A small
// one allocates nothing.
func (c *Copy) Move(dst, src []byte) {
	m := mover{across: c.across()}
	size := c.Size()
	if size >= parallelCost/line && turns(c.Axes)*c.runCost(m.across) >= parallelCost {
		m.streamed = size >= StreamedSize
		moveTiles(m, c.Clone(), dst, src)
		return
	}
	m.move(c, dst, src)
}

// across returns the loop that moves least in the source, if runs are short.
// Unless that is loop 0, the copy is a transpose.
func (c *Copy) across() int {
	least := 0
	for i, a := range c.Axes {
		if c.Run < longRun && a.Src < c.Axes[least].Src {
			least = i
		}
	}
	return least
}

// runCost returns the bytes that memory delivers for each run.
func (c *Copy) runCost(across int) int {
	if len(c.Axes) == 0 {
		return c.Run
	}
	return max(c.Run, min(line, max(c.Axes[across].Src, c.Axes[0].Dst)))
}

func moveTiles(m mover, c Copy, dst, src []byte) {
	g := c.tiles(m.across)
	onAllCores(g.count, func(i int) {
		var room [8]Axis
		tile := g.at(i, room[:0])
		m.move(&tile, dst, src)
	})
}

// mover copies a tile, a row or a plane at a time. The row is loop 0, and the
// plane of a transpose is that by loop across.
type mover struct {
	across   int
	streamed bool
}

func (m mover) move(c *Copy, dst, src []byte) { m.loop(dst[c.Dst:], src[c.Src:], c, len(c.Axes)-1) }

func (m mover) loop(dst, src []byte, c *Copy, level int) {
	switch {
	case level < 0:
		m.rows(dst, src, c.Run, Axis{Count: 1})
	case level == 0 && m.across == 0:
		m.rows(dst, src, c.Run, c.Axes[0])
	case level == 0:
		m.plane(dst, src, c.Run, c.Axes[0], c.Axes[m.across])
	case level == m.across:
		m.loop(dst, src, c, level-1)
	default:
		a := c.Axes[level]
		for i := range a.Count {
			m.loop(dst[i*a.Dst:], src[i*a.Src:], c, level-1)
		}
	}
}

func (m mover) rows(dst, src []byte, run int, a Axis) {
	to, from := kernel.Rows{Data: dst, Step: a.Dst}, kernel.Rows{Data: src, Step: a.Src}
	if m.streamed {
		kernel.StreamRows(to, from, a.Count, run)
	} else {
		kernel.CopyRows(to, from, a.Count, run)
	}
}

func (m mover) plane(dst, src []byte, run int, down, across Axis) {
	row := down.Count * run
	switch {
	case down.Dst != run || across.Src != run:
		sparsePlane(dst, src, run, down, across)
	case row < longRun || row > tileSize/16 || row*across.Count < bufferedSize:
		to, from := kernel.Rows{Data: dst, Step: across.Dst}, kernel.Rows{Data: src, Step: down.Src}
		kernel.Transpose(to, from, down.Count, across.Count, run)
	default:
		m.bufferedPlane(dst, src, run, down, across)
	}
}

// sparsePlane has gaps between its runs, so vectors are of no use. Its inner
// loop is the one with the shorter jumps, if that is long enough to pay for a call.
func sparsePlane(dst, src []byte, run int, inner, outer Axis) {
	swap := max(outer.Src, outer.Dst) < max(inner.Src, inner.Dst)
	if min(inner.Count, outer.Count) < 16 {
		swap = outer.Count > inner.Count
	}
	if swap {
		inner, outer = outer, inner
	}
	for i := range outer.Count {
		copyRuns(dst[i*outer.Dst:], src[i*outer.Src:], run, inner)
	}
}

// bufferedPlane transposes into scratch memory, so that both the source and the
// destination are walked in long rows. Those of the scratch are an odd number
// of lines apart: at a power of two, a column would fall in one set of the cache.
func (m mover) bufferedPlane(dst, src []byte, run int, down, across Axis) {
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	row := down.Count * run
	buffer := kernel.Rows{Data: room[:], Step: (divideUp(row, line) | 1) * line}
	most := len(room) / buffer.Step
	for first := 0; first < across.Count; first += most {
		columns := min(most, across.Count-first)
		kernel.Transpose(buffer, kernel.Rows{Data: src[first*run:], Step: down.Src}, down.Count, columns, run)
		m.rows(dst[first*across.Dst:], buffer.Data, row, Axis{Count: columns, Src: buffer.Step, Dst: across.Dst})
	}
}
