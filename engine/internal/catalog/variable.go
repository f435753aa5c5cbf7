package catalog

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/selection"
)

// Variable is a decoded variable of one step. It must not be changed.
type Variable struct {
	model.Variable
	Step *Step
	// layout is nil unless the variable is kept, and shared.
	layout *layout
	// isFocused is set if blocks may have been left out.
	isFocused bool
}

// manyBlocks is the most of a variable that is as quickly decoded again as looked up.
const manyBlocks = 16

// Variable returns a variable of the step, or nil if it has none of that name.
//
// One with many blocks is decoded once, for all goroutines. Any other is decoded into spare,
// unless it is there already, and lasts until that is used again. The zero Variable is a spare.
func (s *Step) Variable(ctx context.Context, name string, spare *Variable) (*Variable, error) {
	if spare.Step == s && spare.Name == name && !spare.isFocused {
		return spare, nil
	}
	if !s.isLarge {
		return s.Decode(ctx, name, spare)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if kept := s.variables[name]; kept != nil {
		return kept, nil
	}
	v, err := s.Decode(ctx, name, spare)
	if v == nil || v.Len() <= manyBlocks {
		return v, err
	}
	return s.keep(spare), nil
}

// Focus is Variable that may leave out the blocks which a question does not need.
func (s *Step) Focus(ctx context.Context, name string, focus *backend.Focus, spare *Variable) (*Variable, error) {
	if s.focusing != nil && focus.Need != backend.NeedAllBlocks {
		spare.isFocused = true
		if s.focusing.Focus(name, *focus, &spare.Variable) {
			spare.Step = s
			return spare, nil
		}
	}
	return s.Variable(ctx, name, spare)
}

// Decode is Variable for a walk through a dataset, which keeps nothing: the result is always spare.
func (s *Step) Decode(ctx context.Context, name string, spare *Variable) (*Variable, error) {
	spare.Step = nil
	spare.isFocused = false
	found, err := s.Step.Variable(ctx, name, &spare.Variable)
	if !found || err != nil {
		return nil, err
	}
	spare.Step = s
	return spare, nil
}

// keep takes a variable out of spare.
func (s *Step) keep(spare *Variable) *Variable {
	kept := new(*spare)
	*spare = Variable{}
	size := kept.MemorySize()
	var isNew bool
	kept.layout, isNew = s.cache.layout(&kept.Boxes)
	if isNew {
		size += kept.layout.memorySize()
	} else {
		spare.Boxes = kept.Boxes
		kept.Boxes = kept.layout.boxes
	}
	if s.variables == nil {
		s.variables = map[string]*Variable{}
	}
	s.variables[kept.Name] = kept
	s.cache.grow(s, size)
	return kept
}

// layout is the boxes of a variable's blocks. Most variables have the same as others, and in every step.
type layout struct {
	boxes selection.Boxes
	walks atomic.Int64
	index func() *selection.Index
	// footprint is that of the boxes.
	footprint func() footprint
	// gapless is the latest box in which Gaps found none.
	gapless atomic.Pointer[selection.Box]
	// wholeAxes is as Variable.WholeAxes.
	wholeAxes func() int
}

// maxLayouts is how many a new variable is compared with.
const maxLayouts = 8

func (c *cache) layout(boxes *selection.Boxes) (_ *layout, isNew bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.layouts, func(l *layout) bool { return l.boxes.Equal(boxes) }); i >= 0 {
		return moveToEnd(c.layouts, i), false
	}
	l := &layout{boxes: *boxes}
	l.index = sync.OnceValue(func() *selection.Index { return selection.NewIndex(&l.boxes) })
	l.footprint = sync.OnceValue(func() footprint { return footprintOfAll(&l.boxes) })
	l.wholeAxes = sync.OnceValue(func() int { return wholeAxes(&l.boxes) })
	c.layouts = append(c.layouts, l)
	size := 0
	for _, kept := range c.layouts {
		size += kept.memorySize()
	}
	for len(c.layouts) > maxLayouts || len(c.layouts) > 1 && size > recentLimit {
		size -= c.layouts[0].memorySize()
		c.layouts = slices.Delete(c.layouts, 0, 1)
	}
	return l, true
}

// memorySize includes the index.
func (l *layout) memorySize() int { return l.boxes.Len() * (20*len(l.boxes.At(0).Count) + 4) }

// walksBeforeIndex is about how many walks through all boxes an index costs to build.
const walksBeforeIndex = 2

// Overlapping appends the numbers of the blocks that share a cell with a box, in order.
func (v *Variable) Overlapping(found []int, box selection.Box) []int {
	l := v.layout
	if l != nil && v.IsMostOfShape(box) {
		return v.Boxes.Overlapping(slices.Grow(found, v.Len()), box)
	}
	if l != nil && l.walks.Load() >= walksBeforeIndex {
		return l.index().Overlapping(found, box)
	}
	if l != nil {
		l.walks.Add(1)
	}
	return v.Boxes.Overlapping(found, box)
}

// IsShared reports whether v lasts for as long as anybody refers to it, unlike one that is in a spare.
func (v *Variable) IsShared() bool { return v.layout != nil }

// Gaps returns the cells of a box that no block has. It looks at every block.
func (v *Variable) Gaps(box selection.Box) []selection.Box {
	if v.layout == nil {
		return v.Boxes.Gaps(box)
	}
	if known := v.layout.gapless.Load(); known != nil && len(known.Count) == len(box.Count) && known.Contains(box) {
		return nil
	}
	gaps := v.Boxes.Gaps(box)
	if len(gaps) == 0 {
		v.layout.gapless.Store(new(box.Clone()))
	}
	return gaps
}

// IsMostOfShape reports whether a box takes so many blocks that an index would only be in the way.
func (v *Variable) IsMostOfShape(box selection.Box) bool {
	share := 1.0
	for axis, count := range box.Count {
		share *= float64(count) / float64(v.Shape[axis])
	}
	return share > 0.25
}

// WholeAxes returns the number of last axes on which every block starts at 0 and has one count.
func (v *Variable) WholeAxes() int {
	if v.layout == nil {
		return wholeAxes(&v.Boxes)
	}
	return v.layout.wholeAxes()
}

func wholeAxes(boxes *selection.Boxes) int {
	if boxes.Len() == 0 {
		return selection.MaxDims
	}
	first := boxes.At(0).Count
	lastCut := -1
	for i := range boxes.Len() {
		box := boxes.At(i)
		for axis := lastCut + 1; axis < len(first); axis++ {
			if box.Start[axis] != 0 || box.Count[axis] != first[axis] {
				lastCut = axis
			}
		}
	}
	return len(first) - 1 - lastCut
}
