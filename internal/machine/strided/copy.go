// Package strided copies and reduces N-dimensional patterns of bytes.
package strided

import "github.com/paso/paso/internal/machine/kernel"

// Axis is one loop of a Copy: Count turns, each of which moves Src bytes on in
// the source and Dst bytes on in the destination.
type Axis struct {
	Count, Src, Dst int
}

// Copy moves Run bytes for each turn of its nested loops.
type Copy struct {
	Src, Dst int    // where the first run starts
	Run      int    // bytes in a run
	Axes     []Axis // innermost first; no count is 0
}

// Wrap adds a loop around those that c has. A loop that only continues the one
// inside it is merged with it, so that runs are as long as they can be.
func (c *Copy) Wrap(a Axis) {
	if !c.merge(a) {
		c.Axes = append(c.Axes, a)
	}
}

// merge reports whether c could take in a without another loop.
func (c *Copy) merge(a Axis) bool {
	last := len(c.Axes) - 1
	switch {
	case a.Count == 1:
	case last < 0 && a.Src == c.Run && a.Dst == c.Run:
		c.Run *= a.Count
	case last >= 0 && a.Src == c.Axes[last].Src*c.Axes[last].Count && a.Dst == c.Axes[last].Dst*c.Axes[last].Count:
		c.Axes[last].Count *= a.Count
	default:
		return false
	}
	return true
}

// Nest returns the Copy that wraps each of axes in turn around a run. It reuses
// their memory, which unlike that given to Wrap may be on the stack.
func Nest(run int, axes []Axis) Copy {
	c := Copy{Run: run, Axes: axes[:0]}
	for _, a := range axes {
		if !c.merge(a) {
			c.Axes = append(c.Axes, a)
		}
	}
	return c
}

// Clone returns a copy of c that shares no memory with it.
func (c *Copy) Clone() Copy {
	return Copy{Src: c.Src, Dst: c.Dst, Run: c.Run, Axes: append([]Axis(nil), c.Axes...)}
}

// Size returns the bytes that c moves.
func (c *Copy) Size() int { return c.Run * turns(c.Axes) }

// Span returns the distance from the first byte that c reads to the end of the last.
func (c *Copy) Span() int {
	span := c.Run
	for _, a := range c.Axes {
		span += (a.Count - 1) * a.Src
	}
	return span
}

// DstSpan is Span for the bytes that c writes.
func (c *Copy) DstSpan() int {
	span := c.Run
	for _, a := range c.Axes {
		span += (a.Count - 1) * a.Dst
	}
	return span
}

func turns(axes []Axis) int {
	n := 1
	for _, a := range axes {
		n *= a.Count
	}
	return n
}

// offsets returns how far the given turn of the loops is from their first.
func offsets(axes []Axis, turn int) (src, dst int) {
	for _, a := range axes {
		src += turn % a.Count * a.Src
		dst += turn % a.Count * a.Dst
		turn /= a.Count
	}
	return src, dst
}

// EachRun calls visit with the place of each run, until that fails.
func (c *Copy) EachRun(visit func(dst, src int) error) error {
	for turn := range turns(c.Axes) {
		src, dst := offsets(c.Axes, turn)
		if err := visit(c.Dst+dst, c.Src+src); err != nil {
			return err
		}
	}
	return nil
}

// Do performs the copy.
func (c *Copy) Do(dst, src []byte) { loop(dst[c.Dst:], src[c.Src:], c.Run, c.Axes) }

func loop(dst, src []byte, run int, axes []Axis) {
	switch len(axes) {
	case 0:
		copy(dst[:run], src[:run])
	case 1:
		copyRuns(dst, src, run, axes[0])
	default:
		outer := axes[len(axes)-1]
		for i := range outer.Count {
			loop(dst[i*outer.Dst:], src[i*outer.Src:], run, axes[:len(axes)-1])
		}
	}
}

// copyRuns is the innermost loop.
func copyRuns(dst, src []byte, run int, a Axis) {
	kernel.CopyRows(kernel.Rows{Data: dst, Step: a.Dst}, kernel.Rows{Data: src, Step: a.Src}, a.Count, run)
}

// Gather fills dst with a part of what c moves, taken as one packed sequence
// of bytes, from the given offset on. The loops' Dst steps must be packed.
func (c *Copy) Gather(dst, src []byte, offset int) {
	for len(dst) > 0 {
		turn, within := offset/c.Run, offset%c.Run
		at, _ := offsets(c.Axes, turn)
		from := src[c.Src+at+within:]
		n := min(c.Run-within, len(dst))
		if n < c.Run || len(c.Axes) == 0 {
			copy(dst[:n], from[:n])
		} else {
			row := c.Axes[0]
			row.Count = min(row.Count-turn%row.Count, len(dst)/c.Run)
			copyRuns(dst, from, c.Run, row)
			n = row.Count * c.Run
		}
		dst = dst[n:]
		offset += n
	}
}
