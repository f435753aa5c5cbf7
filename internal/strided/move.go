package strided

// Move is Do for any order of the source's axes.
func (c *Copy) Move(dst, src []byte) { c.Do(dst, src) }
