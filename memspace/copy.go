package memspace

import (
	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/raw"
	"github.com/paso/paso/internal/strided"
	"github.com/paso/paso/selection"
)

// Copy copies src to dst. They have the same length, and must not overlap.
func Copy[T Number](s *Stream, dst, src Buffer[T]) error {
	shape := []int{src.Len()}
	return s.move("Copy", raw.Size[T](), &side{memory: dst.memory(), packed: true}, whole(src.memory(), shape), nil)
}

// Pack copies a box of the array src to dst, which has exactly the box's cells.
//
// With an order, axis i of dst is axis order[i] of the box, as in NumPy's
// transpose. Without one, the axes stay as they are. dst must not overlap the
// stretch of src from the box's first cell to its last.
func Pack[T Number](s *Stream, dst, src Buffer[T], shape []int, box selection.Box, order ...int) error {
	return s.move("Pack", raw.Size[T](), &side{memory: dst.memory(), packed: true}, part(src.memory(), shape, box), order)
}

// Unpack copies src to a box of the array dst. It undoes a Pack with the same
// box and order: axis i of src is axis order[i] of the box.
func Unpack[T Number](s *Stream, dst, src Buffer[T], shape []int, box selection.Box, order ...int) error {
	return s.move("Unpack", raw.Size[T](), part(dst.memory(), shape, box), &side{memory: src.memory(), packed: true}, order)
}

// Permute copies the array src, of the given shape, to dst so that axis i of
// dst is axis order[i] of src. They must not overlap.
func Permute[T Number](s *Stream, dst, src Buffer[T], shape []int, order ...int) error {
	return s.move("Permute", raw.Size[T](), &side{memory: dst.memory(), packed: true}, whole(src.memory(), shape), order)
}

// CopyBox copies a box of the array src to a box of the array dst. Axis i of
// dstBox is axis order[i] of srcBox, or axis i if there is no order, and has
// the same count.
//
// Two boxes of one array, with one shape, must have no cell in common.
// Otherwise the stretches from their first cells to their last must not overlap.
func CopyBox[T Number](s *Stream, dst Buffer[T], dstShape []int, dstBox selection.Box,
	src Buffer[T], srcShape []int, srcBox selection.Box, order ...int) error {
	return s.move("CopyBox", raw.Size[T](), part(dst.memory(), dstShape, dstBox), part(src.memory(), srcShape, srcBox), order)
}

// move is every copy, for elements of the given size.
func (s *Stream) move(operation string, size int, dst, src *side, order []int) error {
	if err := s.failed(); err != nil {
		return err
	}
	var room [commonDims]strided.Axis
	c, err := layOut(room[:0], size, dst, src, order)
	if err == nil && c.Run > 0 {
		err = checkApart(dst, src, &c)
	}
	switch {
	case err != nil || c.Run == 0:
		return s.fail(operation, err)
	case s.onHost(dst.memory, src.memory):
		c.Move(dst.memory.Bytes(), src.memory.Bytes())
		return nil
	}
	to, from, kept := dst.memory, src.memory, c.Clone()
	return s.fail(operation, s.submit(to, from, func(q device.Queue) error { return q.Move(to, from, kept) }))
}
