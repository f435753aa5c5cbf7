//go:build linux

package main

// #include "paso.h"
import "C"

import (
	"errors"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// selectors is a paso_selection in the engine's terms. It refers to the caller's lists, and lives on the stack.
type selectors struct {
	room  [6]engine.Selector
	count int
}

func (s *selectors) add(selector engine.Selector) {
	s.room[s.count] = selector
	s.count++
}

func (s *selectors) list() []engine.Selector { return s.room[:s.count] }

// everything stands in for a selection that is NULL.
var everything C.paso_selection

func orEverything(c *C.paso_selection) *C.paso_selection {
	if c == nil {
		return &everything
	}
	return c
}

func isSkippedDamage(c *C.paso_selection, err error) bool {
	return orEverything(c).skip_damaged != 0 && errors.Is(err, engine.ErrDamaged)
}

// origin stands in for a start that is NULL.
var origin [maxAxes]int

// takeAll takes what a put or a get heeds. The engine refuses a put what is for a get.
func (s *selectors) takeAll(c *C.paso_selection, kind variable.Kind) error {
	if err := checkAxes(c.axes); err != nil {
		return err
	}
	switch {
	case c.axes == 0 && !kind.IsValue() && (c.count != nil || c.stride != nil || c.memory_shape != nil):
		return invalid("the selection has a count, stride or memory_shape, but its axes are 0")
	case c.start != nil && c.count == nil && c.axes > 0:
		return invalid("the selection has a start, but no count")
	case c.memory_start != nil && c.memory_shape == nil && c.axes > 0:
		return invalid("the selection has a memory_start, but no memory_shape")
	case c.memory > C.PASO_DEVICE_MEMORY:
		return invalid("%d is no paso_memory", int32(c.memory))
	}
	if c.axes > 0 {
		s.takeCells(c)
	}
	if c.skip_unwritten != 0 {
		s.add(engine.SkipUnwritten())
	}
	return s.takeBlockAndSteps(c)
}

func (s *selectors) takeCells(c *C.paso_selection) {
	if c.count != nil {
		s.add(engine.In(boxAt(c.start, c.count, c.axes)))
	}
	if c.stride != nil {
		s.add(engine.Stride(intsAt(c.stride, c.axes)...))
	}
	if c.memory_shape != nil {
		s.add(engine.InMemory(boxAt(c.memory_start, c.memory_shape, c.axes)))
	}
}

func boxAt(start, count *C.size_t, axes C.size_t) selection.Box {
	if start == nil {
		return selection.Box{Start: origin[:axes], Count: intsAt(count, axes)}
	}
	return selection.Box{Start: intsAt(start, axes), Count: intsAt(count, axes)}
}

func (s *selectors) takeBlockAndSteps(c *C.paso_selection) error {
	if c.by_block != 0 {
		s.add(engine.BlockID(int(c.block)))
	}
	return s.takeSteps(c)
}

func (s *selectors) takeSteps(c *C.paso_selection) error {
	switch {
	case c.numbering > C.PASO_VARIABLE_STEPS:
		return invalid("%d is no paso_numbering", int32(c.numbering))
	case c.step_count == 0 && c.first_step != 0:
		return invalid("the selection has a first_step, but no step_count")
	case c.step_count == 0:
	case c.numbering == C.PASO_VARIABLE_STEPS:
		s.add(engine.OwnSteps(int(c.first_step), int(c.step_count)))
	default:
		s.add(engine.StepRange(int(c.first_step), int(c.step_count)))
	}
	return nil
}
