//go:build cgo && linux

package main

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/paso/paso/transport"
)

// MPI does not tell a rank that the one it waits for has given up. So a rank that cuts a collective call
// short sends its peers an empty message, the farewell, and any wait that lasts long listens for one.
const (
	farewellTag = transport.MaxTag + 700
	listenAfter = 100 * time.Millisecond
)

var errPeerLeft = errors.New("that rank has given up, or abandoned the dataset")

func (r *ranks) notePeer(peer int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.peerHasLeft == nil {
		r.peerHasLeft = map[int]bool{}
	}
	if _, isKnown := r.peerHasLeft[peer]; !isKnown {
		r.peerHasLeft[peer] = false
	}
}

func (r *ranks) noteCutShort() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.isCutShort = true
}

// sayFarewell does not wait for the peers, which may never listen.
func (r *ranks) sayFarewell() {
	r.mutex.Lock()
	var peers []int
	if r.isCutShort {
		peers = slices.Collect(maps.Keys(r.peerHasLeft))
	}
	r.isCutShort = false
	r.mutex.Unlock()
	for _, peer := range peers {
		farewell := &message{ranks: r, peer: peer, tag: farewellTag}
		if farewell.start(nil) == nil {
			_, _ = farewell.poll() // this rank has an error of its own to report
		}
	}
}

// listener watches for a farewell during one wait.
type listener struct {
	since    time.Time
	farewell *message // or nil, until the wait has lasted
}

// peerHasLeft is called between the polls of a message.
func (l *listener) peerHasLeft(awaited *message) bool {
	r := awaited.ranks
	if l.since.IsZero() {
		l.since = time.Now()
	}
	switch {
	case time.Since(l.since) < listenAfter:
		return false
	case l.farewell == nil:
		l.farewell = r.receive(awaited.peer, farewellTag, nil)
	case l.farewell.isUnderWay():
		_, l.farewell.err = l.farewell.poll()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if l.farewell.isDone() {
		r.peerHasLeft[awaited.peer] = true
	}
	return r.peerHasLeft[awaited.peer]
}

func (l *listener) stop() {
	m := l.farewell
	if m == nil || !m.isUnderWay() || !m.withdraw() {
		return
	}
	m.finish()
	if m.isDone() {
		m.ranks.mutex.Lock()
		defer m.ranks.mutex.Unlock()
		m.ranks.peerHasLeft[m.peer] = true
	}
}
