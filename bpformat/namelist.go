package bpformat

import (
	"bytes"
	"slices"
	"sync"
)

// nameList is the names of all the steps whose writers have the same layouts, and wrote the same fields.
type nameList struct {
	writers []writerPattern
	sorted  []string
}

type writerPattern struct {
	layout  *recordLayout
	present []byte
}

// recentNames has the lists that were needed last, the latest first.
type recentNames struct {
	mutex sync.Mutex
	lists []*nameList
}

// maxNameLists is how many sets of variables a dataset can take turns among without one being sorted again.
const maxNameLists = 8

// Names returns the variables written in this step, sorted. The result must not be
// changed: steps in which each writer wrote the same variables share one slice.
func (r *Records) Names() []string {
	list := r.names.Load()
	if list == nil {
		list = r.formats.names.listOf(r.writers)
		r.names.Store(list)
	}
	return list.sorted
}

func (n *recentNames) listOf(writers []writerRecord) *nameList {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for i, list := range n.lists {
		if list.matches(writers) {
			moveToFront(n.lists, i)
			return list
		}
	}
	list := newNameList(writers)
	n.lists = slices.Insert(n.lists[:min(len(n.lists), maxNameLists-1)], 0, list)
	return list
}

func moveToFront[T any](list []T, i int) {
	moved := list[i]
	copy(list[1:], list[:i])
	list[0] = moved
}

func (l *nameList) matches(writers []writerRecord) bool {
	if len(writers) != len(l.writers) {
		return false
	}
	for i, pattern := range l.writers {
		if pattern.layout != writers[i].layout || !bytes.Equal(pattern.present, writers[i].present) {
			return false
		}
	}
	return true
}

func newNameList(writers []writerRecord) *nameList {
	list := &nameList{writers: make([]writerPattern, len(writers))}
	seen := seenFields{}
	for i := range writers {
		list.writers[i] = writerPattern{writers[i].layout, bytes.Clone(writers[i].present)}
		seen.visitNew(&writers[i], func(field *variableField) bool {
			list.sorted = append(list.sorted, field.name)
			return true
		})
	}
	slices.Sort(list.sorted)
	list.sorted = slices.Clip(slices.Compact(list.sorted))
	return list
}
