package main

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// handle is what C has of a Go value: a serial number above the index of a slot.
type handle uint64

const (
	indexBits = 26
	pageBits  = 12
	indexMask = 1<<indexBits - 1
	pageMask  = 1<<pageBits - 1
)

// serials numbers the handles of all tables, so that one of another kind matches no slot. It starts
// at random, so that neither does one that a forked child has from its parent's copy of the library.
var serials atomic.Uint64

func init() { serials.Store(rand.Uint64()) }

func newHandle(index int) handle {
	for {
		if serial := serials.Add(1) << indexBits; serial != 0 {
			return handle(serial) | handle(index)
		}
	}
}

// table gives handles to values of one type. Finding one takes no lock.
type table[T any] struct {
	pages [1 << (indexBits - pageBits)]atomic.Pointer[page[T]]

	changing sync.Mutex
	used     int   // slots that ever were
	free     []int // among those
}

type page[T any] [1 << pageBits]atomic.Pointer[entry[T]]

type entry[T any] struct {
	handle handle
	value  *T
}

var errTableFull = errors.New("the process has 67 million datasets or variables open, which is the limit")

func (t *table[T]) add(value *T) (handle, error) {
	t.changing.Lock()
	defer t.changing.Unlock()
	if len(t.free) == 0 {
		if err := t.grow(); err != nil {
			return 0, err
		}
	}
	last := len(t.free) - 1
	h := newHandle(t.free[last])
	t.free = t.free[:last]
	t.slot(h).Store(&entry[T]{handle: h, value: value})
	return h, nil
}

// grow adds one free slot.
func (t *table[T]) grow() error {
	if t.used > indexMask {
		return errTableFull
	}
	if t.used&pageMask == 0 {
		t.pages[t.used>>pageBits].Store(new(page[T]))
	}
	t.free = append(t.free, t.used)
	t.used++
	return nil
}

// slot returns nil if no handle ever had that index.
func (t *table[T]) slot(h handle) *atomic.Pointer[entry[T]] {
	p := t.pages[h&indexMask>>pageBits].Load()
	if p == nil {
		return nil
	}
	return &p[h&pageMask]
}

// find returns nil for anything but a handle that add has returned, and that has not been removed.
func (t *table[T]) find(h handle) *T {
	slot := t.slot(h)
	if slot == nil {
		return nil
	}
	e := slot.Load()
	if e == nil || e.handle != h {
		return nil
	}
	return e.value
}

func (t *table[T]) remove(h handle) {
	t.changing.Lock()
	defer t.changing.Unlock()
	if t.find(h) != nil {
		t.slot(h).Store(nil)
		t.free = append(t.free, int(h&indexMask))
	}
}
