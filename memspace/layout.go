package memspace

import (
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// commonDims is the most axes that are laid out without allocating. Errors in
// this file print clones, so that the caller's slices can stay on its stack too.
const commonDims = 8

// side is the source or the destination of a copy: a box of an array or, if
// packed, just the cells of the other side's box. It leaves out the memory,
// which escapes to the heap and would take the slices with it.
type side struct {
	bytes  int // of the buffer
	packed bool
	shape  []int
	box    selection.Box
}

func part(m device.Memory, shape []int, box selection.Box) *side {
	return &side{bytes: m.Size(), shape: shape, box: box}
}

func packed(m device.Memory) *side { return &side{bytes: m.Size(), packed: true} }

var origin [selection.MaxDims]int

func whole(m device.Memory, shape []int) *side {
	return part(m, shape, selection.Box{Start: origin[:min(len(shape), len(origin))], Count: shape})
}

// measure checks an array and its box. It appends to steps the bytes between
// neighbours along each axis, and returns them with the offset of the box.
func (a *side) measure(steps []int, size int) ([]int, int, error) {
	dims := len(a.shape)
	if dims > selection.MaxDims {
		return nil, 0, errs.Invalid("the shape has %d axes, and the limit is %d", dims, selection.MaxDims)
	}
	if cells, ok := selection.Size(a.shape...); !ok || cells > device.MaxBytes || cells*size != a.bytes {
		return nil, 0, errs.Invalid("a buffer of %d elements is not an array of shape %v", a.bytes/size, slices.Clone(a.shape))
	}
	if len(a.box.Start) != dims || len(a.box.Count) != dims {
		return nil, 0, a.rangeError()
	}
	steps = slices.Grow(steps, dims)[:dims]
	offset := 0
	step := size
	for i := dims - 1; i >= 0; i-- {
		start, count, extent := a.box.Start[i], a.box.Count[i], a.shape[i]
		if start < 0 || count < 0 || count > extent-start {
			return nil, 0, a.rangeError()
		}
		steps[i] = step
		offset += start * step
		step *= extent
	}
	return steps, offset, nil
}

func (a *side) rangeError() error { return a.box.Clone().Check(slices.Clone(a.shape)) }

func checkOrder(order []int, dims int) error {
	seen := uint64(0)
	for _, axis := range order {
		if uint(axis) < uint(dims) {
			seen |= 1 << axis
		}
	}
	if len(order) != 0 && (len(order) != dims || seen != 1<<dims-1) {
		return errs.Invalid("order %v does not name each of %d axes once", slices.Clone(order), dims)
	}
	return nil
}

// axisAt returns the axis that an order puts in place i.
func axisAt(order []int, i int) int {
	if len(order) == 0 {
		return i
	}
	return order[i]
}

// layOut checks the sides of a copy and returns its loops, which it keeps in
// room if they fit. With no cells to copy, the Run is 0.
func layOut(room []strided.Axis, size int, dst, src *side, order []int) (strided.Copy, error) {
	// The order says how the axes of array are arranged in other.
	array, other := src, dst
	if src.packed {
		array, other = dst, src
	}
	var arrayRoom, otherRoom [commonDims]int
	steps, offset, err := array.measure(arrayRoom[:0], size)
	if err != nil {
		return strided.Copy{}, err
	}
	if err := checkOrder(order, len(steps)); err != nil {
		return strided.Copy{}, err
	}
	otherSteps, otherOffset, err := other.match(otherRoom[:0], size, array.box.Count, order)
	if err != nil || slices.Contains(array.box.Count, 0) {
		return strided.Copy{}, err
	}

	last := len(steps) - 1
	axes := slices.Grow(room, len(steps))[:len(steps)]
	for i, step := range otherSteps {
		axis := axisAt(order, i)
		if src.packed {
			axes[last-axis] = strided.Axis{Count: array.box.Count[axis], Src: step, Dst: steps[axis]}
		} else {
			axes[last-i] = strided.Axis{Count: array.box.Count[axis], Src: steps[axis], Dst: step}
		}
	}
	c := strided.Nest(size, axes)
	c.Src, c.Dst = offset, otherOffset
	if src.packed {
		c.Src, c.Dst = otherOffset, offset
	}
	return c, nil
}

// match is measure for a side that must have the given counts, in the given order.
func (a *side) match(steps []int, size int, counts, order []int) ([]int, int, error) {
	if a.packed {
		steps, bytes := packedSteps(steps, size, counts, order)
		if bytes != a.bytes {
			return nil, 0, errs.Invalid("a buffer of %d elements is given for %d cells", a.bytes/size, bytes/size)
		}
		return steps, 0, nil
	}
	steps, offset, err := a.measure(steps, size)
	if err != nil {
		return nil, 0, err
	}
	same := len(steps) == len(counts)
	for i := 0; same && i < len(counts); i++ {
		same = a.box.Count[i] == counts[axisAt(order, i)]
	}
	if !same {
		return nil, 0, errs.Invalid("a box of %v cells, in order %v, does not fill one of %v",
			slices.Clone(counts), slices.Clone(order), slices.Clone(a.box.Count))
	}
	return steps, offset, nil
}

// packedSteps returns the steps and the bytes of an array of counts in the given order.
func packedSteps(steps []int, size int, counts, order []int) ([]int, int) {
	steps = slices.Grow(steps, len(counts))[:len(counts)]
	for i := len(counts) - 1; i >= 0; i-- {
		steps[i] = size
		size *= counts[axisAt(order, i)]
	}
	return steps, size
}

var (
	errFreed   = errs.Invalid("the buffer has been freed")
	errOverlap = errs.Invalid("the source and the destination overlap")
)

// overlap reports whether c may write what it reads.
func overlap(dst, src device.Memory, to, from *side, c *strided.Copy) bool {
	write, read := dst.Address()+uintptr(c.Dst), src.Address()+uintptr(c.Src)
	if read+uintptr(c.Span()) <= write || write+uintptr(c.DstSpan()) <= read || !dst.SharesAddresses(src) {
		return false
	}
	if dst.Address() == src.Address() && slices.Equal(to.shape, from.shape) {
		for i, start := range from.box.Start {
			if start+from.box.Count[i] <= to.box.Start[i] || to.box.Start[i]+to.box.Count[i] <= start {
				return false
			}
		}
	}
	return true
}
