package memspace

import (
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// Copy copies src to dst. They have the same length, and must not overlap.
func Copy[T Number](s *Stream, dst, src Buffer[T]) error {
	to, from := dst.memory(), src.memory()
	return s.move("Copy", raw.Size[T](), to, from, packed(to), whole(from, []int{src.Len()}), nil)
}

// Pack copies a box of the array src to dst, which has exactly the box's cells.
//
// With an order, axis i of dst is axis order[i] of the box, as in NumPy's
// transpose. Without one, the axes stay as they are. dst must not overlap the
// stretch of src from the box's first cell to its last.
func Pack[T Number](s *Stream, dst, src Buffer[T], shape []int, box selection.Box, order ...int) error {
	to, from := dst.memory(), src.memory()
	return s.move("Pack", raw.Size[T](), to, from, packed(to), part(from, shape, box), order)
}

// Unpack copies src to a box of the array dst. It undoes a Pack with the same
// box and order: axis i of src is axis order[i] of the box.
func Unpack[T Number](s *Stream, dst, src Buffer[T], shape []int, box selection.Box, order ...int) error {
	to, from := dst.memory(), src.memory()
	return s.move("Unpack", raw.Size[T](), to, from, part(to, shape, box), packed(from), order)
}

// Permute copies the array src, of the given shape, to dst so that axis i of
// dst is axis order[i] of src. They must not overlap.
func Permute[T Number](s *Stream, dst, src Buffer[T], shape []int, order ...int) error {
	to, from := dst.memory(), src.memory()
	return s.move("Permute", raw.Size[T](), to, from, packed(to), whole(from, shape), order)
}

// CopyBox copies a box of the array src to a box of the array dst. Axis i of
// dstBox is axis order[i] of srcBox, or axis i if there is no order, and has
// the same count.
//
// Two boxes of one array, with one shape, must have no cell in common.
// Otherwise the stretches from their first cells to their last must not overlap.
func CopyBox[T Number](s *Stream, dst Buffer[T], dstShape []int, dstBox selection.Box,
	src Buffer[T], srcShape []int, srcBox selection.Box, order ...int) error {
	to, from := dst.memory(), src.memory()
	return s.move("CopyBox", raw.Size[T](), to, from, part(to, dstShape, dstBox), part(from, srcShape, srcBox), order)
}

// move is every copy, for elements of the given size.
func (s *Stream) move(operation string, size int, dst, src device.Memory, to, from *side, order []int) error {
	if err := s.pendingError(); err != nil {
		return err
	}
	var room [commonDims]strided.Axis
	c, err := layOut(room[:0], size, to, from, order)
	switch {
	case dst.Freed() || src.Freed():
		err = errFreed
	case err != nil || c.Run == 0:
	case overlap(dst, src, to, from, &c):
		err = errOverlap
	case s.onHost(dst, src):
		c.Move(dst.Bytes(), src.Bytes())
		return nil
	default:
		kept := c.Clone()
		err = s.submit(dst, src, func(q device.Queue) error { return q.Move(dst, src, kept) })
	}
	return s.fail(operation, err)
}
