package core

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Varies stands in a Summary for a number that is not always the same.
const Varies = -1

// Summary is documented in package engine.
type Summary struct {
	variable.Info
	Steps    []int
	Extents  []int
	Blocks   int
	Min, Max variable.Value
}

const (
	// maxSummaryErrors keeps a ruined dataset's error short.
	maxSummaryErrors = 1000
	// stepsPerSurvey is enough work to be worth a goroutine.
	stepsPerSurvey = 16
)

// Summaries describes the variables of the selected steps, by name. It leaves out what it cannot read, and returns the first errors.
func (r *Reader) Summaries(ctx context.Context, selectors []Selector) ([]Summary, []error) {
	steps, err := r.stepsToList("Summaries", selectors)
	if err != nil {
		return nil, []error{err}
	}
	threads := r.pace.Threads
	if r.pace.Remote {
		threads = 1 // metadata that is read in order comes in a few large requests
	}
	surveys := make([]survey, max(1, min(threads, steps.Len()/stepsPerSurvey)))
	walk := func(i int) {
		first, end := steps.Len()*i/len(surveys), steps.Len()*(i+1)/len(surveys)
		surveys[i].walk(ctx, r, steps.Slice(first, end-first))
	}
	var group sync.WaitGroup
	for i := 1; i < len(surveys); i++ {
		group.Go(func() { walk(i) })
	}
	walk(0) // Waking another thread takes longer than a step does.
	group.Wait()
	for i := range surveys {
		if surveys[i].fatal != nil {
			return nil, []error{surveys[i].fatal}
		}
	}
	all := &surveys[0]
	for _, later := range surveys[1:] {
		for _, t := range later.tallies {
			all.tallyOf(&t.Info, len(t.Extents)).merge(t)
		}
		all.note(later.failures...)
	}
	summaries := make([]Summary, len(all.tallies))
	for i, t := range all.tallies {
		summaries[i] = t.summary(r.order)
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) })
	return summaries, all.failures
}

// survey sums up a run of steps.
type survey struct {
	tallies  []*tally
	index    map[tallyKey]int
	next     int // where the next variable is, if this step is like the last
	failures []error
	// fatal has ended the walk early, so the tallies would show a shorter dataset.
	fatal error
}

type tallyKey struct {
	name       string
	typ        variable.Type
	kind       variable.Kind
	axes, size int
}

func (s *survey) walk(ctx context.Context, r *Reader, steps catalog.Steps) {
	var spare catalog.Variable
	for i := range steps.Len() {
		step, err := r.catalog.At(ctx, steps.At(i))
		if r.endsListing(ctx, err) {
			s.fatal = err
			return
		}
		if err != nil {
			s.note(err)
			continue
		}
		s.next = 0
		for _, name := range step.Names() {
			v, err := step.Decode(ctx, name, &spare)
			if r.endsListing(ctx, err) {
				s.fatal = err
				return
			}
			if v == nil {
				s.note(errs.InVariable(step.Number, name, err))
				continue
			}
			extents := v.Shape
			if v.Kind == variable.LocalArray && v.Len() > 0 {
				extents = v.Boxes.At(0).Count
			}
			s.tallyOf(&v.Info, len(extents)).add(v, extents)
		}
	}
}

func (s *survey) note(failures ...error) {
	s.failures = append(s.failures, failures[:min(len(failures), maxSummaryErrors-len(s.failures))]...)
}

func (s *survey) tallyOf(info *variable.Info, axes int) *tally {
	key := tallyKey{info.Name, info.Type, info.Kind, axes, info.ElementSize()}
	if s.next >= len(s.tallies) || s.tallies[s.next].key != key {
		s.next = s.find(key, info)
	}
	s.next++
	return s.tallies[s.next-1]
}

func (s *survey) find(key tallyKey, info *variable.Info) int {
	if i, found := s.index[key]; found {
		return i
	}
	if s.index == nil {
		s.index = map[tallyKey]int{}
	}
	s.index[key] = len(s.tallies)
	s.tallies = append(s.tallies, &tally{key: key, Summary: Summary{Info: RowMajor.Info(*info)}})
	return len(s.tallies) - 1
}

// tally is a Summary in the making.
type tally struct {
	Summary
	key    tallyKey
	bounds model.Bounds
}

func (t *tally) add(v *catalog.Variable, extents []int) {
	t.compare(extents, v.Len())
	t.Steps = append(t.Steps, v.Step.Number)
	t.bounds.AddAll(&v.Variable)
	for i := 1; t.Kind == variable.LocalArray && i < v.Len(); i++ {
		t.compare(v.Boxes.At(i).Count, v.Len())
	}
}

// merge takes in the tally of later steps.
func (t *tally) merge(later *tally) {
	t.compare(later.Extents, later.Blocks)
	t.Steps = append(t.Steps, later.Steps...)
	t.bounds.Merge(&later.bounds)
}

// compare marks the extents, and the number of blocks, that differ from those seen so far.
func (t *tally) compare(extents []int, blocks int) {
	if t.Steps == nil {
		t.Extents = slices.Clone(extents)
		t.Blocks = blocks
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

func (t *tally) summary(o AxisOrder) Summary {
	s := t.Summary
	s.Info = o.Info(s.Info)
	s.Extents = o.Dims(s.Extents)
	s.Min, s.Max = t.bounds.Values()
	return s
}
