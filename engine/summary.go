package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/variable"
)

// Varies stands in a [Summary] for a number that is not always the same.
const Varies = -1

// Summary describes a variable over many steps.
type Summary struct {
	// Info describes it in the first of its Steps.
	variable.Info
	// Steps has the numbers of the dataset's steps that have the variable.
	Steps []int
	// Extents is the shape or, for a local array, the extents of a block. Each may be Varies.
	Extents []int
	// Blocks is the number of blocks in a step, or Varies.
	Blocks int
	// Min and Max are valid if the type is ordered and every block with cells has
	// statistics. Of a global value, only each step's first counts.
	Min, Max variable.Value
}

const (
	// maxSummaryErrors keeps a ruined dataset's error short.
	maxSummaryErrors = 1000
	// stepsPerSurveyor is enough work to be worth a goroutine.
	stepsPerSurveyor = 16
)

// Summaries describes a reader's variables, by name, over the steps that
// [Engine.Variables] covers. It decodes each step once, so it is much faster
// than asking each variable. A name whose type, kind or number of axes changes
// has a Summary for each.
//
// It leaves out what it cannot read, and then also returns the first 1000 errors,
// joined by [errors.Join].
func (e *Engine) Summaries(selectors ...Selector) ([]Summary, error) {
	if err := e.reading("Summaries"); err != nil {
		return nil, err
	}
	r := e.reader
	first, count, err := r.stepsToList(selectors)
	if err != nil {
		return nil, e.fail(err)
	}
	parts := make([]surveyor, max(1, min(r.pace.Threads, count/stepsPerSurveyor)))
	var group sync.WaitGroup
	for i := range parts {
		group.Go(func() { parts[i].survey(r, first+count*i/len(parts), first+count*(i+1)/len(parts)) })
	}
	group.Wait()

	all := &parts[0]
	for _, later := range parts[1:] {
		for _, t := range later.tallies {
			all.tallyOf(&t.Info, len(t.Extents)).merge(t)
		}
		all.failures = append(all.failures, later.failures...)
	}
	summaries := make([]Summary, len(all.tallies))
	for i, t := range all.tallies {
		summaries[i] = t.summary(r.order)
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) })
	failures := all.failures[:min(len(all.failures), maxSummaryErrors)]
	for i, failure := range failures {
		failures[i] = e.fail(failure)
	}
	return summaries, errors.Join(failures...)
}

// surveyor sums up a run of steps.
type surveyor struct {
	tallies  []*tally
	index    map[tallyKey]int
	next     int // where the next variable is, if this step is like the last
	failures []error
}

type tallyKey struct {
	name       string
	typ        variable.Type
	kind       variable.Kind
	axes, size int
}

func (s *surveyor) survey(r *reader, from, to int) {
	var stored backend.Variable
	for n := from; n < to; n++ {
		step, err := r.at(n)
		if err != nil {
			s.note(err)
			continue
		}
		s.next = 0
		for _, name := range step.Names() {
			if _, err := step.Variable(name, &stored); err != nil {
				s.note(inVariable(n, name, err))
				continue
			}
			extents := stored.Shape
			if stored.Kind == variable.LocalArray && len(stored.Blocks) > 0 {
				extents = stored.Blocks[0].Box.Count
			}
			s.tallyOf(&stored.Info, len(extents)).add(n, &stored, extents)
		}
	}
}

func (s *surveyor) note(err error) {
	if len(s.failures) < maxSummaryErrors {
		s.failures = append(s.failures, err)
	}
}

func (s *surveyor) tallyOf(info *variable.Info, axes int) *tally {
	key := tallyKey{info.Name, info.Type, info.Kind, axes, info.ElementSize()}
	i := s.next
	if i >= len(s.tallies) || s.tallies[i].key != key {
		var found bool
		if i, found = s.index[key]; !found {
			if s.index == nil {
				s.index = map[tallyKey]int{}
			}
			i, s.index[key] = len(s.tallies), len(s.tallies)
			s.tallies = append(s.tallies, &tally{key: key, Summary: Summary{Info: order(false).info(*info)}})
		}
	}
	s.next = i + 1
	return s.tallies[i]
}

// tally is a Summary in the making. Its bounds are bytes, which can be reused.
type tally struct {
	Summary
	key       tallyKey
	low, high []byte
	lacking   bool // some block has no statistics
}

func (t *tally) add(step int, stored *backend.Variable, extents []int) {
	t.compareLayout(extents, len(stored.Blocks))
	t.Steps = append(t.Steps, step)
	blocks, size := stored.Blocks, t.key.size
	if t.Kind == variable.GlobalValue {
		blocks = blocks[:min(1, len(blocks))]
	}
	for i := range blocks {
		block := &blocks[i]
		if t.Kind == variable.LocalArray {
			t.compareLayout(block.Box.Count, len(blocks))
		}
		switch {
		case !t.Type.IsOrdered() || slices.Contains(block.Box.Count, 0):
		case t.Kind.IsValue():
			t.widen(block.Value, block.Value)
		case len(block.Stats) == 2*size:
			t.widen(block.Stats[:size], block.Stats[size:])
		default:
			t.lacking = true
		}
	}
}

// merge takes in the tally of later steps.
func (t *tally) merge(later *tally) {
	t.compareLayout(later.Extents, later.Blocks)
	t.Steps = append(t.Steps, later.Steps...)
	t.lacking = t.lacking || later.lacking
	if later.low != nil {
		t.widen(later.low, later.high)
	}
}

func (t *tally) compareLayout(extents []int, blocks int) {
	if t.Steps == nil {
		t.Extents, t.Blocks = slices.Clone(extents), blocks
	}
	if blocks != t.Blocks {
		t.Blocks = Varies
	}
	for axis, n := range t.Extents {
		if axis >= len(extents) || extents[axis] != n {
			t.Extents[axis] = Varies
		}
	}
}

// widen leaves NaN out, unless there is nothing else.
func (t *tally) widen(low, high []byte) {
	if t.low == nil || outdoes(t.Type, low, t.low, -1) {
		t.low = append(t.low[:0], low...)
	}
	if t.high == nil || outdoes(t.Type, high, t.high, +1) {
		t.high = append(t.high[:0], high...)
	}
}

// outdoes reports whether a lies beyond the bound in the given direction.
func outdoes(t variable.Type, a, bound []byte, direction int) bool {
	// Making Values took a quarter of a listing's time, so common types go without.
	switch le := binary.LittleEndian; t {
	case variable.Float64:
		return beyond(math.Float64frombits(le.Uint64(a)), math.Float64frombits(le.Uint64(bound)), direction)
	case variable.Float32:
		return beyond(float64(math.Float32frombits(le.Uint32(a))), float64(math.Float32frombits(le.Uint32(bound))), direction)
	}
	v, w := variable.NewValue(t, a), variable.NewValue(t, bound)
	return w.IsNaN() || !v.IsNaN() && v.Compare(w) == direction
}

func beyond(x, bound float64, direction int) bool {
	return math.IsNaN(bound) || !math.IsNaN(x) && cmp.Compare(x, bound) == direction
}

func (t *tally) summary(o order) Summary {
	s := t.Summary
	s.Info, s.Extents = o.info(s.Info), o.dims(s.Extents)
	if t.low != nil && !t.lacking {
		s.Min, s.Max = variable.NewValue(t.Type, t.low), variable.NewValue(t.Type, t.high)
	}
	return s
}
