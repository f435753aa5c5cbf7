package strided

// grid is a Copy cut into tiles. Where Split serves a reader that fetches
// stretches of the source, tiles are of even size however far apart their runs lie.
type grid struct {
	whole Copy
	run   int   // a tile's part of the run
	turns []int // and of each loop
	count int
}

// tiles cuts c into tiles that touch about tileSize bytes. Those of a transpose
// are long both in loop 0 and in loop across.
func (c Copy) tiles(across int) grid {
	g := grid{whole: c, run: min(c.Run, tileSize), turns: make([]int, len(c.Axes))}
	g.count = divideUp(c.Run, g.run)
	left := tileSize / c.runCost(across)
	take := func(i, most int) {
		g.turns[i] = evenPart(c.Axes[i].Count, max(most, 1))
		g.count *= divideUp(c.Axes[i].Count, g.turns[i])
		left /= g.turns[i]
	}
	if across != 0 {
		take(0, max(tileRow/c.Run, left/c.Axes[across].Count))
		take(across, left)
	}
	for i := range c.Axes {
		if g.turns[i] == 0 {
			take(i, left)
		}
	}
	return g
}

func divideUp(whole, part int) int { return (whole-1)/part + 1 }

// evenPart returns the size of parts of count that are about most, and leave no
// sliver at the end. Multiples of 16 keep tiles on whole vectors and cache lines.
func evenPart(count, most int) int {
	if most < 16 {
		return min(count, most)
	}
	parts := max(1, (count+most*3/4)/most)
	return min(count, (divideUp(count, parts)+15)&^15)
}

// at returns tile i, with its loops appended to axes. It has all the loops of the whole.
func (g *grid) at(i int, axes []Axis) Copy {
	c := &g.whole
	next := func(whole, part int) (start, count int) {
		n := divideUp(whole, part)
		start = i % n * part
		i /= n
		return start, min(part, whole-start)
	}
	start, run := next(c.Run, g.run)
	tile := Copy{Src: c.Src + start, Dst: c.Dst + start, Run: run, Axes: axes}
	for k, a := range c.Axes {
		start, a.Count = next(a.Count, g.turns[k])
		tile.Src += start * a.Src
		tile.Dst += start * a.Dst
		tile.Axes = append(tile.Axes, a)
	}
	return tile
}
