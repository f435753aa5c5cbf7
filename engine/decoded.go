package engine

import (
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
)

// decoded is a variable in one step.
type decoded struct {
	variable backend.Variable
	from     backend.Step // has variable, or is nil
	index    plan.Index
}

func (d *decoded) is(step backend.Step, name string) bool {
	return d.from == step && d.variable.Name == name
}

const (
	// A variable with more blocks than this is set aside when another is decoded. A
	// loop through the blocks of two variables would otherwise decode all blocks for each.
	manyBlocks = 64
	maxAside   = 32
	// Two of a name serve to compare datasets or steps. More would pile up in a walk through the steps.
	maxAsideOfAName = 2
)

// load decodes a variable, unless the batch has it. With many writers, that
// spares Inquire, Shape and Get a walk through all blocks each.
func (b *batch) load(step backend.Step, name string) (found bool, err error) {
	if b.is(step, name) {
		return true, nil
	}
	if len(b.aside) > 0 || len(b.variable.Blocks) > manyBlocks {
		if b.exchange(step, name); b.is(step, name) {
			return true, nil
		}
	}
	b.from, b.index = nil, plan.Index{}
	if found, err = step.Variable(name, &b.variable); found && err == nil {
		b.from = step
	}
	return found, err
}

// exchange sets the batch's variable aside if that pays. In its place comes the
// wanted one if that was set aside, or else memory to decode into.
func (b *batch) exchange(step backend.Step, name string) {
	last, keep := b.decoded, b.from != nil && len(b.variable.Blocks) > manyBlocks
	i := slices.IndexFunc(b.aside, func(d decoded) bool { return d.is(step, name) })
	if i < 0 && keep {
		i = b.leastNeeded()
		b.decoded = decoded{}
	}
	if i >= 0 {
		b.decoded = b.aside[i]
		b.aside = slices.Delete(b.aside, i, i+1)
	}
	if keep {
		b.aside = append(b.aside, last)
	}
}

// leastNeeded returns which of b.aside must make room for the batch's variable, or -1.
func (b *batch) leastNeeded() int {
	namesakes := 0
	for i := len(b.aside) - 1; i >= 0; i-- {
		if b.aside[i].variable.Name != b.variable.Name {
			continue
		}
		if namesakes++; namesakes == maxAsideOfAName {
			return i
		}
	}
	if len(b.aside) == maxAside {
		return 0
	}
	return -1
}
