package evpath

import (
	"errors"
	"time"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
)

// link is the hub.Link of a reader that is ADIOS2.
type link struct {
	session    *session
	id, handle int
	// preloadTo is the handle of the reader's data plane, if it is sent all data unasked.
	preloadTo     int
	answers       []*time.Timer
	reader        *hub.Reader // nil until it is active
	stopLingering func()      // lets the server close
}

func (l *link) stopAnswering() {
	for _, timer := range l.answers {
		timer.Stop()
	}
}

func (l *link) activate(m view) (err error) {
	if !m.is(activate) {
		return errors.New("the reader has not activated")
	}
	l.stopAnswering()
	l.stopLingering = l.session.accepted.Linger()
	address := l.session.conn.raw.RemoteAddr().String()
	l.reader, err = l.session.hub.Join(hub.Connection{ID: l.id, Address: address, Path: hub.ADIOS2TCP, Link: l, Intake: l.session.conn.intake})
	return err
}

func (l *link) leave() {
	l.stopAnswering()
	if l.reader != nil {
		l.reader.Leave(hub.Orderly) // it has only ever had copies
	}
	l.stopLingering()
	delete(l.session.readers, l.id)
}

// Announce implements hub.Link. ADIOS2 wants a preloaded step's data before its metadata.
func (l *link) Announce(a *hub.Announcement) {
	d := draftStep(a, l.handle)
	if l.preloadTo != 0 {
		step := a.Step
		size := a.Parts[0].Size
		l.session.enqueue(func() error {
			head := preload.draft().number("RS_Stream", l.preloadTo)
			return l.session.sendData(l.id, step, 0, size, head, l.session.conn.sendRecord)
		})
		d.number("preload_mode", 1)
	}
	l.session.post(d)
}

// closeTime is how long the connection stays after the last message, as in ADIOS2.
const closeTime = 100 * time.Millisecond

// End implements hub.Link.
func (l *link) End(final int) {
	l.session.post(writerClose.draft().number("RS_Stream", l.handle).number("FinalTimestep", final))
	l.session.enqueue(func() error {
		time.AfterFunc(closeTime, l.stopLingering)
		return nil
	})
}

// Drop implements hub.Link.
func (l *link) Drop(error) { l.session.conn.hangUp() }
