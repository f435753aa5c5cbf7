package zfp

// grid is how an array is cut into blocks. Axes that it lacks have an extent of 1.
type grid struct {
	axes       int
	values     int // of a block
	slabBlocks int
	extents    [maxAxes]int
	blocks     [maxAxes]int
	strides    [maxAxes]int // in values
	// rows has the distance of each run of 4 values from its block's corner.
	rows []int
	// ownRows is the same for a block that is kept by itself.
	ownRows []int
}

func newGrid(extents []int) grid {
	g := grid{axes: len(extents), values: 1 << (2 * len(extents)), extents: [maxAxes]int{1, 1, 1, 1}}
	copy(g.extents[:], extents)
	stride, blocks := 1, 1
	for axis, n := range g.extents {
		if axis == g.axes-1 {
			g.slabBlocks = blocks
		}
		g.blocks[axis] = (n + 3) / 4
		g.strides[axis] = stride
		stride *= n
		blocks *= g.blocks[axis]
	}
	g.rows = make([]int, g.values/4)
	g.ownRows = make([]int, g.values/4)
	for r := range g.rows {
		g.ownRows[r] = 4 * r
		g.rows[r] = r&3*g.strides[1] + r>>2&3*g.strides[2] + r>>4*g.strides[3]
	}
	return g
}

// cursor walks over blocks in the stream's order.
type cursor struct {
	*grid
	origin int // where the values at hand begin in the array
	number int
	corner int          // from origin
	left   [maxAxes]int // values from the corner to the array's edge
	// thin says that the row of blocks is cut short along a slower axis.
	thin bool
}

// cursor starts at a block, for values that begin with that block's slab.
func (g *grid) cursor(first int) cursor {
	c := cursor{grid: g, origin: first / g.slabBlocks * 4 * g.strides[g.axes-1]}
	c.seek(first)
	return c
}

func (c *cursor) seek(number int) {
	c.number = number
	c.corner = -c.origin
	c.thin = false
	for axis := range c.axes {
		at := number % c.blocks[axis] * 4
		number /= c.blocks[axis]
		c.corner += at * c.strides[axis]
		c.left[axis] = c.extents[axis] - at
		c.thin = c.thin || axis > 0 && c.left[axis] < 4
	}
}

func (c *cursor) next() {
	c.number++
	c.corner += 4
	c.left[0] -= 4
	if c.left[0] <= 0 {
		c.seek(c.number)
	}
}

// whole reports whether the block lies within the array.
func (c *cursor) whole() bool { return !c.thin && c.left[0] >= 4 }

// padding says, by the values that exist along an axis, which of them fills each place.
var padding = [5][4]int{2: {0, 1, 1, 0}, 3: {0, 1, 2, 0}, 4: {0, 1, 2, 3}}

func gather[I integer](b *block[I], values []I, c *cursor) {
	values = values[c.corner:]
	if c.whole() {
		for r, at := range c.rows {
			from := values[at : at+4]
			i := uint8(4 * r)
			b[i], b[i+1], b[i+2], b[i+3] = from[0], from[1], from[2], from[3]
		}
		return
	}
	x, y, z := &padding[min(c.left[0], 4)], &padding[min(c.left[1], 4)], &padding[min(c.left[2], 4)]
	for r := range c.rows {
		from := values[c.rows[y[r&3]+4*z[r>>2]]:]
		i := uint8(4 * r)
		b[i], b[i+1], b[i+2], b[i+3] = from[0], from[x[1]], from[x[2]], from[x[3]]
	}
}

func scatter[I integer](values []I, b *block[I], c *cursor) {
	values = values[c.corner:]
	if c.whole() {
		for r, at := range c.rows {
			to := values[at : at+4]
			i := uint8(4 * r)
			to[0], to[1], to[2], to[3] = b[i], b[i+1], b[i+2], b[i+3]
		}
		return
	}
	for r, at := range c.rows {
		if r&3 < max(c.left[1], 1) && r>>2&3 < max(c.left[2], 1) && r>>4 < max(c.left[3], 1) {
			copy(values[at:], b[4*r:][:min(c.left[0], 4)])
		}
	}
}
