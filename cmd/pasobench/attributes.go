package main

import (
	"strconv"

	"github.com/paso/paso/engine"
)

// The workloads of codes that describe each step in attributes, as openPMD does. A writer's Count is its steps.
const changingAttributes = 1000

// writeAttributeSteps writes steps that hold a counter, and the attributes that define sets.
func (r *run) writeAttributeSteps(define func(step int) error) error {
	counter, err := engine.DefineVariable[uint32](r.io, "bpStep")
	if err != nil {
		return err
	}
	return r.write(r.count, func(w *engine.Engine, step int) error {
		if err := define(step); err != nil {
			return err
		}
		return counter.PutValue(w, uint32(step))
	})
}

func writeAttributes(r *run) error {
	names := numbered("a", changingAttributes)
	return r.writeAttributeSteps(func(step int) error {
		for i, name := range names {
			if err := engine.DefineAttribute(r.io, name, float64(step+i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeNewAttributes(r *run) error {
	return r.writeAttributeSteps(func(step int) error {
		return engine.DefineAttribute(r.io, "a"+strconv.Itoa(step), float64(step))
	})
}

func readAttributes(r *run) error {
	return r.readAttributeSteps(func(step int) int { return step % changingAttributes })
}

func readNewAttributes(r *run) error {
	return r.readAttributeSteps(func(step int) int { return step })
}

// readAttributeSteps reads one attribute in each step.
func (r *run) readAttributeSteps(numberIn func(step int) int) error {
	var value float64
	return r.read(func(e *engine.Engine) (err error) {
		value, err = engine.InquireAttribute[float64](e, "a"+strconv.Itoa(numberIn(e.CurrentStep())))
		return err
	}, func() float64 { return value })
}
