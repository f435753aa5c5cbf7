package strided

// Split is a Copy cut into pieces, each of which reads one short stretch of the
// source. Pieces are computed from their number, so they take no memory.
type Split struct {
	whole Copy
	limit int
	// A piece has the first `inner` loops whole and `group` turns of the next.
	// With a group of 0, it is one run, or a part of one.
	inner, group int
	// cuts is the number of pieces that the loop, or the run, is cut into.
	cuts int
}

// Split cuts c into pieces that span at most limit bytes of the source, and
// skip at most gap bytes of it between one run and the next.
func (c *Copy) Split(limit, gap int) Split {
	s := Split{whole: *c, limit: limit, cuts: 1}
	if c.Run > limit {
		s.cuts = (c.Run-1)/limit + 2 // one more, for a start between two multiples of limit
		return s
	}
	span := c.Run
	for i, a := range c.Axes {
		if a.Src-span > gap || span+a.Src > limit {
			break
		}
		s.inner = i
		s.group = min(a.Count, 1+(limit-span)/a.Src)
		s.cuts = (a.Count-1)/s.group + 1
		if s.cuts > 1 {
			break
		}
		span += (a.Count - 1) * a.Src
	}
	return s
}

// outer returns the loops of which a piece has just one turn.
func (s *Split) outer() []Axis {
	if s.group == 0 {
		return s.whole.Axes
	}
	return s.whole.Axes[s.inner+1:]
}

// Len returns the number of pieces.
func (s *Split) Len() int { return s.cuts * turns(s.outer()) }

// At sets piece to piece i, reusing its memory. Its Run may be 0.
func (s *Split) At(i int, piece *Copy) {
	c := &s.whole
	cut := i % s.cuts
	src, dst := offsets(s.outer(), i/s.cuts)
	*piece = Copy{Src: c.Src + src, Dst: c.Dst + dst, Run: c.Run, Axes: piece.Axes[:0]}
	switch {
	case s.group > 0:
		a := c.Axes[s.inner]
		piece.Src += cut * s.group * a.Src
		piece.Dst += cut * s.group * a.Dst
		a.Count = min(s.group, a.Count-cut*s.group)
		piece.Axes = append(append(piece.Axes, c.Axes[:s.inner]...), a)
	case s.cuts > 1:
		// Cuts at multiples of the limit fall on the source's pages and checksums.
		from := cut*s.limit - piece.Src%s.limit
		to := min(from+s.limit, c.Run)
		from = min(max(from, 0), to)
		piece.Src += from
		piece.Dst += from
		piece.Run = to - from
	}
}
