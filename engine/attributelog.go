package engine

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// attributeLog is a reader's attributes. A dataset stores them as changes, which
// are read once, and only as far as a question needs.
type attributeLog struct {
	mutex  sync.Mutex
	values map[string][]dated // oldest first
	folded int                // the steps below this number are in
	// history is set if values has every change, and not just the latest.
	history bool
	// journal has the changes in the order of their steps. Without history it loses overwritten ones.
	journal []change
	// lost has the steps whose changes could not be read, in order.
	lost []lostStep
}

type lostStep struct {
	step int
	err  error
}

// lostBetween returns why the changes of a step after `after`, and up to `last`, are not known, or nil.
func (l *attributeLog) lostBetween(after, last int) error {
	i := sort.Search(len(l.lost), func(i int) bool { return l.lost[i].step > after })
	if i == len(l.lost) || l.lost[i].step > last {
		return nil
	}
	return l.lost[i].err
}

type change struct {
	name string
	step int
}

type dated struct {
	variable.Attribute
	step int
}

func (l *attributeLog) reset() { l.values, l.journal, l.lost, l.folded = nil, nil, nil, 0 }

// fold takes in the changes of step n.
func (l *attributeLog) fold(source backend.Source, n int) error {
	changes, err := source.Changes(n)
	if errors.Is(err, ErrDamaged) {
		l.lost = append(l.lost, lostStep{n, inStep(n, err)})
		l.folded = n + 1
		return nil
	}
	if err != nil {
		return inStep(n, err)
	}
	if l.values == nil {
		l.values = map[string][]dated{}
	}
	for _, a := range changes {
		values := l.values[a.Name]
		if len(values) > 0 && sameAttribute(values[len(values)-1].Attribute, a) && l.lostBetween(values[len(values)-1].step, n) == nil {
			continue
		}
		if !l.history {
			values = values[:0]
		}
		l.values[a.Name] = append(values, dated{a, n})
		l.journal = append(l.journal, change{a.Name, n})
	}
	if !l.history && len(l.journal) > 2*len(l.values) {
		l.journal = slices.DeleteFunc(l.journal, func(c change) bool { return l.values[c.name][0].step != c.step })
	}
	l.folded = n + 1
	return nil
}

// reach makes the log answer for step n. A reader that only moves forward keeps
// only the latest values, so its memory does not grow with the steps.
func (l *attributeLog) reach(source backend.Source, n int) error {
	if n+1 < l.folded && !l.history {
		l.reset()
		l.history = true
	}
	for l.folded <= n {
		if err := l.fold(source, l.folded); err != nil {
			return err
		}
	}
	return nil
}

func (l *attributeLog) at(name string, n int) (dated, bool) {
	values := l.values[name]
	later := sort.Search(len(values), func(i int) bool { return values[i].step > n })
	if later == 0 {
		return dated{step: -1}, false
	}
	return values[later-1], true
}

// attributeAt returns an attribute as of step n. If a damaged step may have changed
// it, the error is ErrDamaged, and the attribute is as it was before, if it was there.
func (r *reader) attributeAt(name string, n int) (variable.Attribute, error) {
	l := &r.attributes
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.reach(r.source, n); err != nil {
		return variable.Attribute{}, err
	}
	a, ok := l.at(name, n)
	if err := l.lostBetween(a.step, n); err != nil {
		return a.Attribute, err
	}
	if !ok {
		return a.Attribute, errs.New(ErrNotFound, "not defined by step %d", max(n, 0))
	}
	return a.Attribute, nil
}

// changed returns the sorted names of the attributes that changed in steps first to last.
func (l *attributeLog) changed(first, last int) []string {
	var names []string
	for i := sort.Search(len(l.journal), func(i int) bool { return l.journal[i].step >= first }); i < len(l.journal) && l.journal[i].step <= last; i++ {
		names = append(names, l.journal[i].name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// attributesAt returns as of step n the attributes that have changed from step first on.
func (r *reader) attributesAt(first, n int) ([]variable.Attribute, error) {
	l := &r.attributes
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.reach(r.source, n)
	var attributes []variable.Attribute
	for _, name := range l.changed(first, n) {
		if a, ok := l.at(name, n); ok {
			a.Data, a.Strings = slices.Clone(a.Data), slices.Clone(a.Strings)
			attributes = append(attributes, a.Attribute)
		}
	}
	return attributes, cmp.Or(err, l.lostBetween(first-1, n))
}
