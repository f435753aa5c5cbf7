package hub

import (
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/system/serve"
)

// Without a QueueLimit, a queue that has two steps is also full at defaultBytes for one rank.
const defaultBytes = 1 << 30

// Step is a finished step.
type Step struct {
	Number     int
	Parts      []Part
	Attributes Attributes

	formats int // how much of Hub.formats it needs
	bytes   int // of its largest part
	holders int
	// waiting is set until a reader asks for it, under OnDemand.
	waiting bool
	// retire is set if a reader that left abruptly may still be looking at its data.
	retire bool
	// accounted is set once a reader has released it, or it has been counted as dropped.
	accounted bool
}

// Freed is a step whose data no reader needs any more.
type Freed struct {
	Step   int
	Retire bool
}

// Hub is the writer's queue. Goroutines may share it.
type Hub struct {
	settings Settings
	limit    int

	mutex        sync.Mutex
	changed      serve.Signal
	steps        []*Step // oldest first
	readers      []*Reader
	formats      []byte
	freed        []Freed
	spare        []*Step      // that were freed
	announcement Announcement // that a Link is being given
	next         int          // the number of the next step
	turn         int          // under RoundRobin and OnDemand
	ended        bool
	unlimited    bool

	lastReaderID int
	joined       int
	dropped      int
	blocked      time.Duration
	blockedFrom  time.Time
	waitingFor   string
	// stuckOn is the oldest held step, which the writer has wanted back since stuckSince.
	stuckOn    *Step
	stuckSince time.Time
}

// New returns a hub with no steps and no readers.
func New(settings backend.Settings) *Hub {
	return &Hub{settings: Section.In(settings), limit: settings.QueueLimit, changed: serve.NewSignal()}
}

// queued returns the steps that readers still hold or are owed, and their bytes.
func (h *Hub) queued() (steps, bytes int) {
	for _, s := range h.steps {
		if s.isQueued() {
			steps++
			bytes += s.bytes
		}
	}
	return steps, bytes
}

func (h *Hub) isFull() bool {
	steps, bytes := h.queued()
	if h.limit > 0 {
		return steps >= h.limit
	}
	return steps >= backend.DefaultQueueLimit || steps >= 2 && bytes >= defaultBytes
}

// NewStep returns a step without parts, for Publish. Its memory is that of an earlier one: among
// small steps, a collection of garbage costs as much as hundreds of them.
func (h *Hub) NewStep(number int) *Step {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.spare) == 0 {
		return &Step{Number: number}
	}
	s := h.spare[len(h.spare)-1]
	h.spare = h.spare[:len(h.spare)-1]
	s.Number = number
	return s
}

// free ends a step that nobody holds.
func (h *Hub) free(s *Step) {
	h.freed = append(h.freed, Freed{Step: s.Number, Retire: s.retire})
	if s == h.stuckOn {
		h.stuckOn = nil
	}
	clear(s.Parts)
	*s = Step{Parts: s.Parts[:0]}
	h.spare = append(h.spare, s)
}

// Publish hands a step, and the formats that are new in it, to the readers
// whose turn it is. If the queue is full, as only Discard lets it be, the step is dropped.
func (h *Hub) Publish(s *Step, formats []byte) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poll()
	h.formats = append(h.formats, formats...)
	h.next = s.Number + 1
	s.formats = len(h.formats)
	if h.settings.Discard && h.isFull() {
		h.dropped++
		h.free(s)
		return
	}
	for i := range s.Parts {
		s.bytes = max(s.bytes, s.Parts[i].Size)
	}
	h.steps = append(h.steps, s)
	switch {
	case h.isPrecious(s) && len(h.readers) > 0: // those who are here get no less than those who come late
		for _, r := range h.readers {
			r.isAsking = false
			r.give(s)
		}
	case h.settings.Distribution == OnDemand:
		s.waiting = true
		h.meetDemand()
	case len(h.readers) == 0:
		h.countDropped(s)
	case h.settings.Distribution == RoundRobin:
		h.turn %= len(h.readers)
		h.readers[h.turn].give(s)
		h.turn++
	default:
		for _, r := range h.readers {
			r.give(s)
		}
	}
	h.freeUnheld()
}

// countDropped counts a step that no reader has taken.
func (h *Hub) countDropped(s *Step) {
	if !s.accounted {
		s.accounted = true
		h.dropped++
	}
}

// meetDemand gives waiting steps to the readers that have asked, in turn.
func (h *Hub) meetDemand() {
	for _, s := range h.steps {
		for i := 0; s.waiting && i < len(h.readers); i++ {
			h.turn = (h.turn + 1) % len(h.readers)
			if r := h.readers[h.turn]; r.isAsking {
				r.isAsking = false
				s.waiting = false
				r.give(s)
			}
		}
	}
	h.endReaders()
}

// endReaders tells the readers that the stream is over, once every step has been handed out.
func (h *Hub) endReaders() {
	if !h.ended || slices.ContainsFunc(h.steps, func(s *Step) bool { return s.waiting }) {
		return
	}
	for _, r := range h.readers {
		if !r.ended {
			r.ended = true
			r.Link.End(h.next - 1)
		}
	}
}

func (h *Hub) isPrecious(s *Step) bool { return h.settings.FirstStepPrecious && s.Number == 0 }

// freeUnheld frees the steps that nobody holds, but for those kept for late readers.
func (h *Hub) freeUnheld() {
	firstReserved := len(h.steps) - h.settings.ReserveLimit
	kept := h.steps[:0]
	for i, s := range h.steps {
		if s.isQueued() || i >= firstReserved || h.isPrecious(s) {
			kept = append(kept, s)
		} else {
			h.free(s)
		}
	}
	clear(h.steps[len(kept):])
	h.steps = kept
}

func (s *Step) isQueued() bool { return s.holders > 0 || s.waiting }

// TakeFreed appends the steps that were freed since the last call.
func (h *Hub) TakeFreed(freed []Freed) []Freed {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poll()
	freed = append(freed, h.freed...)
	h.freed = h.freed[:0]
	return freed
}

// Counters returns the state of the stream.
func (h *Hub) Counters() backend.Counters {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poll()
	c := backend.Counters{Steps: h.next, Dropped: h.dropped, Blocked: h.blocked, WaitingFor: h.waitingFor}
	c.Queued, _ = h.queued()
	if !h.blockedFrom.IsZero() {
		c.Blocked += time.Since(h.blockedFrom)
	}
	for _, r := range h.readers {
		c.Readers = append(c.Readers, backend.ReaderCounters{
			Name: r.name, Path: r.Path, Steps: r.given, Held: len(r.held), Bytes: int64(max(r.served, r.reported)),
		})
	}
	return c
}
