package zarr

import (
	"iter"
	"slices"
	"strconv"

	"github.com/paso/paso/selection"
)

const (
	// chunkBytes is the most that a chunk has before it is compressed. A reader decodes a chunk as a whole.
	chunkBytes = 1 << 20
	// chunksPerShard is the most that a file has. A terabyte then takes 2000 to 4000 files.
	chunksPerShard = 512
)

// A grid cuts an array into chunks, and gathers those into shards.
type grid struct {
	shape []int
	chunk []int // the cells of a chunk along each axis
	count []int // the chunks of the array along each axis
	shard []int // the chunks of a shard along each axis
}

func newGrid(a *Array) grid {
	g := grid{shape: a.Shape}
	room := max(chunkBytes/a.CellBytes(), 1)
	inner := nearCube(a.Shape[a.OuterAxes:], room)
	g.chunk = slices.Concat(slab(a.Shape[:a.OuterAxes], room/product(inner)), inner)
	for axis, extent := range a.Shape {
		g.count = append(g.count, divideUp(extent, g.chunk[axis]))
	}
	g.shard = slab(g.count, chunksPerShard)
	return g
}

// nearCube halves the longest axis until there is room for the cells. A slice along any axis then touches few chunks.
func nearCube(shape []int, room int) []int {
	chunk := make([]int, len(shape))
	for axis, extent := range shape {
		chunk[axis] = min(max(extent, 1), room)
	}
	for !fits(chunk, room) {
		longest := 0
		for axis, length := range chunk {
			if length > chunk[longest] && !halvingScattersBatch(shape, chunk, axis, room) {
				longest = axis
			}
		}
		chunk[longest] = divideUp(chunk[longest], 2)
	}
	for axis, extent := range shape {
		chunk[axis] = evenPart(extent, chunk[axis])
	}
	return chunk
}

// halvingScattersBatch reports whether a batch would then have only a short part of each row of the array.
// Each of those is a request to a server, or has a compressed segment decoded once more.
func halvingScattersBatch(shape, chunk []int, axis, room int) bool {
	if !slices.Equal(chunk[axis+1:], shape[axis+1:]) {
		return false // the rows are along a later axis
	}
	alongBatch := divideUp(chunk[axis], 2) * chunksPerBatch
	return alongBatch < shape[axis] && fits(slices.Concat([]int{alongBatch}, shape[axis+1:]), room-1)
}

// slab takes whole axes from the last one on, and then a part of one, as far as there is room.
func slab(shape []int, room int) []int {
	part := make([]int, len(shape))
	for axis, extent := range slices.Backward(shape) {
		part[axis] = evenPart(extent, room)
		room /= part[axis]
		if part[axis] < extent {
			room = 1
		}
	}
	return part
}

// evenPart returns a length of at most limit, whose multiples overshoot the extent by at most an eighth.
// Chunks at the edge are stored whole, so the rest is padding.
func evenPart(extent, limit int) int {
	if extent <= limit {
		return max(extent, 1)
	}
	for parts := divideUp(extent, limit); ; parts++ {
		length := divideUp(extent, parts)
		if padding := (length - extent%length) % length; padding <= extent/8 {
			return length
		}
	}
}

func fits(shape []int, room int) bool {
	cells, ok := selection.Size(shape...)
	return ok && cells <= room
}

func divideUp(n, by int) int { return n/by + min(n%by, 1) }

func product(extents []int) int { return selection.All(extents...).Size() }

func (g grid) isSharded() bool { return product(g.count) > 1 }

// shardShape is in cells.
func (g grid) shardShape() []int {
	shape := make([]int, len(g.shape))
	for axis := range shape {
		shape[axis] = g.shard[axis] * g.chunk[axis]
	}
	return shape
}

// shards yields the name of each shard's file, and the box of the chunks that it has.
func (g grid) shards() iter.Seq2[string, selection.Box] {
	return func(yield func(string, selection.Box) bool) {
		count := make([]int, len(g.count))
		for axis := range count {
			count[axis] = divideUp(g.count[axis], g.shard[axis])
		}
		for one := range eachOne(selection.All(count...)) {
			name := chunkPrefix
			for _, position := range one.Start {
				name += chunkSeparator + strconv.Itoa(position)
			}
			if !yield(name, scaled(one, g.shard, g.count)) {
				return
			}
		}
	}
}

// cellsOf returns those of the array that lie in a box of chunks.
func (g grid) cellsOf(chunks selection.Box) selection.Box { return scaled(chunks, g.chunk, g.shape) }

// placeInShard returns the number of a chunk's entry in the index of its shard.
func (g grid) placeInShard(chunk selection.Box) int {
	place := 0
	for axis, position := range chunk.Start {
		place = place*g.shard[axis] + position%g.shard[axis]
	}
	return place
}

// scaled takes a box of tiles, and returns what they cover of a shape.
func scaled(tiles selection.Box, tile, shape []int) selection.Box {
	box := tiles.Clone()
	for axis := range shape {
		box.Start[axis] *= tile[axis]
		box.Count[axis] = min(box.Count[axis]*tile[axis], shape[axis]-box.Start[axis])
	}
	return box
}

// eachOne yields the positions of a box, each as a box, in row-major order.
func eachOne(box selection.Box) iter.Seq[selection.Box] { return box.Slabs(1) }
