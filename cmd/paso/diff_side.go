package main

import (
	"context"
	"math"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// noStep is where a side stands once its steps have ended.
const noStep = math.MaxInt

// A side is A or B.
type side struct {
	endpoint
	r    *engine.Engine
	next func() (int, error, bool)
	step int

	// attributes has the changes of the steps before attributesFrom.
	attributes     map[string]*variable.Attribute
	attributesFrom int
	// Inquiring anew in each step would search the dataset each time.
	arrays map[string]*engine.Array
	bytes  []byte // the slab that was read last
}

func (s *side) advance() error {
	n, err, ok := s.next()
	s.step = n
	if !ok {
		s.step = noStep
	}
	return err
}

func (s *side) inquire(ctx context.Context, name string) (*engine.Array, error) {
	if known := s.arrays[name]; known != nil {
		return known, nil
	}
	array, err := engine.InquireArray(ctx, s.r, name)
	s.arrays[name] = array
	return array, err
}

// selectors picks cells of the side's step. The block is the zero Selector, except in a local array.
func (s *side) selectors(block engine.Selector, cells selection.Region) []engine.Selector {
	return inRegion(cells, engine.AtStep(s.step), block)
}

// read fills s.bytes with so many.
func (s *side) read(ctx context.Context, array *engine.Array, size int, block engine.Selector, slab selection.Region) error {
	s.bytes = slices.Grow(s.bytes[:0], size)[:size]
	return array.Get(ctx, s.r, s.bytes, s.selectors(block, slab)...)
}
