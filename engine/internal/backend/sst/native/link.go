package native

import (
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

// link is the writer's end of a control connection.
type link struct {
	conn net.Conn

	mutex  sync.Mutex
	outbox []byte // frames
	filled serve.Signal
	// direct is the socket, if frames can be written to it as they are. sending is set while send does.
	direct    syscall.RawConn
	sending   bool
	dropped   bool
	announced int
	// posted is how many announcements have left the outbox, and released how many steps have come back.
	posted, released int
}

// ringLink is a link to a reader on this host.
type ringLink struct {
	*link
	ring    ring
	message wire.Writer
}

// maxPushedSteps is how many steps' data may wait at a reader. Later ones are fetched.
const maxPushedSteps = 64

// serveControl serves a reader until it leaves. The error is why it could not join.
func (s *Server) serveControl(conn *serve.Conn, local *net.UnixConn, takesChanges bool) error {
	l := &link{conn: conn.Conn, filled: serve.NewSignal()}
	if plain, ok := conn.Conn.(syscall.Conn); ok {
		l.direct, _ = plain.SyscallConn() // without it, send does all
	}
	intake := serve.NewIntake(conn.Conn)
	joining := hub.Connection{Address: conn.RemoteAddr().String(), Path: hub.TCP, Link: l, Intake: intake}
	if s.credentials.Secure() {
		joining.Path = hub.TLS
	}
	if local != nil {
		segment, err := shm.Create(ringHead + ringBytes)
		if err != nil {
			return err
		}
		defer func() { _ = segment.Close() }() // unmapping cannot lose anything
		if err := shm.Send(local, segment); err != nil {
			return err
		}
		shared := &ringLink{link: l, ring: ring{segment}}
		joining = hub.Connection{Address: "this host", Path: hub.SharedMemory, Link: shared, Poller: shared}
	}
	joining.ID = s.hub.NewID()
	joining.TakesChanges = takesChanges
	greeting := s.welcome
	greeting.Reader = joining.ID
	l.post(welcome, greeting.Encode)
	stopLingering := conn.Linger()
	defer stopLingering()
	reader, err := s.hub.Join(joining)
	if err != nil {
		_, _ = conn.Write(goodbyeFrame(err)) // the connection ends either way
		return nil
	}
	stop := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() { l.send(stop) })
	reader.Leave(l.listen(intake, reader, stopLingering))
	close(stop)
	_ = conn.SetDeadline(time.Now()) // in case the sender is stuck
	sender.Wait()
	return nil
}

var (
	errGoodbye = errors.New("the reader has left")
	errNotHeld = errors.New("the reader released a step that it did not hold")
)

// listen returns when the reader says goodbye, breaks the protocol or is gone.
func (l *link) listen(intake *serve.Intake, reader *hub.Reader, onEndReceipt func()) hub.Parting {
	err := intake.Run(frameHandler(maxRequest, func(k kind, body []byte) error {
		switch k {
		case ping:
			reader.Wake()
		case demand:
			reader.Request()
		case end:
			onEndReceipt()
		case goodbye:
			return errGoodbye
		case release:
			return l.takeRelease(reader, wire.NewReader(body))
		default:
			return unexpected(k)
		}
		return nil
	}))
	if errors.Is(err, errGoodbye) {
		return hub.Orderly
	}
	return hub.Abrupt
}

func (l *link) takeRelease(reader *hub.Reader, r *wire.Reader) error {
	step := r.Int()
	reader.Report(r.Int())
	held := l.countRelease() && reader.Release(step)
	if !held && !l.isDropped() { // a dropped reader is still to be told why
		return errNotHeld
	}
	return nil
}

// countRelease refuses a release of what has not been sent, which would let the outbox grow without end.
func (l *link) countRelease() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.released++
	return l.released <= l.posted
}

func (l *link) isDropped() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.dropped
}

// send empties the outbox, and keeps the heartbeat going.
func (l *link) send(stop <-chan struct{}) {
	beat := time.NewTicker(pingInterval)
	defer beat.Stop()
	var frames []byte
	for dropped := false; !dropped; {
		select {
		case <-stop:
			return
		case <-beat.C:
			l.post(ping, nil)
		case <-l.filled:
		}
		l.mutex.Lock()
		frames, l.outbox = l.outbox, frames[:0]
		l.posted = l.announced
		dropped = l.dropped
		l.sending = true
		l.mutex.Unlock()
		if _, err := l.conn.Write(frames); err != nil {
			return // listen meets the failure too, after the reader's last releases
		}
		l.mutex.Lock()
		l.sending = false
		l.mutex.Unlock()
	}
	serve.HangUp(l.conn) // which ends listen
}

// post adds a frame to the outbox. encode runs under the lock.
func (l *link) post(k kind, encode func(*wire.Writer)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	w := newFrame(l.outbox, k)
	if encode != nil {
		encode(&w)
	}
	isIdle := len(l.outbox) == 0 && !l.sending
	l.outbox = finishFrame(w, len(l.outbox))
	// Waking the sender takes longer than a small step does.
	if isIdle && l.direct != nil && k != welcome && !l.dropped {
		written := serve.TryWrite(l.direct, l.outbox)
		l.outbox = append(l.outbox[:0], l.outbox[written:]...)
		if len(l.outbox) == 0 {
			l.posted = l.announced
			return
		}
	}
	l.filled.Notify()
}

// Announce implements hub.Link.
func (l *link) Announce(a *hub.Announcement) {
	l.post(announce, func(w *wire.Writer) {
		w.Int(l.announced)
		delivery := hub.Fetched
		if l.announced-l.released < maxPushedSteps {
			delivery = hub.Pushed
		}
		a.Encode(w, delivery)
		l.announced++
	})
}

// End implements hub.Link.
func (l *link) End(int) { l.post(end, func(w *wire.Writer) { w.Int(l.announced) }) }

// Drop implements hub.Link.
func (l *link) Drop(why error) {
	l.post(goodbye, func(w *wire.Writer) {
		w.String(why.Error())
		l.dropped = true
	})
}

// Announce uses the socket only for what the ring has no room for.
func (l *ringLink) Announce(a *hub.Announcement) {
	l.mutex.Lock()
	l.message = l.message[:0]
	l.message.Int(l.announced)
	l.announced++
	l.mutex.Unlock()
	a.Encode(&l.message, hub.Fetched)
	switch {
	case !l.ring.put(l.message):
		l.post(announce, func(w *wire.Writer) { *w = append(*w, l.message...) })
	case l.ring.needsWaking(readerAsleepAt):
		l.post(ping, nil)
	}
}

// Poll implements hub.Poller.
func (l *ringLink) Poll() (released, bytes int) {
	return l.ring.load(releasedAt), l.ring.load(takenAt)
}

// SetAsleep implements hub.Poller.
func (l *ringLink) SetAsleep(asleep bool) { l.ring.setAsleep(writerAsleepAt, asleep) }
