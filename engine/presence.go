package engine

import (
	"errors"
	"math"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
)

// presence remembers which steps have the variables that were asked about. It
// looks at no more steps than an answer needs.
type presence struct {
	mutex  sync.Mutex
	names  map[string]*stepList
	census census
}

// fewNames is how many are searched for one by one.
const fewNames = 4

type stepList struct {
	steps   []int
	scanned int
}

func (p *presence) reset() { p.names, p.census = nil, census{} }

// stepsOf returns the steps that have a variable: at least the first want of
// them, if there are that many. The result must not be changed.
//
// It stops at a damaged step, since later ones cannot be counted past it.
func (r *reader) stepsOf(name string, want int) ([]int, error) {
	if r.archive == nil {
		return nil, errs.Invalid("a stream keeps no steps to count")
	}
	p := &r.presence
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.names == nil {
		p.names = map[string]*stepList{}
	}
	list := p.names[name]
	if list == nil {
		list = new(stepList)
		p.names[name] = list
	}
	for total := r.archive.Len(); len(list.steps) < want && list.scanned < total; {
		n, err := p.next(r.archive, name, list.scanned)
		if list.scanned = n; err != nil {
			return list.steps, inStep(n, err)
		}
		if n < total {
			list.steps, list.scanned = append(list.steps, n), n+1
		}
	}
	return list.steps, nil
}

// next returns the first step from number n on that has a name or cannot be read, or else the number of steps.
func (p *presence) next(archive backend.Archive, name string, n int) (int, error) {
	if len(p.names) > fewNames {
		return p.census.next(archive, name, n)
	}
	for total := archive.Len(); n < total; n++ {
		if has, err := archive.Has(n, name); has || err != nil {
			return n, err
		}
	}
	return n, nil
}

// anyStepOf returns some intact step that has a variable. It tries the last
// step second, where a restart looks for what is written only now and then.
func (r *reader) anyStepOf(name string) (int, error) {
	var damage error
	total := r.archive.Len()
	for i := range total {
		n := i - 1
		if i < 2 {
			n = i * (total - 1)
		}
		if i == 2 && damage == nil {
			if steps, err := r.stepsOf(name, 1); len(steps) > 0 {
				return steps[0], nil
			} else if err == nil {
				break
			}
		}
		step, err := r.at(n)
		switch {
		case err == nil && step.Has(name):
			return n, nil
		case err != nil && !errors.Is(err, ErrDamaged):
			return 0, err
		case damage == nil:
			damage = err
		}
	}
	if damage != nil {
		return 0, ofVariable(name, errs.New(ErrDamaged, "it is in no intact step: %w", damage))
	}
	return 0, ofVariable(name, errs.New(ErrNotFound, "not written in any step"))
}

// stepRun is the steps that a call covers.
type stepRun struct {
	first, count int
	list         []int // if they are not consecutive
}

func (s stepRun) at(i int) int {
	if s.list != nil {
		return s.list[i]
	}
	return s.first + i
}

// chosenSteps returns the steps of a variable that c selects.
func (r *reader) chosenSteps(name string, c *choice) (stepRun, error) {
	first, count := c.first, c.count
	switch {
	case c.steps != 0 && count < 1:
		return stepRun{}, ofVariable(name, errs.New(ErrOutOfRange, "a selection has at least one step, not %d", count))
	case c.steps == datasetSteps:
		return stepRun{first: first, count: count}, ofVariable(name, r.checkSteps(first, count))
	case c.steps == 0 && !r.random:
		return stepRun{first: r.number, count: 1}, ofVariable(name, r.needStep())
	case c.steps == 0:
		count = 1
	}
	end := first + count
	if first < 0 || end < 0 {
		end = math.MaxInt
	}
	steps, err := r.stepsOf(name, end)
	if err == nil && len(steps) < end {
		err = errs.New(ErrOutOfRange, "it is in %d steps, so there are not %d from its step %d on", len(steps), count, first)
	}
	if err != nil {
		return stepRun{}, ofVariable(name, err)
	}
	return stepRun{count: count, list: steps[first:end]}, nil
}
