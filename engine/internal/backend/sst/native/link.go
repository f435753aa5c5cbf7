package native

import (
	"bufio"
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
	filled chan struct{}
	// direct is the socket, if frames can be written to it as they are. sending is set while send does.
	direct    syscall.RawConn
	sending   bool
	dropped   bool
	announced int
	// posted is how many announcements have left the outbox, and released how many steps have come back.
	posted, released int
}

// sharedLink is a link to a reader on this host.
type sharedLink struct {
	*link
	ring    ring
	message wire.Writer
}

// maxPushed is how many steps' data may wait at a reader. Later ones are fetched.
const maxPushed = 64

// control serves a reader until it leaves. The error is why it could not join.
func (s *Server) control(conn *serve.Conn, local *net.UnixConn) error {
	l := &link{conn: conn.Conn, filled: make(chan struct{}, 1)}
	if plain, ok := conn.Conn.(syscall.Conn); ok {
		l.direct, _ = plain.SyscallConn() // without it, send does all
	}
	var joining hub.Link = l
	name, path := conn.RemoteAddr().String(), hub.TCP
	if s.credentials.Secure() {
		path = hub.TLS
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
		joining, name, path = &sharedLink{link: l, ring: ring{segment}}, "this host", hub.SharedMemory
	}
	greeting := s.welcome
	greeting.Reader = s.hub.NewID()
	l.post(welcome, greeting.Encode)
	done := conn.Linger()
	defer done()
	reader, err := s.hub.Join(greeting.Reader, name, path, joining)
	if err != nil {
		_, _ = conn.Write(goodbyeFrame(err)) // the connection ends either way
		return nil
	}
	stop := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() { l.send(stop) })
	reader.Leave(l.listen(reader, done) == nil)
	close(stop)
	_ = conn.SetDeadline(time.Now()) // in case the sender is stuck
	sender.Wait()
	return nil
}

// listen returns nil if the reader said goodbye.
func (l *link) listen(reader *hub.Reader, hasEnd func()) error {
	for in := bufio.NewReaderSize(l.conn, 1024); ; {
		k, body, err := readFrame(in, maxRequest)
		if err != nil {
			return err
		}
		switch r := wire.NewReader(body); k {
		case ping:
			reader.Wake()
		case demand:
			reader.Request()
		case end:
			hasEnd()
		case goodbye:
			return nil
		case release:
			step := r.Int()
			if reader.Report(r.Int()); !l.countRelease() || !reader.Release(step) {
				return errors.New("the reader released a step that it does not have")
			}
		default:
			return unexpected(k)
		}
	}
}

// countRelease refuses a release of what has not been sent, which would let the outbox grow without end.
func (l *link) countRelease() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.released++
	return l.released <= l.posted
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
		frames, l.outbox, l.posted, dropped = l.outbox, frames[:0], l.announced, l.dropped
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
	first := len(l.outbox) == 0 && !l.sending
	l.outbox = seal(w, len(l.outbox))
	// Waking the sender takes longer than a small step does.
	if first && l.direct != nil && k != welcome && !l.dropped {
		if l.outbox = append(l.outbox[:0], l.outbox[serve.TryWrite(l.direct, l.outbox):]...); len(l.outbox) == 0 {
			l.posted = l.announced
			return
		}
	}
	select {
	case l.filled <- struct{}{}:
	default:
	}
}

// Announce implements hub.Link.
func (l *link) Announce(a *hub.Announcement) {
	l.post(announce, func(w *wire.Writer) {
		w.Int(l.announced)
		a.Encode(w, l.announced-l.released < maxPushed)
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
func (l *sharedLink) Announce(a *hub.Announcement) {
	l.mutex.Lock()
	l.message = l.message[:0]
	l.message.Int(l.announced)
	l.announced++
	l.mutex.Unlock()
	a.Encode(&l.message, false)
	switch {
	case !l.ring.put(l.message):
		l.post(announce, func(w *wire.Writer) { *w = append(*w, l.message...) })
	case l.ring.wake(readerAsleepAt):
		l.post(ping, nil)
	}
}

// Poll implements hub.Polled.
func (l *sharedLink) Poll() (released, bytes int) {
	return l.ring.load(releasedAt), l.ring.load(takenAt)
}

// Sleep implements hub.Polled.
func (l *sharedLink) Sleep(asleep bool) { l.ring.setAsleep(writerAsleepAt, asleep) }
