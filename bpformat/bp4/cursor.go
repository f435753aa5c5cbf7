// Package format decodes the metadata of BP4, and of BP3, which has the same
// three indexes (of groups, variables and attributes) once for all steps.
//
// Integers are little-endian. A text is a u16 length and that many bytes.
package format

import "encoding/binary"

// cursor takes bytes apart. Once they run out it gives zeros, and sets short.
type cursor struct {
	bytes []byte // up to the end of what is being decoded
	at    int
	short bool
}

var zeros [8]byte

func (c *cursor) more() bool { return c.at < len(c.bytes) }

// take returns n bytes, or nil.
func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.bytes)-c.at {
		c.at = len(c.bytes)
		c.short = true
		return nil
	}
	c.at += n
	return c.bytes[c.at-n : c.at : c.at]
}

func (c *cursor) number(size int) []byte {
	if b := c.take(size); b != nil {
		return b
	}
	return zeros[:]
}

func (c *cursor) u8() byte     { return c.number(1)[0] }
func (c *cursor) u16() int     { return int(binary.LittleEndian.Uint16(c.number(2))) }
func (c *cursor) u32() int     { return int(binary.LittleEndian.Uint32(c.number(4))) }
func (c *cursor) u64() int     { return word(c.number(8), 0) }
func (c *cursor) text() []byte { return c.take(c.u16()) }

// part returns a cursor for the next n bytes, with the same positions.
func (c *cursor) part(n int) cursor {
	start := c.at
	c.take(n)
	return cursor{c.bytes[:c.at], start, c.short}
}

// word returns the nth u64. Those from 2^63 up come out negative.
func word(bytes []byte, n int) int { return int(binary.LittleEndian.Uint64(bytes[8*n:])) }
