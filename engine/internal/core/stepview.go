package core

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// StepView is documented in package engine. What its methods return lasts until their next call, and must not be changed.
type StepView struct {
	view  view
	order AxisOrder
	// The selected blocks.
	firstBlock, blocks int

	block    BlockView
	bounds   model.Bounds
	reversed [2][selection.MaxDims]int
}

// BlockView is a variable.Block that shares the reader's memory. Min and Max are the bytes of an element, or empty.
type BlockView struct {
	Box        selection.Box
	Writer     int
	Min, Max   []byte
	Compressed bool
	StoredSize int
}

// EachStep shows the array in the steps that a Get would read, until visit returns false.
func (a *Array) EachStep(ctx context.Context, withBlocks bool, selectors []Selector, visit func(*StepView) bool) error {
	need, heeded := backend.NeedInfo, bySteps
	if withBlocks {
		need, heeded = backend.NeedAllBlocks, bySteps|byBlock
	}
	var c choice
	if err := a.chooseToRead(a.reader, "EachStep", &c, selectors, heeded); err != nil {
		return err
	}
	return a.walk(ctx, &c, need, func(v view, b *batch) (err error) {
		s := &b.shown
		s.view = v
		s.order = a.order
		s.blocks = 0
		if withBlocks {
			s.firstBlock, s.blocks, err = v.passedBlocks(&c)
		}
		if err == nil && !visit(s) {
			err = errEnough
		}
		s.view = view{}
		s.block = BlockView{}
		return err
	})
}

// Type returns the type that the elements are stored as.
func (s *StepView) Type() variable.Type { return s.view.Type }

// Shape returns that of Array.Info.
func (s *StepView) Shape() []int { return s.inCallersOrder(s.view.shape(), 0) }

// Blocks returns the number of selected blocks.
func (s *StepView) Blocks() int { return s.blocks }

// Block returns one of them.
func (s *StepView) Block(i int) *BlockView {
	i += s.firstBlock
	box := s.view.box(i)
	place := s.view.Place(i)
	b := &s.block
	b.Box.Start = s.inCallersOrder(box.Start, 0)
	b.Box.Count = s.inCallersOrder(box.Count, 1)
	b.Writer = int(place.Writer)
	b.Min, b.Max = s.view.Range(i)
	b.Compressed = place.Operator
	b.StoredSize = place.Size
	return b
}

// MinMax returns the bytes of what Array.MinMax gives for the whole step, or none. It needs the blocks.
func (s *StepView) MinMax() (least, greatest []byte) {
	s.bounds.Reset()
	s.bounds.AddAll(&s.view.Variable.Variable)
	return s.bounds.Bytes()
}

func (s *StepView) inCallersOrder(dims []int, room int) []int {
	if s.order == RowMajor {
		return dims
	}
	reversed := append(s.reversed[room][:0], dims...)
	slices.Reverse(reversed)
	return reversed
}
