package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/serve"
)

// session is the reader's end of a control connection.
type session struct {
	conn     net.Conn
	intake   *serve.Intake
	timeout  time.Duration
	ring     ring // without a Segment across hosts
	onDemand bool
	ranks    int // of the writer
	minStep  int // the least number that the next step can have
	asked    bool
	next     int // the number of the announcement that is due
	released int

	// unanswered counts the beats since anything came from the writer.
	unanswered atomic.Int64

	sending sync.Mutex
	frame   []byte // the memory of what is sent
	running sync.WaitGroup
	ended   chan struct{} // closed when the connection is

	mutex   sync.Mutex
	changed serve.Signal
	// inbox has announcements by number, since the ring and the socket can overtake each other.
	inbox      map[int][]byte
	inboxBytes int
	// current is the announcement that was taken last. Then its memory becomes spare, for a later one.
	current []byte
	spare   [][]byte
	total   int // of announcements, once the writer has said; else -1
	err     error
	// refused is set once the writer has broken the protocol. Nothing that it sent is used after that.
	refused error
}

// maxUnanswered keeps pings from filling the socket of a stopped writer, which would block the reader's own calls.
const maxUnanswered = 16

func newSession(conn net.Conn, timeout time.Duration, r ring, greeting Welcome) *session {
	s := &session{
		conn:     conn,
		intake:   serve.NewIntake(conn),
		timeout:  timeout,
		ring:     r,
		onDemand: greeting.OnDemand,
		ranks:    len(greeting.Endpoints),
		total:    -1,
		inbox:    map[int][]byte{},
		changed:  serve.NewSignal(),
		ended:    make(chan struct{}),
	}
	s.running.Go(func() {
		defer close(s.ended)
		err := s.intake.Run(frameHandler(maxAnnouncement, s.handleFrame))
		serve.HangUp(conn) // or a writer that is still there would hold steps for this reader
		s.update(func() { s.err = hub.Died(err, timeout) })
	})
	s.running.Go(s.keepPinging)
	return s
}

func (s *session) keepPinging() {
	beat := time.NewTicker(pingInterval)
	defer beat.Stop()
	for {
		select {
		case <-beat.C:
			if s.unanswered.Add(1) <= maxUnanswered {
				s.send(ping)
			}
		case <-s.ended:
			return
		}
	}
}

// send leaves a failure for the intake to find and explain.
func (s *session) send(k kind, numbers ...int) {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.frame = appendNumbersFrame(s.frame[:0], k, numbers)
	_, _ = s.conn.Write(s.frame)
}

func (s *session) update(change func()) {
	s.mutex.Lock()
	change()
	s.mutex.Unlock()
	s.changed.Notify()
}

func (s *session) handleFrame(k kind, body []byte) (err error) {
	s.unanswered.Store(0)
	switch k {
	case ping:
		s.changed.Notify()
	case announce:
		s.update(func() { err = s.addToInbox(s.keep(body)) })
	case end:
		r := wire.NewReader(body)
		total := r.Int()
		if r.Err() != nil || total < 0 {
			return errs.Damaged("the end of the stream is malformed")
		}
		s.update(func() { s.total = total })
		s.send(end)
	case goodbye:
		return errors.New(wire.NewReader(body).Text())
	default:
		return unexpected(k)
	}
	return err
}

// addToInbox takes an announcement. The caller holds the lock.
func (s *session) addToInbox(body []byte) error {
	s.inboxBytes += cap(body) + inboxOverhead
	if s.inboxBytes > hub.MaxInbox {
		return hub.ErrInboxFull
	}
	n := wire.NewReader(body).Int()
	if n < s.next || s.inbox[n] != nil || s.ring.Segment == nil && n != s.next+len(s.inbox) {
		return errs.Damaged("announcement %d is out of order", n)
	}
	s.inbox[n] = body
	return nil
}

// refuse ends the session for good. The caller holds the lock.
func (s *session) refuse(why error) error {
	s.refused = hub.Died(why, s.timeout)
	serve.HangUp(s.conn)
	return s.refused
}

// peek returns the announcement that is due, or why none will come, or neither. The caller holds the lock.
func (s *session) peek() ([]byte, error) {
	if s.refused != nil {
		return nil, s.refused
	}
	body := s.inbox[s.next]
	for body == nil && s.ring.Segment != nil && !s.ring.empty() {
		message, err := s.ring.get()
		if err == nil {
			err = s.addToInbox(message)
		}
		if err != nil {
			return nil, s.refuse(err)
		}
		body = s.inbox[s.next]
	}
	switch {
	case body != nil:
		return body, nil
	case s.next == s.total:
		return nil, errs.ErrEndOfStream
	case s.total >= 0:
		return nil, s.refuse(errs.Damaged("the stream ends after %d steps, and %d have come", s.total, s.next))
	}
	return nil, s.err
}

