//go:build linux

package main

/*
#include "paso.h"

typedef struct {
    uint64_t request;
    int is_receive;
    int done;
    size_t size;
} progress;

static int start_message(const paso_ranks *r, progress *p, int peer, int tag, void *data) {
    if (p->is_receive) {
        return r->receive(r->group, peer, tag, data, p->size, &p->request);
    }
    return r->send(r->group, peer, tag, data, p->size, &p->request);
}

static int test_message(const paso_ranks *r, progress *p) { return r->test(&p->request, &p->done, p->is_receive ? &p->size : NULL); }
static int withdraw_message(const paso_ranks *r, progress *p) { return r->withdraw(&p->request, &p->done, &p->size); }
*/
import "C"

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/paso/paso/internal/system/pace"
	"github.com/paso/paso/transport"
)

// message is a transport.Request of ranks.
type message struct {
	ranks    *ranks
	peer     int
	tag      int
	progress C.progress
	memory   runtime.Pinner
	err      error // why it could not start
}

// abandoned keeps the memory of the messages that MPI has not finished with, and never will.
var abandoned sync.Map

func (r *ranks) Send(to, tag int, data []byte) transport.Request {
	m := &message{ranks: r, peer: to, tag: tag}
	m.err = m.start(data)
	return m
}

func (r *ranks) Receive(from, tag int, into []byte) transport.Request {
	return r.receive(from, tag, into)
}

func (r *ranks) receive(from, tag int, into []byte) *message {
	m := &message{ranks: r, peer: from, tag: tag, progress: C.progress{is_receive: 1}}
	m.err = m.start(into)
	return m
}

func (m *message) start(data []byte) error {
	if err := m.ranks.enter(); err != nil {
		return err
	}
	m.ranks.notePeer(m.peer)
	m.progress.size = C.size_t(len(data))
	var address unsafe.Pointer
	if len(data) > 0 {
		address = unsafe.Pointer(&data[0])
		m.memory.Pin(address)
	}
	err := m.errorOf(C.start_message(&m.ranks.c, &m.progress, C.int(m.peer), C.int(m.tag), address))
	if err != nil {
		m.finish()
	}
	return err
}

func (m *message) finish() {
	m.memory.Unpin()
	m.ranks.leave()
}

func (m *message) errorOf(code C.int) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("exchanging a message with rank %d: %w", m.peer, m.ranks.errorOf(code))
}

func (m *message) isDone() bool     { return m.progress.done != 0 }
func (m *message) isUnderWay() bool { return m.err == nil && !m.isDone() }

// poll reports whether the message is done. After that, or an error, it must not be called again.
func (m *message) poll() (bool, error) {
	if err := m.errorOf(C.test_message(&m.ranks.c, &m.progress)); err != nil {
		abandoned.Store(m, nil)
		return false, err
	}
	if m.progress.done == 0 {
		return false, nil
	}
	m.finish()
	return true, nil
}

// withdraw ends a receive, and reports whether MPI has let go of it.
func (m *message) withdraw() bool {
	if m.progress.is_receive == 0 || C.withdraw_message(&m.ranks.c, &m.progress) != 0 {
		abandoned.Store(m, nil)
		return false
	}
	return true
}

func (m *message) Wait(ctx context.Context) (int, error) {
	if m.err != nil {
		return 0, m.err
	}
	pacer := pace.Pacer{LockedThread: true}
	var farewell listener
	defer farewell.stop()
	peerHasLeft := false
	for {
		done, err := m.poll()
		switch {
		case err != nil:
			return 0, err
		case done:
			return int(m.progress.size), nil
		case peerHasLeft: // and the poll since then has not found its last message either
			return m.giveUp(fmt.Errorf("waiting for rank %d: %w", m.peer, errPeerLeft))
		case !pacer.Pause():
		case ctx.Err() != nil:
			return m.giveUp(fmt.Errorf("waiting for rank %d: %w", m.peer, context.Cause(ctx)))
		case m.ranks.hasClosed():
			return m.giveUp(errRanksClosed)
		default:
			peerHasLeft = farewell.peerHasLeft(m)
		}
	}
}

// giveUp withdraws a receive. MPI cannot take back a send.
func (m *message) giveUp(reason error) (int, error) {
	if m.withdraw() {
		if m.progress.done != 0 {
			m.finish()
			return int(m.progress.size), nil
		}
		m.memory.Unpin() // it stays pending, since the message may still come
	}
	if m.tag > transport.MaxTag {
		m.ranks.noteCutShort()
	}
	return 0, reason
}
