//go:build linux

package main

/*
#include "paso.h"
#include "process.h"

// Go cannot call a pointer to a C function.
static int split_ranks(const paso_ranks *r, int colour, int key, paso_ranks *part) { return r->split(r->group, colour, key, part); }
static void release_ranks(const paso_ranks *r) { r->release(r->group); }
static void explain_code(const paso_ranks *r, int code, char *text, size_t room) { r->explain(code, text, room); }
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/paso/paso/transport"
)

// ranks is a transport.Comm over the callbacks of a paso_ranks.
type ranks struct {
	c C.paso_ranks
	// isOwn says that it was split off. The program releases the group that it has lent.
	isOwn bool

	mutex    sync.Mutex
	isClosed bool
	// pending counts the messages under way, and those that were given up. With any, the
	// group is never released: MPI would pass the stray messages on to a later one.
	pending int
	// peerHasLeft has the ranks that messages went to or came from.
	peerHasLeft map[int]bool
	// isCutShort says that this rank has left a collective call, and owes its peers a farewell.
	isCutShort bool
}

var errRanksClosed = invalid("the communicator is closed")

// joinRanks returns the communicator of paso_options.ranks, or nil for this process alone.
func joinRanks(c *C.paso_ranks) (transport.Comm, error) {
	switch {
	case c == nil:
		return nil, nil
	case c.rank < 0 || c.rank >= c.size:
		return nil, invalid("the ranks are not filled in, or were released: they have rank %d of %d", c.rank, c.size)
	case c.size == 1:
		return nil, nil
	case c.send == nil || c.receive == nil || c.test == nil || c.withdraw == nil ||
		c.split == nil || c.release == nil || c.explain == nil:
		return nil, isNull("a function of the ranks")
	}
	return &ranks{c: *c}, nil
}

func (r *ranks) Rank() int { return int(r.c.rank) }
func (r *ranks) Size() int { return int(r.c.size) }

// CallerOnly keeps the engine from using the ranks in the background.
func (r *ranks) CallerOnly() bool { return r.c.any_thread == 0 }

// enter counts a call as pending until leave, if it may be made.
func (r *ranks) enter() error {
	if r.CallerOnly() && C.paso_is_callers_thread() == 0 {
		return fmt.Errorf("this needs MPI_Init_thread with MPI_THREAD_MULTIPLE: %w", errors.ErrUnsupported)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.isClosed {
		return errRanksClosed
	}
	r.pending++
	return nil
}

func (r *ranks) leave() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pending--
}

func (r *ranks) hasClosed() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.isClosed
}

func (r *ranks) Split(ctx context.Context, colour, key int) (transport.Comm, error) {
	if colour > math.MaxInt32 || key < 0 || key > math.MaxInt32 {
		return nil, invalid("colour %d or key %d is out of range for MPI", colour, key)
	}
	// Early ranks wait here, since in MPI's split they would spin.
	if err := transport.Barrier(ctx, r); err != nil {
		return nil, err
	}
	if err := r.enter(); err != nil {
		return nil, err
	}
	defer r.leave()
	part := &ranks{isOwn: true}
	if colour < 0 { // those that want no group make one, and drop it
		err := r.errorOf(C.split_ranks(&r.c, math.MaxInt32, 0, &part.c))
		if err != nil {
			return nil, err
		}
		return nil, part.Close()
	}
	if err := r.errorOf(C.split_ranks(&r.c, C.int(colour), C.int(key), &part.c)); err != nil {
		return nil, err
	}
	return part, nil
}

func (r *ranks) Close() error {
	r.sayFarewell()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	mayCall := !r.CallerOnly() || C.paso_is_callers_thread() != 0
	if r.isOwn && !r.isClosed && r.pending == 0 && mayCall {
		C.release_ranks(&r.c)
	}
	r.isClosed = true
	return nil
}

func (r *ranks) errorOf(code C.int) error {
	if code == 0 {
		return nil
	}
	var text [1024]C.char
	C.explain_code(&r.c, code, &text[0], C.size_t(len(text)-1))
	return errors.New(C.GoString(&text[0]))
}