// take is peek, and removes the announcement from the inbox.
func (s *session) take() ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	body, err := s.peek()
	if body != nil {
		delete(s.inbox, s.next)
		s.inboxBytes -= cap(body) + inboxOverhead
		s.next++
		s.asked = false
		s.retire(s.current)
		s.current = body
	}
	return body, err
}

// An announcement of up to maxSpareSize has its memory used again, since it may have a step's data.
const (
	maxSpareSize = 128 << 10
	maxSpares    = 8
)

func (s *session) isReusable(body []byte) bool {
	return s.ring.Segment == nil && 0 < cap(body) && cap(body) <= maxSpareSize
}

// keep returns a copy of an announcement. The caller holds the lock.
func (s *session) keep(body []byte) []byte {
	memory := []byte{}
	if last := len(s.spare) - 1; last >= 0 {
		memory = s.spare[last]
		s.spare = s.spare[:last]
	}
	return append(memory, body...)
}

// retire takes back what keep returned. The caller holds the lock.
func (s *session) retire(body []byte) {
	if s.isReusable(body) && len(s.spare) < maxSpares {
		s.spare = append(s.spare, body[:0])
	}
}

// Pending implements hub.Upstream.
func (s *session) Pending() bool {
	s.intake.Poll()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	body, _ := s.peek()
	return body != nil
}

// Next implements hub.Upstream.
func (s *session) Next(ctx context.Context) (*hub.Announcement, error) {
	body, err := s.take()
	if body == nil && err == nil {
		body, err = s.wait(ctx)
	}
	if err != nil {
		return nil, err
	}
	a, err := s.decode(body)
	if err != nil {
		// Going on is no use: a step without a number cannot be released.
		s.mutex.Lock()
		defer s.mutex.Unlock()
		return nil, s.refuse(err)
	}
	return a, nil
}

func (s *session) decode(body []byte) (*hub.Announcement, error) {
	r := wire.NewReader(body)
	r.Int() // the announcement's number
	a, err := hub.DecodeAnnouncement(r, s.ranks)
	switch {
	case err != nil:
		return nil, err
	case len(a.Parts) != s.ranks:
		return nil, errs.Damaged("step %d comes from %d ranks, and the writer has %d", a.Step, len(a.Parts), s.ranks)
	case a.Step < s.minStep || a.Step == math.MaxInt:
		return nil, errs.Damaged("step %d is out of order", a.Step)
	}
	s.minStep = a.Step + 1
	if s.isReusable(body) { // only the data may go with it
		for i := range a.Attributes {
			a.Attributes[i] = bytes.Clone(a.Attributes[i])
		}
		for i := range a.Parts {
			a.Parts[i].Record = bytes.Clone(a.Parts[i].Record)
		}
	}
	return a, nil
}

func (s *session) wait(ctx context.Context) (body []byte, err error) {
	if s.onDemand && !s.asked {
		s.asked = true
		s.send(demand)
	}
	hasCome := func() bool {
		body, err = s.take()
		return body != nil || err != nil
	}
	shared := s.ring.Segment != nil
	if (shared || s.intake.IsWorthPolling()) && hub.Spin(hasCome, s.intake) {
		return body, err
	}
	s.intake.SetAsleep(true)
	defer s.intake.SetAsleep(false)
	if shared {
		defer s.ring.setAsleep(readerAsleepAt, false)
	}
	for {
		if shared {
			s.ring.setAsleep(readerAsleepAt, true)
		}
		if hasCome() {
			return body, err
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the writer's next step: %w", ctx.Err())
		}
	}
}

// Release implements hub.Upstream.
func (s *session) Release(step, bytes int) error {
	if s.ring.Segment == nil {
		s.send(release, step, bytes)
		return nil
	}
	s.released++
	s.ring.store(takenAt, max(bytes, s.ring.load(takenAt)))
	s.ring.store(releasedAt, s.released)
	if s.ring.needsWaking(writerAsleepAt) {
		s.send(ping)
	}
	return nil
}

func (s *session) close(parting hub.Parting) (err error) {
	if parting == hub.Orderly {
		s.send(goodbye)
	}
	serve.HangUp(s.conn)
	s.running.Wait()
	if s.ring.Segment != nil {
		err = s.ring.Close()
	}
	return err
}

// inboxOverhead is about what an entry of the inbox takes, besides its bytes.
const inboxOverhead = 64
