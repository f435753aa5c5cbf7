package hub

import (
	"errors"
	"fmt"
	"slices"
)

// MaxReaders is how many readers a stream has at most.
const MaxReaders = 1024

// Reader is one reader, of any number of ranks, as the Hub knows it.
type Reader struct {
	hub        *Hub
	id         int
	name, path string
	link       Link
	polled     Polled // link, if it is

	held            []*Step // oldest first
	given, released int
	wanted          int // under OnDemand
	formats         int // how much of Hub.formats it has
	attributes      []byte
	ended, gone     bool

	served, reported int // bytes
}

// NewID returns a number for a reader that is about to join. Its requests for data carry it.
func (h *Hub) NewID() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.lastReader++
	return h.lastReader
}

// FirstStep returns the lowest number that a reader who joins now can be given.
func (h *Hub) FirstStep() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.steps) > 0 {
		return h.steps[0].Number
	}
	return h.next
}

// Join adds a reader, and announces the steps that were kept for late ones.
// name says where the reader is, and path how its data travels.
func (h *Hub) Join(id int, name, path string, link Link) (*Reader, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.readers) >= MaxReaders {
		return nil, fmt.Errorf("the stream has its limit of %d readers", MaxReaders)
	}
	r := &Reader{hub: h, id: id, name: fmt.Sprintf("reader %d (%s)", id, name), path: path, link: link}
	r.polled, _ = link.(Polled)
	h.readers, h.joined = append(h.readers, r), h.joined+1
	for i, s := range h.steps {
		reserved := h.settings.Distribution == AllToAll && i >= len(h.steps)-h.settings.ReserveLimit
		if reserved || h.precious(s) {
			s.waiting = false
			r.give(s)
		}
	}
	h.endReaders()
	h.notify()
	return r, nil
}

func (r *Reader) give(s *Step) {
	a := Announcement{Step: s.Number, Parts: s.Parts}
	if s.formats > r.formats {
		a.Formats, r.formats = r.hub.formats[r.formats:s.formats], s.formats
	}
	if len(s.Attributes) > 0 && (r.attributes == nil || &s.Attributes[0] != &r.attributes[0]) {
		a.Attributes, r.attributes = [][]byte{s.Attributes}, s.Attributes
	}
	if s.holders++; s == r.hub.stuckOn { // a late reader has not held anyone up yet
		r.hub.stuckOn = nil
	}
	r.held, r.given = append(r.held, s), r.given+1
	r.link.Announce(&a)
}

// change runs do under the lock, unless the reader has left.
func (r *Reader) change(do func()) {
	h := r.hub
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !r.gone {
		do()
		h.sweep()
		h.notify()
	}
}

// Release gives a step back. It reports whether the reader held it.
func (r *Reader) Release(step int) (held bool) {
	r.change(func() {
		i := slices.IndexFunc(r.held, func(s *Step) bool { return s.Number == step })
		if held = i >= 0; held {
			r.release(i)
		}
	})
	return held
}

func (r *Reader) release(i int) {
	r.held[i].holders--
	r.held[i].settled = true
	r.held, r.released = slices.Delete(r.held, i, i+1), r.released+1
}

// Report sets the bytes that the reader says it has read.
func (r *Reader) Report(bytes int) { r.change(func() { r.reported = max(r.reported, bytes) }) }

// Request asks for one step, under OnDemand. Asking again before it comes changes nothing.
func (r *Reader) Request() {
	r.change(func() {
		r.wanted = 1
		r.hub.meetDemand()
	})
}

// Wake tells the Hub that a Polled reader has released a step.
func (r *Reader) Wake() { r.hub.notify() }

// Leave removes the reader and releases its steps; the Hub makes no more calls of
// its Link. clean says that it said goodbye, so that it has finished with their data.
func (r *Reader) Leave(clean bool) { r.change(func() { r.leave(clean) }) }

// leave cannot pass the reader's steps to another: that may have had later ones, and takes steps only in order.
func (r *Reader) leave(clean bool) {
	r.hub.poll()
	for _, s := range r.held {
		s.holders--
		s.retire = s.retire || !clean
		if s.holders == 0 {
			r.hub.drop(s)
		}
	}
	r.held, r.gone = nil, true
	r.hub.readers = slices.DeleteFunc(r.hub.readers, func(other *Reader) bool { return other == r })
}

// poll takes in what readers have released through shared memory.
func (h *Hub) poll() {
	for _, r := range h.readers {
		if r.polled == nil {
			continue
		}
		var released int
		if released, r.reported = r.polled.Poll(); released > r.released {
			for r.released < released && len(r.held) > 0 {
				r.release(0)
			}
			h.sweep()
		}
	}
}

// AddServed counts bytes that some rank's Store has lent to a reader.
func (h *Hub) AddServed(id, bytes int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := slices.IndexFunc(h.readers, func(r *Reader) bool { return r.id == id }); i >= 0 {
		h.readers[i].served += bytes
	}
}

var (
	errTooSlow = errors.New("the writer dropped this reader for holding it up longer than its ReaderTimeout")
	errGaveUp  = errors.New("the writer gave up without closing the stream")
)
