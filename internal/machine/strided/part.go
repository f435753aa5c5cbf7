package strided

import "slices"

// Cut calls visit with a few copies that together move size bytes of what c
// moves, from the given offset on. It stops at the first error.
func (c *Copy) Cut(offset, size int, visit func(Copy) error) error {
	for done := 0; done < size; {
		turn, within := (offset+done)/c.Run, (offset+done)%c.Run
		src, dst := offsets(c.Axes, turn)
		part := Copy{Src: c.Src + src + within, Dst: c.Dst + dst + within, Run: min(c.Run-within, size-done)}
		// A loop is taken as far as it fits, and the next only if this one is whole.
		for i := 0; part.Run == c.Run && i < len(c.Axes); i++ {
			whole := c.Axes[i]
			count := min(whole.Count-turn%whole.Count, (size-done)/part.Size())
			part.Axes = append(part.Axes, Axis{Count: count, Src: whole.Src, Dst: whole.Dst})
			if count < whole.Count {
				break
			}
			turn /= whole.Count
		}
		if err := visit(part); err != nil {
			return err
		}
		done += part.Size()
	}
	return nil
}

// Part is Cut to the start of a destination. The loops' Dst steps must be packed.
func (c *Copy) Part(offset, size int, visit func(Copy) error) error {
	return c.Cut(offset, size, func(part Copy) error {
		part.Dst -= c.Dst + offset
		return visit(part)
	})
}

// Source returns where c reads the byte that it moves after offset others.
func (c *Copy) Source(offset int) int {
	src, _ := offsets(c.Axes, offset/c.Run)
	return c.Src + src + offset%c.Run
}

// Before returns how many bytes c reads below src. It must read its source in rising order.
func (c *Copy) Before(src int) int {
	bytes := 0
	size := c.Size()
	rest := max(src-c.Src, 0)
	for _, a := range slices.Backward(c.Axes) {
		turn := min(rest/a.Src, a.Count-1)
		size /= a.Count
		bytes += turn * size
		rest -= turn * a.Src
	}
	return bytes + min(rest, c.Run)
}
