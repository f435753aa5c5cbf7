package catalog

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
)

// Steps is a rising list of step numbers, as stretches of consecutive ones. The zero Steps is empty.
type Steps struct {
	// first and count are the list, if it is one stretch.
	first, count int
	// Otherwise the list is count numbers of the stretches, from index first on.
	stretches []stretch
}

// stretch starts at a step, which has an index in its list. It ends where the next one's index begins.
type stretch struct{ step, index int }

// Consecutive returns the count steps from first on.
func Consecutive(first, count int) Steps { return Steps{first: first, count: count} }

// Len returns the number of steps.
func (s Steps) Len() int { return s.count }

// At returns number i of the list.
func (s Steps) At(i int) int {
	i += s.first
	if s.stretches == nil {
		return i
	}
	later := sort.Search(len(s.stretches), func(k int) bool { return s.stretches[k].index > i })
	in := s.stretches[later-1]
	return in.step + i - in.index
}

// Slice returns count numbers of the list, from index first on.
func (s Steps) Slice(first, count int) Steps { return Steps{s.first + first, count, s.stretches} }

// Numbers returns the list in a new slice.
func (s Steps) Numbers() (numbers []int) {
	numbers = slices.Grow(numbers, s.count)
	for i := range s.count {
		numbers = append(numbers, s.At(i))
	}
	return numbers
}

// census knows which of the first steps have each name. It looks at no more steps than an
// answer needs, and a step that has the same names as the one before costs it nearly nothing.
type census struct {
	mutex   sync.Mutex
	byName  map[string]*presence
	counted int      // the steps below this number are in
	names   []string // of the last of those
	// firstDamaged is the first step that could not be read, and damage is why.
	firstDamaged int
	damage       error
}

// presence is the steps that have one name.
type presence struct {
	stretches []stretch
	// end is the step behind the last stretch, or goingOn if that reaches as far as the census.
	end int
}

const goingOn = -1

// below returns the steps of a name that come before a step which has been counted, or is the next to be.
func (c *census) below(name string, step int) Steps {
	p := c.byName[name]
	if p == nil {
		return Steps{}
	}
	last := sort.Search(len(p.stretches), func(i int) bool { return p.stretches[i].step >= step }) - 1
	if last < 0 {
		return Steps{}
	}
	count := p.stretches[last].index + step - p.stretches[last].step
	switch {
	case last+1 < len(p.stretches):
		count = min(count, p.stretches[last+1].index)
	case p.end != goingOn:
		count -= max(step-p.end, 0)
	}
	if last == 0 {
		return Consecutive(p.stretches[0].step, count)
	}
	return Steps{count: count, stretches: p.stretches[:last+1]}
}

// countUntil takes in more steps until a name is in so many, or there are no more.
func (c *census) countUntil(ctx context.Context, archive backend.Archive, name string, want int) error {
	have := c.below(name, c.counted).Len()
	for total := archive.Len(); have < want && c.counted < total; {
		names, err := archive.Names(ctx, c.counted)
		switch {
		case err == nil:
		case !errors.Is(err, errs.ErrDamaged):
			return errs.InStep(c.counted, err)
		case c.damage == nil:
			c.firstDamaged = c.counted
			c.damage = errs.InStep(c.counted, err)
		}
		c.add(names)
		if p := c.byName[name]; p != nil && p.end == goingOn {
			have++
		}
	}
	return ctx.Err()
}

func (c *census) add(names []string) {
	isSameList := len(names) == len(c.names) && (len(names) == 0 || &names[0] == &c.names[0])
	if !isSameList && !slices.Equal(names, c.names) {
		c.change(names)
	}
	c.names = names
	c.counted++
}

// change ends the stretches of the names that the next step lacks, and starts those of its new ones.
func (c *census) change(names []string) {
	if c.byName == nil {
		c.byName = map[string]*presence{}
	}
	for _, name := range c.names {
		if _, stays := slices.BinarySearch(names, name); !stays {
			c.byName[name].end = c.counted
		}
	}
	for _, name := range names {
		p := c.byName[name]
		switch {
		case p == nil:
			c.byName[name] = &presence{stretches: []stretch{{c.counted, 0}}, end: goingOn}
		case p.end != goingOn:
			last := p.stretches[len(p.stretches)-1]
			p.stretches = append(p.stretches, stretch{c.counted, last.index + p.end - last.step})
			p.end = goingOn
		}
	}
}

// All asks StepsOf for every step.
const All = math.MaxInt

// StepsOf returns the steps that have a variable: at least the first want of them, if there are that many.
// Steps cannot be counted past a damaged one, so with errs.ErrDamaged it returns those before it.
func (c *Catalog) StepsOf(ctx context.Context, name string, want int) (Steps, error) {
	if c.archive == nil {
		return Steps{}, errs.Invalid("a stream keeps no steps to count")
	}
	census := &c.memory.census
	census.mutex.Lock()
	defer census.mutex.Unlock()
	if err := census.countUntil(ctx, c.archive, name, want); err != nil {
		return Steps{}, err
	}
	if census.damage == nil {
		return census.below(name, census.counted), nil
	}
	steps := census.below(name, census.firstDamaged)
	if steps.Len() < want {
		return steps, census.damage
	}
	return steps, nil
}

// AnyStepOf returns some intact step that has a variable. It tries the last step
// second, where a restart looks for what is written only now and then.
func (c *Catalog) AnyStepOf(ctx context.Context, name string) (int, error) {
	census := &c.memory.census
	census.mutex.Lock()
	defer census.mutex.Unlock()
	if steps := census.below(name, census.counted); steps.Len() > 0 {
		return steps.At(0), nil
	}
	if total := c.Len(); total > 0 && census.counted < total {
		for _, n := range [...]int{0, total - 1} {
			if step, err := c.At(ctx, n); err == nil && step.Has(name) { // the census reports a failure
				return n, nil
			}
		}
	}
	if err := census.countUntil(ctx, c.archive, name, 1); err != nil {
		return 0, err
	}
	steps := census.below(name, census.counted)
	switch {
	case steps.Len() > 0:
		return steps.At(0), nil
	case census.damage != nil:
		return 0, errs.New(errs.ErrDamaged, "it is in no intact step: %w", census.damage)
	}
	return 0, errs.New(errs.ErrNotFound, "not written in any step")
}

// Has reports whether a variable was written in the step.
func (s *Step) Has(name string) bool {
	_, found := slices.BinarySearch(s.Names(), name)
	return found
}
