package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// attributeLog is a reader's attributes. A dataset stores them as changes, which
// are read once, and only as far as a question needs.
type attributeLog struct {
	mutex sync.Mutex
	attributeState
}

type attributeState struct {
	values map[string][]datedAttribute // the oldest first
	steps  int                         // the changes of the steps below this number are in
	// start is the first step of the member of a series that the log is about, and otherwise 0.
	start int
	// hasHistory is set if values has every change, and not just the latest.
	hasHistory bool
	// changes is in the order of steps. Without history it loses those that were overwritten.
	changes []change
	// lost has the steps whose changes could not be read, in order.
	lost []lostStep
}

type datedAttribute struct {
	variable.Attribute
	step int
}

type change struct {
	name string
	step int
}

type lostStep struct {
	step int
	err  error
}

// add takes in the changes of step n. If they are damaged, it notes that and goes on.
func (l *attributeLog) add(ctx context.Context, source backend.Source, n int) error {
	changes, err := source.Changes(ctx, n)
	switch {
	case errors.Is(err, errs.ErrDamaged):
		l.lost = append(l.lost, lostStep{n, errs.InStep(n, err)})
	case err != nil:
		return errs.InStep(n, err)
	default:
		for _, a := range changes {
			l.set(a, n)
		}
	}
	if !l.hasHistory && len(l.changes) > 2*len(l.values) {
		l.changes = slices.DeleteFunc(l.changes, func(c change) bool { return l.values[c.name][0].step != c.step })
	}
	l.steps = n + 1
	return nil
}

func (l *attributeLog) set(a variable.Attribute, n int) {
	values := l.values[a.Name]
	if len(values) > 0 {
		latest := &values[len(values)-1]
		if model.SameAttribute(latest.Attribute, a) && l.lostBetween(latest.step, n) == nil {
			return
		}
	}
	if !l.hasHistory {
		values = values[:0]
	}
	if l.values == nil {
		l.values = map[string][]datedAttribute{}
	}
	l.values[a.Name] = append(values, datedAttribute{a, n})
	l.changes = append(l.changes, change{a.Name, n})
}

// addStreamed is add for a step that will not come again, and so fails with its attributes.
func (l *attributeLog) addStreamed(ctx context.Context, source backend.Source, n int) error {
	return cmp.Or(l.add(ctx, source, n), l.lostBetween(n-1, n))
}

// lostBetween returns why the changes of a step after `after`, and up to `last`, are not known, or nil.
func (l *attributeLog) lostBetween(after, last int) error {
	i := sort.Search(len(l.lost), func(i int) bool { return l.lost[i].step > after })
	if i == len(l.lost) || l.lost[i].step > last {
		return nil
	}
	return l.lost[i].err
}

// readUpTo makes the log answer for step n. A reader that only moves forward keeps
// only the latest values, so its memory does not grow with the steps.
func (l *attributeLog) readUpTo(ctx context.Context, source backend.Source, start, n int) error {
	switch {
	case start != l.start:
		l.attributeState = attributeState{start: start, steps: start}
	case n+1 < l.steps && !l.hasHistory:
		l.attributeState = attributeState{start: start, steps: start, hasHistory: true}
	}
	for l.steps <= n {
		if err := l.add(ctx, source, l.steps); err != nil {
			return err
		}
	}
	return nil
}

// at returns an attribute as of step n. If there is none, its step is -1.
func (l *attributeLog) at(name string, n int) datedAttribute {
	values := l.values[name]
	later := sort.Search(len(values), func(i int) bool { return values[i].step > n })
	if later == 0 {
		return datedAttribute{step: -1}
	}
	return values[later-1]
}

// changedIn returns the sorted names of the attributes that changed in steps first to last.
func (l *attributeLog) changedIn(first, last int) []string {
	var names []string
	from := sort.Search(len(l.changes), func(i int) bool { return l.changes[i].step >= first })
	for _, c := range l.changes[from:] {
		if c.step > last {
			break
		}
		names = append(names, c.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Attribute returns an attribute as of step n. It must not be changed. If a damaged step may have
// changed it, the error is errs.ErrDamaged, and the attribute is as it was before, if it was there.
func (c *Catalog) Attribute(ctx context.Context, name string, n int) (variable.Attribute, error) {
	if c.late != nil && n >= 0 {
		a, needsCheck := c.late.Attribute(name)
		switch {
		case a.Name != "":
			return a, nil
		case !needsCheck:
			return a, notDefinedBy(n)
		}
	}
	l := &c.memory.attributes
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.readUpTo(ctx, c.source, c.MemberStart(n), n); err != nil {
		return variable.Attribute{}, err
	}
	a := l.at(name, n)
	err := l.lostBetween(a.step, n)
	if err == nil && a.step < 0 {
		err = notDefinedBy(n)
	}
	return a.Attribute, err
}

func notDefinedBy(n int) error {
	return errs.New(errs.ErrNotFound, "not defined by step %d", max(n, 0))
}

// Attributes returns, as of step n, copies of the attributes that have changed from step
// first on. With errs.ErrDamaged, they are as the intact steps have them.
func (c *Catalog) Attributes(ctx context.Context, first, n int) ([]variable.Attribute, error) {
	l := &c.memory.attributes
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.readUpTo(ctx, c.source, c.MemberStart(n), n)
	var attributes []variable.Attribute
	for _, name := range l.changedIn(first, n) {
		a := l.at(name, n).Attribute
		a.Data = slices.Clone(a.Data)
		a.Strings = slices.Clone(a.Strings)
		attributes = append(attributes, a)
	}
	return attributes, cmp.Or(err, l.lostBetween(first-1, n))
}
