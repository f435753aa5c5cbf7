package transport

import (
	"bytes"
	"context"
	"fmt"

	"github.com/paso/paso/transport/internal/envelope"
)

// eagerBytes is the size up to which a goroutine rank's message is set aside when
// its Receive has not started, so that the sender need not wait. A longer one is
// copied once, from buffer to buffer, by the side that comes second.
const eagerBytes = frameBytes

// route names the messages that must stay in order, among those to one rank.
type route struct{ from, tag int }

// queue has the halves that wait on one route: all sends or all receives.
type queue struct{ first, last *half }

// half is a Send or a Receive between goroutine ranks.
type half struct {
	self, peer *member
	route      route
	sends      bool
	buffer     []byte
	waited     bool

	// The receiver's lock guards these.
	queued     bool
	prev, next *half

	done   chan struct{} // nil if the result was known from the start
	length int
	err    error
}

func (m *member) Send(to, tag int, data []byte) Request {
	if err := m.check(to, tag); err != nil {
		return &half{err: err}
	}
	send := &half{self: m, peer: m.group.members[to], route: route{m.rank, tag}, sends: true, buffer: data}
	return send.start()
}

func (m *member) Receive(from, tag int, into []byte) Request {
	if err := m.check(from, tag); err != nil {
		return &half{err: err}
	}
	receive := &half{self: m, peer: m.group.members[from], route: route{from, tag}, buffer: into}
	return receive.start()
}

func (h *half) receiver() *member {
	if h.sends {
		return h.peer
	}
	return h.self
}

func (h *half) start() Request {
	other := h.meet()
	if other == nil {
		return h
	}
	send, receive := h, other
	if !h.sends {
		send, receive = other, h
	}
	send.length = len(send.buffer)
	if send.length > len(receive.buffer) {
		receive.err = envelope.TooLong(h.route.from, h.route.tag, len(receive.buffer))
	} else {
		receive.length = copy(receive.buffer, send.buffer)
	}
	if other.done != nil {
		close(other.done)
	}
	return h
}

// meet returns the other half if it is there, and otherwise leaves h for it to find.
func (h *half) meet() *half {
	m := h.receiver()
	m.mu.Lock()
	defer m.mu.Unlock()
	other := m.pending[h.route].first
	switch {
	case h.sends && m.goneErr != nil:
		h.err = m.goneErr
	case other != nil && other.sends != h.sends:
		m.dequeue(other)
		return other
	case h.sends && len(h.buffer) <= eagerBytes:
		h.length = len(h.buffer)
		m.enqueue(&half{route: h.route, sends: true, buffer: bytes.Clone(h.buffer)})
	default:
		h.done = make(chan struct{})
		m.enqueue(h)
	}
	return nil
}

func (h *half) Wait(ctx context.Context) (int, error) {
	if h.waited {
		return 0, envelope.ErrWaitedTwice
	}
	h.waited = true
	if h.done != nil {
		if err := h.await(ctx); err != nil && h.withdraw() {
			return 0, err
		}
		<-h.done // at most the time of one copy
	}
	return h.length, h.err
}

// await returns nil when h is done, or else the reason to stop waiting.
func (h *half) await(ctx context.Context) error {
	select {
	case <-h.done:
		return nil
	case <-h.self.gone:
	case <-h.peer.gone:
	case <-ctx.Done():
	}
	if h.self.isGone() {
		return envelope.ErrClosed
	}
	// Ranks that share a context all see it end, and none is to blame for the others.
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for rank %d: %w", h.peer.rank, context.Cause(ctx))
	}
	return h.peer.goneErr
}

// withdraw takes h back, unless its other half has found it.
func (h *half) withdraw() bool {
	m := h.receiver()
	m.mu.Lock()
	defer m.mu.Unlock()
	if !h.queued {
		return false
	}
	m.dequeue(h)
	return true
}

func (m *member) enqueue(h *half) {
	q := m.pending[h.route]
	if q.last == nil {
		q.first = h
	} else {
		q.last.next = h
	}
	h.queued = true
	h.prev = q.last
	q.last = h
	m.pending[h.route] = q
}

func (m *member) dequeue(h *half) {
	q := m.pending[h.route]
	if h.prev == nil {
		q.first = h.next
	} else {
		h.prev.next = h.next
	}
	if h.next == nil {
		q.last = h.prev
	} else {
		h.next.prev = h.prev
	}
	h.queued = false
	h.prev, h.next = nil, nil
	if q.first == nil {
		delete(m.pending, h.route)
	} else {
		m.pending[h.route] = q
	}
}
