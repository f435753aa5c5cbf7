package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/paso/paso/selection"
)

// window is what -s and -c ask for, axis by axis. A negative start counts from
// the end, and a negative count says where to stop: -1 is at the last element.
type window struct{ start, count []int }

// parseIndices reads a list such as "0,-1" or "4x4".
func parseIndices(list string) ([]int, error) {
	var indices []int
	for field := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(" ,;x\t\n", r) }) {
		// Base 0 makes 010 eight, as in ADIOS2's bpls. The spare bits keep sums from overflowing.
		n, err := strconv.ParseInt(field, 0, strconv.IntSize-2)
		if err != nil {
			return nil, fmt.Errorf("%q in %q is not an index", field, list)
		}
		indices = append(indices, int(n))
	}
	return indices, nil
}

// rest returns the window without its first axis.
func (w window) rest() window {
	return window{w.start[min(1, len(w.start)):], w.count[min(1, len(w.count)):]}
}

// inStep returns the window on the nth of a variable's steps, and whether it
// includes that step.
func (w window) inStep(nth, steps int) (window, bool) {
	if steps == 1 {
		return w, true
	}
	chosen := w.on(steps)
	return w.rest(), chosen.Start[0] <= nth && nth < chosen.Start[0]+chosen.Count[0]
}

// on returns the box that w means in an array of the given shape. It may reach
// outside the array, and its counts may be negative.
func (w window) on(shape ...int) selection.Box {
	box := selection.Box{Start: make([]int, len(shape)), Count: make([]int, len(shape))}
	for axis, extent := range shape {
		start := 0
		count := -1
		if axis < len(w.start) {
			start = w.start[axis]
		}
		if axis < len(w.count) {
			count = w.count[axis]
		}
		if start < 0 {
			start += extent
		}
		if count < 0 {
			count += extent + 1 - start
		}
		box.Start[axis], box.Count[axis] = start, count
	}
	return box
}

// clippedTo returns the part of w in a block of the given extents, and whether
// that has any cell. Blocks differ in size, so reaching past one is no error.
func (w window) clippedTo(extents []int) (selection.Box, bool) {
	box := w.on(extents...)
	inside := true
	for axis, extent := range extents {
		start := box.Start[axis]
		if 0 <= start && start <= extent {
			box.Count[axis] = max(0, min(box.Count[axis], extent-start))
		}
		inside = inside && 0 <= start && start < extent && box.Count[axis] > 0
	}
	return box, inside
}

// advance moves an index into the first axes of box on by one, in row-major
// order. It reports false when the index wraps around.
func advance(index []int, box selection.Box) bool {
	for axis := len(index) - 1; axis >= 0; axis-- {
		index[axis]++
		if index[axis] < box.Start[axis]+box.Count[axis] {
			return true
		}
		index[axis] = box.Start[axis]
	}
	return false
}
