package ffs

import (
	"encoding/hex"
	"math/bits"
)

// IDSize is the length of an ID.
const IDSize = 12

// ID names a format by the length and hash of its description:
//
//	0 the number 2 | 1 length/4 u24be | 4 first hash u32be | 8 second hash u32be
type ID [IDSize]byte

// IDOf returns the ID of a description that has no padding.
func IDOf(description []byte) ID {
	var id ID
	first, second := lookup3(description)
	be.PutUint32(id[:], 2<<24|uint32(len(description)/4))
	be.PutUint32(id[4:], first)
	be.PutUint32(id[8:], second)
	return id
}

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// lookup3 is Bob Jenkins's hashlittle2 with both seeds zero. Three words of
// state take in twelve bytes at a time. The last twelve, padded with zeros, are
// stirred in a different way.
func lookup3(data []byte) (first, second uint32) {
	a := 0xdeadbeef + uint32(len(data))
	b, c := a, a
	for len(data) > 0 {
		var block [12]byte
		data = data[copy(block[:], data):]
		a, b, c = a+le.Uint32(block[:]), b+le.Uint32(block[4:]), c+le.Uint32(block[8:])
		if len(data) > 0 {
			for _, turn := range [...]int{4, 6, 8, 16, 19, 4} {
				a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, turn)
			}
			continue
		}
		for _, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
			a, b, c = b, (c^b)-bits.RotateLeft32(b, turn), a
		}
		return b, a // seven rounds leave the words one place on
	}
	return c, b
}
