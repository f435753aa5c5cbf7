package hub

import (
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/internal/system/serve"
)

// MaxReaders is how many readers a stream has at most.
const MaxReaders = 1024

// MaxReaderID is the greatest number of a reader. ADIOS2's protocol adds the number to the
// stream's random handle, so each bit that it has is one that a stranger need not guess.
const MaxReaderID = 1 << 16

// Connection is how a reader is attached.
type Connection struct {
	ID int // from NewID
	// Address says where the reader is, and Path how its data travels.
	Address, Path string
	Link          Link
	// Poller is nil unless the reader releases steps through shared memory.
	Poller Poller
	// Intake is nil unless it releases them in messages.
	Intake *serve.Intake
	// TakesChanges is set if the reader adds a record of attributes to those it has. Otherwise each must be the whole set.
	TakesChanges bool
}

// Reader is one reader, of any number of ranks, as the Hub knows it.
type Reader struct {
	Connection
	hub  *Hub
	name string

	held            []*Step // oldest first
	given, released int
	isAsking        bool // under OnDemand
	formats         int  // how much of Hub.formats it has
	attributes      int  // the version that it has
	ended, gone     bool

	served, reported int // bytes
}

// NewID returns a number for a reader that is about to join. Its requests for data carry it.
func (h *Hub) NewID() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for {
		h.lastReaderID = h.lastReaderID%MaxReaderID + 1
		if h.reader(h.lastReaderID) == nil {
			return h.lastReaderID
		}
	}
}

// reader returns the one that has a number, or nil.
func (h *Hub) reader(id int) *Reader {
	for _, r := range h.readers {
		if r.ID == id {
			return r
		}
	}
	return nil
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
func (h *Hub) Join(c Connection) (*Reader, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.readers) >= MaxReaders {
		return nil, fmt.Errorf("the stream has its limit of %d readers", MaxReaders)
	}
	r := &Reader{Connection: c, hub: h, name: fmt.Sprintf("reader %d (%s)", c.ID, c.Address)}
	h.readers = append(h.readers, r)
	h.joined++
	for i, s := range h.steps {
		reserved := h.settings.Distribution == AllToAll && i >= len(h.steps)-h.settings.ReserveLimit
		if reserved || h.isPrecious(s) {
			s.waiting = false
			r.give(s)
		}
	}
	h.endReaders()
	h.changed.Notify()
	return r, nil
}

func (r *Reader) give(s *Step) {
	a := &r.hub.announcement
	*a = Announcement{Step: s.Number, Parts: s.Parts}
	if s.formats > r.formats {
		a.Formats = r.hub.formats[r.formats:s.formats]
		r.formats = s.formats
	}
	if s.Attributes.version > r.attributes {
		if !r.TakesChanges {
			r.attributes = 0
		}
		a.Attributes = [][]byte{s.Attributes.recordSince(r.attributes)}
		r.attributes = s.Attributes.version
	}
	s.holders++
	if s == r.hub.stuckOn { // a late reader has not held anyone up yet
		r.hub.stuckOn = nil
	}
	r.held = append(r.held, s)
	r.given++
	r.Link.Announce(a)
}

// change runs do under the lock, unless the reader has left.
func (r *Reader) change(do func()) {
	h := r.hub
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !r.gone {
		do()
		h.freeUnheld()
		h.changed.Notify()
	}
}

// Release gives a step back. It reports whether the reader held it.
func (r *Reader) Release(step int) (held bool) {
	r.change(func() {
		i := slices.IndexFunc(r.held, func(s *Step) bool { return s.Number == step })
		held = i >= 0
		if held {
			r.release(i)
		}
	})
	return held
}

func (r *Reader) release(i int) {
	r.held[i].holders--
	r.held[i].accounted = true
	r.held = slices.Delete(r.held, i, i+1)
	r.released++
}

// Report sets the bytes that the reader says it has read.
func (r *Reader) Report(bytes int) { r.change(func() { r.reported = max(r.reported, bytes) }) }

// Request asks for one step, under OnDemand. Asking again before it comes changes nothing.
func (r *Reader) Request() {
	r.change(func() {
		r.isAsking = true
		r.hub.meetDemand()
	})
}

// Wake tells the Hub that a reader with a Poller has released a step.
func (r *Reader) Wake() { r.hub.changed.Notify() }

// Leave removes the reader and releases its steps. The Hub makes no more calls of its Link.
func (r *Reader) Leave(parting Parting) { r.change(func() { r.leave(parting) }) }

// drop is the writer's decision that the reader leaves.
func (r *Reader) drop(why error) {
	r.leave(Abrupt)
	r.Link.Drop(why)
}

// leave cannot pass the reader's steps to another: that may have had later ones, and takes steps only in order.
func (r *Reader) leave(parting Parting) {
	r.hub.poll()
	for _, s := range r.held {
		s.holders--
		s.retire = s.retire || parting == Abrupt
		if s.holders == 0 {
			r.hub.countDropped(s)
		}
	}
	r.held = nil
	r.gone = true
	r.hub.readers = slices.DeleteFunc(r.hub.readers, func(other *Reader) bool { return other == r })
}

// poll takes in what readers have released through shared memory.
func (h *Hub) poll() {
	for _, r := range h.readers {
		if r.Poller == nil {
			continue
		}
		released, bytes := r.Poller.Poll()
		r.reported = bytes
		if released <= r.released {
			continue
		}
		for r.released < released && len(r.held) > 0 {
			r.release(0)
		}
		h.freeUnheld()
	}
}

// AddServed counts bytes that some rank's Store has lent to a reader.
func (h *Hub) AddServed(id, bytes int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if r := h.reader(id); r != nil {
		r.served += bytes
	}
}

var (
	errTooSlow = errors.New("the writer dropped this reader for holding it up longer than its ReaderTimeout")
	errGaveUp  = errors.New("the writer gave up without closing the stream")
)
