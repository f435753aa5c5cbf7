//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

// enoughBlocks ends a list of paso_describe_steps, so that it stays in the cache.
const enoughBlocks = 4096

// stepList gathers a result whose size is known only at the end. Its pointers stay NULL until it is copied to C.
type stepList struct {
	steps  []C.paso_step_info
	blocks []C.paso_block
	// shapes has the shape of each of steps. corners has the start and the count of each of blocks.
	shapes, corners []int
}

var stepLists = sync.Pool{New: func() any { return new(stepList) }}

func newStepList() *stepList {
	l := stepLists.Get().(*stepList)
	l.steps = l.steps[:0]
	l.blocks = l.blocks[:0]
	l.shapes = l.shapes[:0]
	l.corners = l.corners[:0]
	return l
}

func (l *stepList) addStep(step *engine.StepView, detail C.paso_detail) {
	shape := step.Shape()
	l.shapes = append(l.shapes, shape...)
	l.steps = append(l.steps, C.paso_step_info{axes: C.size_t(len(shape))})
	added := &l.steps[len(l.steps)-1]
	switch detail {
	case C.PASO_WITH_BOUNDS:
		least, greatest := step.MinMax()
		setBoundsTo(&added.bounds, step.Type(), least, greatest)
	case C.PASO_WITH_BLOCKS:
		added.block_count = C.size_t(step.Blocks())
		l.addBlocks(step)
	}
}

func (l *stepList) addBlocks(step *engine.StepView) {
	first := len(l.blocks)
	l.blocks = append(l.blocks, make([]C.paso_block, step.Blocks())...)
	for i := range step.Blocks() {
		block := step.Block(i)
		l.corners = append(l.corners, block.Box.Start...)
		l.corners = append(l.corners, block.Box.Count...)
		added := &l.blocks[first+i]
		added.axes = C.size_t(len(block.Box.Count))
		added.writer = C.size_t(block.Writer)
		added.stored_size = C.size_t(block.StoredSize)
		added.compressed = flag(block.Compressed)
		setBoundsTo(&added.bounds, step.Type(), block.Min, block.Max)
	}
}

// setBoundsTo is setBounds for the bytes of the values.
func setBoundsTo(c *C.paso_bounds, t variable.Type, least, greatest []byte) {
	if len(least) == 0 || len(least) != t.Size() {
		return
	}
	c.known = 1
	copy((*[16]byte)(unsafe.Pointer(&c.min))[:], least)
	copy((*[16]byte)(unsafe.Pointer(&c.max))[:], greatest)
}

func (l *stepList) blocksSize() int {
	return listSize[C.paso_block](len(l.blocks)) + listSize[int](len(l.corners))
}

func (r *result) blocks(l *stepList) *C.paso_block {
	blocks := newList[C.paso_block](r, len(l.blocks))
	copy(blocks, l.blocks)
	corner := r.sizes(l.corners)
	for i := range blocks {
		block := &blocks[i]
		block.start = corner
		block.count = behind(corner, block.axes)
		corner = behind(block.count, block.axes)
	}
	return unsafe.SliceData(blocks)
}

func (l *stepList) stepsSize() int {
	return listSize[C.paso_step_info](len(l.steps)) + listSize[int](len(l.shapes)) + l.blocksSize()
}

func (r *result) steps(l *stepList) {
	steps := newList[C.paso_step_info](r, len(l.steps))
	copy(steps, l.steps)
	shape := r.sizes(l.shapes)
	block := r.blocks(l)
	for i := range steps {
		step := &steps[i]
		step.shape = shape
		step.blocks = block
		shape = behind(shape, step.axes)
		block = behind(block, step.block_count)
	}
}

// behind returns the address that follows a list in a result.
func behind[T any](first *T, count C.size_t) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), uintptr(count)*unsafe.Sizeof(*first)))
}

//export paso_go_blocks
func paso_go_blocks(h C.paso_variable, c *C.paso_selection, blocks **C.paso_block, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(blocks, count)
	return withArray(h, func(a *array) error {
		if mistake != nil {
			return a.named(mistake)
		}
		var s selectors
		if err := s.takeBlockAndSteps(orEverything(c)); err != nil {
			return a.named(err)
		}
		list := newStepList()
		defer stepLists.Put(list)
		add := func(step *engine.StepView) bool {
			list.addBlocks(step)
			return true
		}
		if err := a.EachStep(callContext(), true, add, s.list()...); err != nil {
			return err
		}
		r, err := newResult(list.blocksSize())
		if err != nil {
			return a.named(err)
		}
		r.blocks(list)
		out.deliver(r, len(list.blocks))
		return nil
	})
}

//export paso_go_describe_steps
func paso_go_describe_steps(h C.paso_variable, c *C.paso_selection, detail C.paso_detail, steps **C.paso_step_info, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(steps, count)
	return withArray(h, func(a *array) error {
		if mistake != nil {
			return a.named(mistake)
		}
		if detail > C.PASO_WITH_BLOCKS {
			return a.named(invalid("%d is no paso_detail", int32(detail)))
		}
		var s selectors
		if err := s.takeSteps(orEverything(c)); err != nil {
			return a.named(err)
		}
		list := newStepList()
		defer stepLists.Put(list)
		add := func(step *engine.StepView) bool {
			list.addStep(step, detail)
			return len(list.blocks) < enoughBlocks
		}
		if err := a.EachStep(callContext(), detail != C.PASO_SHAPE_ONLY, add, s.list()...); err != nil {
			return err
		}
		r, err := newResult(list.stepsSize())
		if err != nil {
			return a.named(err)
		}
		r.steps(list)
		out.deliver(r, len(list.steps))
		return nil
	})
}
