package hub

import (
	"slices"
	"sync"
)

// CUDA leaves it undefined to free memory that another process has imported, and a
// reader keeps its imports from step to step, until Part.Retired changes. So it
// takes a lease for one value of Retired, on the slabs that there were at that time.

// leases are the open leases of a Store.
type leases struct {
	mutex sync.Mutex
	open  []int // the Retired of each
	// waiting has the slabs that were given up under a lease.
	waiting []oldSlab
}

type oldSlab struct {
	exported
	died int // the first value of Retired without it
}

// Lease keeps the slabs of steps with the given Retired from being freed, until end is called.
func (s *Store) Lease(retired int) (end func()) {
	l := &s.leases
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open = append(l.open, retired)
	return func() { l.end(retired) }
}

func (l *leases) end(retired int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i := slices.Index(l.open, retired)
	l.open = slices.Delete(l.open, i, i+1)
	l.waiting = slices.DeleteFunc(l.waiting, func(slab oldSlab) bool {
		if l.isLeased(slab) {
			return false
		}
		_ = slab.Region().Free() // the writer's next use of the device meets any lasting fault
		return true
	})
}

func (l *leases) isLeased(slab oldSlab) bool {
	return slices.ContainsFunc(l.open, func(retired int) bool { return slab.born <= retired && retired < slab.died })
}

// giveUp frees a slab, now or when the last lease on it ends.
func (l *leases) giveUp(m exported, died int) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if slab := (oldSlab{exported: m, died: died}); l.isLeased(slab) {
		l.waiting = append(l.waiting, slab)
		return nil
	}
	return m.Region().Free()
}
