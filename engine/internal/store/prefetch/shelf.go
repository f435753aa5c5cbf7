package prefetch

import "container/list"

// shelf keeps segments that have no users, and drops the least recently used. Each kind has
// its own, so that a flood of data pushes out neither metadata nor what is about to be read.
type shelf struct {
	segments list.List // the last used first
	bytes    int
}

const (
	unusedShelf = iota
	smallShelf
	largeShelf
)

var shelfLimits = [...]int{unusedShelf: 2 * aheadLimit, smallShelf: 64 << 20, largeShelf: aheadLimit}

// shelve is for a caller that holds the mutex, as leaveShelf is.
func (c *Cache) shelve(s *segment) {
	kind := largeShelf
	switch {
	case !s.wasUsed:
		kind = unusedShelf
	case s.size() <= regionSize:
		kind = smallShelf
	}
	h := &c.shelves[kind]
	s.shelf = h
	s.place = h.segments.PushFront(s)
	h.bytes += s.weight()
	for h.bytes > shelfLimits[kind] {
		c.drop(h.segments.Back().Value.(*segment))
	}
}

func (s *segment) leaveShelf() {
	if s.shelf != nil {
		s.shelf.segments.Remove(s.place)
		s.shelf.bytes -= s.weight()
		s.shelf = nil
	}
}
