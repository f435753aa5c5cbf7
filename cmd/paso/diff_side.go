package main

import (
	"context"
	"math"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/region"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// noStep is where a side stands once its steps have ended.
const noStep = math.MaxInt

// A side is A or B.
type side struct {
	end
	r    *engine.Engine
	next func() (int, error, bool)
	step int

	// attributes has the changes of the steps before attributesFrom.
	attributes     map[string]*variable.Attribute
	attributesFrom int
	// Inquiring anew in each step would search the dataset each time.
	arrays map[string]array
	// The slab that was read last is in one of these.
	bytes   []byte
	strings []string
}

func (s *side) advance() error {
	n, err, ok := s.next()
	if s.step = n; !ok {
		s.step = noStep
	}
	return err
}

// An array is a variable of bytes or of strings.
type array interface {
	Blocks(...engine.Selector) ([]variable.Block, error)
	Unwritten(...engine.Selector) ([]selection.Box, error)
}

func (s *side) inquire(info *variable.Info) (v array, err error) {
	if v = s.arrays[info.Name]; v != nil {
		return v, nil
	}
	if info.Type == variable.String {
		v, err = engine.InquireVariable[string](s.r, info.Name)
	} else {
		v, err = engine.InquireBytes(s.r, info.Name)
	}
	if err != nil {
		return nil, err
	}
	if s.arrays == nil {
		s.arrays = map[string]array{}
	}
	s.arrays[info.Name] = v
	return v, nil
}

// selectors picks cells of the side's step. The block is the zero Selector, except in a local array.
func (s *side) selectors(block engine.Selector, cells region.Region) []engine.Selector {
	return append(cells.Selectors(), engine.AtStep(s.step), block)
}

// read fills s.bytes or s.strings, and empties the other.
func (s *side) read(ctx context.Context, v array, elementSize int, block engine.Selector, slab region.Region) error {
	s.bytes, s.strings = s.bytes[:0], s.strings[:0]
	if text, ok := v.(*engine.Variable[string]); ok {
		s.strings = slices.Grow(s.strings, slab.Size())[:slab.Size()]
		return text.Get(ctx, s.r, s.strings, s.selectors(block, slab)...)
	}
	s.bytes = slices.Grow(s.bytes, slab.Size()*elementSize)[:slab.Size()*elementSize]
	return v.(*engine.Variable[byte]).Get(ctx, s.r, s.bytes, s.selectors(block, slab)...)
}
