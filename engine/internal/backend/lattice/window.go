package lattice

import (
	"sync"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/machine/kernel"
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
	for len(dst) > 0 {
		var at [4]int
		rest := offset / siteSize
		for axis, extent := range w.field.Dims {
			at[axis] = rest % extent
			rest /= extent
		}
		var site [siteSize]byte
		w.gatherSite(site[:], at[0], at[1], at[2], at[3])
		n := copy(dst, site[offset%siteSize:])
		dst = dst[n:]
		offset += n
	}
}

// gatherSlice has all cores fill dst with slice t, which the window is at, and show it to visit a row at a time.
// Each goes along z as an openQCD file does, and prefetches: at 32^3 that takes 40% of the time of gather.
func (w *window) gatherSlice(dst []byte, t, threads int, visit visitFunc) error {
	nx, ny, nz := w.field.Dims[0], w.field.Dims[1], w.field.Dims[2]
	return parallel.Do(ny, threads, func(tasks *parallel.Tasks) error {
		for y, ok := tasks.Next(); ok; y, ok = tasks.Next() {
			for x := range nx {
				for z := range nz {
					site := dst[(x+nx*(y+ny*z))*siteSize:]
					if x+1 < nx {
						w.prefetchSite(site[siteSize:], x+1, y, z, t)
					}
					w.gatherSite(site, x, y, z, t)
				}
			}
			for z := range nz {
				first := nx * (y + ny*z)
				if err := visit.call(t*nx*ny*nz+first, dst[first*siteSize:][:nx*siteSize]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (w *window) gatherSite(dst []byte, x, y, z, t int) {
	var places [4]qcdfile.LinkPlace
	w.format.PlaceLinks(&places, w.field.Dims, x, y, z, t)
	for mu := range places {
		copy(dst[mu*linkSize:], w.link(places[mu]))
	}
}

// prefetchSite asks for all memory that gatherSite will touch.
func (w *window) prefetchSite(dst []byte, x, y, z, t int) {
	var places [4]qcdfile.LinkPlace
	w.format.PlaceLinks(&places, w.field.Dims, x, y, z, t)
	for mu := range places {
		kernel.Prefetch(w.link(places[mu]))
	}
	kernel.Prefetch(dst[:siteSize])
}

func (w *window) link(place qcdfile.LinkPlace) []byte {
	s := &w.slots[place.Slice&(len(w.slots)-1)] // which saves a division, for one slot or two
	return s.bytes[place.Link*linkSize:][:linkSize]
}
