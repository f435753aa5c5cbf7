package lattice

import (
	"sync"

	"github.com/paso/paso/internal/lattice/qcdfile"
)

// loadFunc fills dst with time slice t.
type loadFunc func(dst []byte, t int) error

// A window has the stored time slices that hold the links of one lexicographic slice. In an openQCD
// file those are in that slice and the next, and in a DDalphaAMG file in that slice alone.
type window struct {
	format qcdfile.Format
	field  *qcdfile.Field

	mutex sync.RWMutex
	// Slice t goes to slot t % len(slots). That also holds round the end, since the extents are even.
	slots []slot
}

type slot struct {
	bytes    []byte
	t        int
	isLoaded bool
}

// newWindow returns nil for a format whose links are in order.
func newWindow(format qcdfile.Format, field *qcdfile.Field) *window {
	switch format {
	case qcdfile.OpenQCD:
		return &window{format: format, field: field, slots: make([]slot, 2)}
	case qcdfile.DDalphaAMG:
		return &window{format: format, field: field, slots: make([]slot, 1)}
	}
	return nil
}

// read is moveTo and gather for goroutines that share the window.
func (w *window) read(dst []byte, offset int, load loadFunc) error {
	t := offset / sliceSize(w.field)
	w.mutex.RLock()
	isThere := w.isAt(t)
	if isThere {
		w.gather(dst, offset)
	}
	w.mutex.RUnlock()
	if isThere {
		return nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err := w.moveTo(t, load); err != nil {
		return err
	}
	w.gather(dst, offset)
	return nil
}

// slotOf returns the place of a stored slice, and whether it is there.
func (w *window) slotOf(t int) (*slot, bool) {
	s := &w.slots[t%len(w.slots)]
	return s, s.isLoaded && s.t == t%w.field.Dims[3]
}

func (w *window) isAt(t int) bool {
	for i := range w.slots {
		if _, isThere := w.slotOf(t + i); !isThere {
			return false
		}
	}
	return true
}

// moveTo loads what lexicographic slice t needs, and the window lacks.
func (w *window) moveTo(t int, load loadFunc) error {
	for i := range w.slots {
		s, isThere := w.slotOf(t + i)
		if isThere {
			continue
		}
		if s.bytes == nil {
			s.bytes = make([]byte, sliceSize(w.field))
		}
		s.t = (t + i) % w.field.Dims[3]
		err := load(s.bytes, s.t)
		s.isLoaded = err == nil
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *window) forget() {
	for i := range w.slots {
		w.slots[i].isLoaded = false
	}
}

// gather fills dst from an offset in the lexicographic field on. It stays within the slice that the window is at.
func (w *window) gather(dst []byte, offset int) {
	dims := w.field.Dims
	var at [4]int
	site := offset / linkSize / 4
	for axis := range at {
		at[axis] = site % dims[axis]
		site /= dims[axis]
	}
	mu, within := offset/linkSize%4, offset%linkSize
	for len(dst) > 0 {
		t, link := qcdfile.StoredLink(w.format, dims, &at, mu)
		stored := w.slots[t&(len(w.slots)-1)].bytes[link*linkSize:][:linkSize]
		dst = dst[copy(dst, stored[within:]):]
		within = 0
		mu++
		if mu == 4 {
			mu = 0
			nextSite(&at, dims)
		}
	}
}

func nextSite(at *[4]int, dims []int) {
	for axis := range at {
		at[axis]++
		if at[axis] < dims[axis] {
			return
		}
		at[axis] = 0
	}
}
