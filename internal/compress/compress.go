// Package compress compresses blocks, and undoes that, in ADIOS2's framing.
//
// Only a block's own bytes say which operator made it:
//
//	byte  size  field
//	0     1     the operator's code
//	1     1     the version of its frame
//	2     2     zero
//	4           the rest of the frame, which each operator's file describes
//
// Integers in frames are little-endian.
package compress

import (
	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/lazy"
)

// Array describes a block before it is encoded. Its size does not overflow an int.
type Array struct {
	Type        element.Type
	ElementSize int
	// Count has the extents, the fastest axis last.
	Count []int
}

// Size returns the bytes of the block.
func (a Array) Size() int {
	size := a.ElementSize
	for _, n := range a.Count {
		size *= n
	}
	return size
}

// Encoder is an operator with its parameters. Several goroutines may use it at once.
type Encoder interface {
	// Accepts says why arrays of this type and number of axes cannot be encoded, or returns nil.
	Accepts(t element.Type, axes int) error
	Traits() Traits
	// Encode appends a whole frame to out, for a block that is not empty. It may
	// return errRaw at any point, to have the block stored as it is.
	Encode(out *Output, block lazy.Bytes, a Array, threads int) error
}

// Traits is what sets some operators apart.
type Traits struct {
	// Plain is set if every block is stored as it is.
	Plain bool
	// ForFloats is set if it may change integers, so that it suits them only where it is asked for by name.
	ForFloats bool
	// MayEnlarge is set if it may have other aims than size, such as secrecy. Its frames are kept however large they are.
	MayEnlarge bool
}

// Decoder is an encoded block whose frame was found to fit its array. It is cut
// into segments that are decoded apart, by any number of goroutines at once.
type Decoder interface {
	// Segment returns the range of decoded bytes that is decoded together with the one at offset.
	Segment(offset int) (start, end int, err error)
	// Decode fills dst, which is exactly the segment that begins at start.
	Decode(dst []byte, start, threads int) error
}

// locator is a Decoder that reads only a part of the frame for each segment.
type locator interface {
	// locate returns the range of the frame that has the segment which begins at start.
	locate(start int) (from, to int, err error)
}

// Locate returns a range of a frame that has all that the decoding of some whole segments will read.
func Locate(d Decoder, frameSize, start, end int) (from, to int, err error) {
	segments, canLocate := d.(locator)
	if !canLocate {
		return 0, frameSize, nil
	}
	from = frameSize
	for start < end {
		segmentFrom, segmentTo, err := segments.locate(start)
		if err == nil {
			_, start, err = d.Segment(start)
		}
		if err != nil {
			return 0, 0, err
		}
		from = min(from, segmentFrom)
		to = max(to, segmentTo)
	}
	return max(from, 0), min(to, frameSize), nil
}

// A kind is one of ADIOS2's operators.
type kind struct {
	name string
	// encoder is nil if paso only reads it.
	encoder func(parameters *Parameters) (Encoder, error)
	// open checks a frame, head included, against its array. It allocates
	// nothing that grows with a size which the frame merely claims.
	open func(frame lazy.Bytes, a Array) (Decoder, error)
}

// headSize is that of the part that all frames share.
const headSize = 4

func appendHead(frame []byte, code byte) []byte { return append(frame, code, 1, 0, 0) }
