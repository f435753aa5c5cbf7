package strided

// Part calls visit with a few copies that together move size bytes of what c
// moves, from the given offset on, to the start of a destination. The loops' Dst
// steps must be packed. It stops at the first error.
func (c *Copy) Part(offset, size int, visit func(Copy) error) error {
	for done := 0; done < size; {
		turn, within := (offset+done)/c.Run, (offset+done)%c.Run
		src, _ := offsets(c.Axes, turn)
		part := Copy{Src: c.Src + src + within, Dst: done, Run: min(c.Run-within, size-done)}
		// A loop is taken as far as it fits, and the next only if this one is whole.
		for i := 0; part.Run == c.Run && i < len(c.Axes); i++ {
			whole := c.Axes[i]
			part.Axes = append(part.Axes, whole)
			if part.Axes[i].Count = min(whole.Count-turn%whole.Count, (size-done)/whole.Dst); part.Axes[i].Count < whole.Count {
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
