package engine

import (
	"slices"
	"sort"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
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
}

type change struct {
	name string
	step int
}

type dated struct {
	variable.Attribute
	step int
}

func (l *attributeLog) reset() { l.values, l.journal, l.folded = nil, nil, 0 }

// fold takes in the changes of step n.
func (l *attributeLog) fold(source backend.Source, n int) error {
	changes, err := source.Changes(n)
	if err != nil {
		return inStep(n, err)
	}
	if l.values == nil {
		l.values = map[string][]dated{}
	}
	for _, a := range changes {
		values := l.values[a.Name]
		if len(values) > 0 && sameAttribute(values[len(values)-1].Attribute, a) {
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

func (l *attributeLog) at(name string, n int) (variable.Attribute, bool) {
	values := l.values[name]
	later := sort.Search(len(values), func(i int) bool { return values[i].step > n })
	if later == 0 {
		return variable.Attribute{}, false
	}
	return values[later-1].Attribute, true
}

func (r *reader) attributeAt(name string, n int) (variable.Attribute, error) {
	l := &r.attributes
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.reach(r.source, n); err != nil {
		return variable.Attribute{}, err
	}
	a, ok := l.at(name, n)
	if !ok {
		return a, errs.New(ErrNotFound, "not defined by step %d", max(n, 0))
	}
	return a, nil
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
			attributes = append(attributes, a)
		}
	}
	return attributes, err
}
