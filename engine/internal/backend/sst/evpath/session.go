package evpath

import (
	"bytes"
	"errors"
	"sync"
	"time"

	"github.com/paso/paso/internal/system/serve"
)

// session is the writer's end of one connection.
type session struct {
	*Server
	conn     *conn
	accepted *serve.Conn
	// endProbation lets the connection stay.
	endProbation func()
	// readers are those that registered here, by number. A process may have several.
	readers map[int]*link

	mutex  sync.Mutex
	outbox []func() error
	unsent int // those in the outbox, and those that the sender has taken from it
	filled serve.Signal
}

const (
	// maxOutbox is how many answers may wait for a peer that does not read.
	maxOutbox = 1 << 18
	// maxLinks is how many readers one process may be.
	maxLinks = 16
	// maxStrangerMessage holds until the peer has shown the stream's handle.
	maxStrangerMessage = maxDescription
)

var errStranger = errors.New("the peer does not know the stream's handle")

// serve returns when the connection is of no more use. What went wrong with it concerns nobody else.
func (s *Server) serve(accepted *serve.Conn) {
	n := &session{
		Server:   s,
		conn:     newConn(accepted.Conn, s.settings.PeerTimeout, maxStrangerMessage),
		accepted: accepted,
		readers:  map[int]*link{},
		filled:   serve.NewSignal(),
	}
	n.endProbation = startProbation(accepted, s.settings.PeerTimeout)
	defer n.endProbation()
	if n.conn.greet(s.self) != nil {
		return
	}
	stop := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() { n.send(stop) })
	_ = n.conn.listen(func(m view) error {
		if err := n.handleMessage(m); err != nil {
			return err
		}
		return m.err
	})
	for _, l := range n.readers {
		l.leave()
	}
	close(stop)
	n.conn.hangUp()
	sender.Wait()
}

func (n *session) admit() {
	n.conn.limit = maxReaderMessage
	n.endProbation()
}

func (n *session) handleMessage(m view) error {
	switch {
	case m.is(readRequest):
		return n.answerRead(m)
	case n.hub == nil:
		return errStranger
	case m.is(planeQuery), m.is(register):
		if m.number("writer_ID") != n.handle || len(n.readers) >= maxLinks {
			return errStranger
		}
		n.admit()
		if m.is(register) {
			return n.register(m)
		}
		answer := planeAnswer.draft().number("writer_response_condition", m.number("writer_response_condition"))
		n.post(answer.text("writer_data_plane", tcpPlane))
		return nil
	}
	l := n.readers[n.readerOf(m.number("WSR_Stream"))]
	switch {
	case l == nil:
		return errStranger
	case l.reader == nil:
		return l.activate(m)
	case m.is(release):
		l.reader.Release(m.number("Timestep")) // ADIOS2 also releases steps that it was never given
	case m.is(requestStep):
		l.reader.Request()
	case m.is(readerClose):
		l.leave()
	}
	return nil
}

// answerRead answers a request for data. The protocol has no way to refuse one but to hang up.
func (n *session) answerRead(m view) error {
	reader := n.readerOf(m.number("WS_Stream"))
	step := m.number("Timestep")
	offset := m.number("Offset")
	size := m.number("Length")
	if reader == 0 {
		return errStranger
	}
	n.admit()
	handle := m.number("RS_Stream")
	condition := m.number("NotifyCondition")
	if m.err != nil {
		return m.err
	}
	reply := readReply.draft().number("RS_Stream", handle).number("NotifyCondition", condition)
	if size <= smallTail && n.isIdle() {
		return n.sendData(reader, step, offset, size, reply, n.postRecord)
	}
	n.enqueue(func() error { return n.sendData(reader, step, offset, size, reply, n.conn.sendRecord) })
	return nil
}

// sendData sends a message that ends in a range of a step's data, from where that is.
func (n *session) sendData(reader, step, offset, size int, d draft, send func(l *layout, record, tail []byte) error) error {
	data, buffer, err := n.store.Lend(reader, step, offset, size, size)
	if err != nil {
		return err
	}
	defer n.store.Return(buffer)
	record := d.number("Timestep", step).finishBefore("Data", "DataLength", size)
	return send(d.layout, record, data)
}

func (n *session) post(d draft) { _ = n.postRecord(d.layout, d.finish(), nil) } // it cannot fail

// postRecord is sendRecord for a small tail, and never waits. If nothing is before the record
// it writes to the socket itself, as waking the sender takes longer than a small step does.
func (n *session) postRecord(l *layout, record, tail []byte) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.unsent > 0 {
		tail = bytes.Clone(tail)
		n.addToOutbox(func() error { return n.conn.sendRecord(l, record, tail) })
		return nil
	}
	if rest := n.conn.trySend(l, record, tail); len(rest) > 0 {
		n.addToOutbox(func() error {
			_, err := n.conn.raw.Write(rest)
			return err
		})
	}
	return nil
}

func (n *session) isIdle() bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.unsent == 0
}

func (n *session) enqueue(send func() error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.addToOutbox(send)
}

// addToOutbox is enqueue for a caller that holds the lock.
func (n *session) addToOutbox(send func() error) {
	if len(n.outbox) >= maxOutbox {
		n.conn.hangUp()
		return
	}
	n.outbox = append(n.outbox, send)
	n.unsent++
	n.filled.Notify()
}

func (n *session) send(stop <-chan struct{}) {
	defer n.conn.hangUp()
	for {
		select {
		case <-stop:
			return
		case <-n.filled:
		}
		n.mutex.Lock()
		batch := n.outbox
		n.outbox = nil
		n.mutex.Unlock()
		for _, send := range batch {
			if send() != nil {
				return
			}
		}
		n.mutex.Lock()
		n.unsent -= len(batch)
		n.mutex.Unlock()
	}
}

// retryTime is how long a reader has to accept an answer before it is sent the form of another release.
const retryTime = 2 * time.Second

func (n *session) register(m view) error {
	ranks := m.list("CP_ReaderInfo", min(m.number("ReaderCohortSize"), 1))
	if len(ranks) == 0 {
		return errStranger
	}
	l := &link{session: n, id: n.hub.NewID(), handle: ranks[0].number("reader_ID"), stopLingering: func() {}}
	// Preloading needs the data and the connection in one place, and so one rank at each end.
	if n.settings.Preload && m.number("SpecPreload") == 1 && m.number("ReaderCohortSize") == 1 && len(n.ranks) == 1 {
		for _, plane := range m.list("DP_ReaderInfo", 1) {
			l.preloadTo = plane.number("reader_ID")
		}
	}
	n.readers[l.id] = l
	forms := []*layout{response, responseNext, response210}
	if a, err := parseAddress(ranks[0].text("ContactInfo")); err == nil && a.process == 0 {
		forms = []*layout{response210, response, responseNext}
	}
	condition := m.number("writer_response_condition")
	for i, form := range forms {
		answer := func() { n.post(n.response(form, condition, l.id)) }
		l.answers = append(l.answers, time.AfterFunc(time.Duration(i)*retryTime, answer))
	}
	return nil
}

func (n *session) response(form *layout, condition, reader int) draft {
	d := form.draft().number("WriterResponseCondition", condition).number("WriterCohortSize", len(n.ranks))
	d.number("NextStepNumber", n.hub.FirstStep())
	settings := d.list("WriterConfigParams", 1)[0].number("MarshalMethod", marshalBP5)
	settings.number("StepDistributionMode", int(n.settings.Distribution))
	if !n.columnMajor {
		settings.number("IsRowMajor", 1)
	}
	for i, rank := range d.list("cp_WriterInfo", len(n.ranks)) {
		rank.text("ContactInfo", n.ranks[i]).number("WriterID", n.handle+reader)
	}
	for _, rank := range d.list("dp_WriterInfo", len(n.ranks)) {
		rank.text("ContactString", "paso").number("writer_ID", n.handle+reader)
	}
	return d
}
