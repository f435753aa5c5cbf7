package mpi

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/internal/envelope"
)

// comm is an MPI communicator that paso owns.
type comm struct {
	lib        *library
	handle     uintptr
	rank, size int

	// inUse keeps Close from freeing the handle under a call that starts a message.
	inUse  sync.RWMutex
	closed atomic.Bool
	// pending counts the calls under way and those that were given up. While
	// there is one the handle is never freed, for MPI would give its identity, and
	// with it the stray messages, to a later communicator.
	pending atomic.Int64
}

func (l *library) duplicate(original uintptr) (transport.Comm, error) {
	if original == 0 || original == l.nullComm {
		return nil, errs.Invalid("cannot adopt the null communicator")
	}
	var inter int32
	if err := l.errorOf("MPI_Comm_test_inter", call(l.commTestInter, in(original), out(&inter))); err != nil {
		return nil, err
	}
	if inter != 0 {
		return nil, errs.Unsupported("cannot adopt an intercommunicator")
	}
	var handle uintptr
	if err := l.errorOf("MPI_Comm_dup", call(l.commDup, in(original), out(&handle))); err != nil {
		return nil, err
	}
	return l.newComm(handle)
}

func (l *library) newComm(handle uintptr) (transport.Comm, error) {
	if err := l.returnErrors(handle); err != nil {
		return nil, err
	}
	return &comm{lib: l, handle: handle, rank: int(callForInt(l.commRank, in(handle))), size: int(callForInt(l.commSize, in(handle)))}, nil
}

func (c *comm) Rank() int { return c.rank }
func (c *comm) Size() int { return c.size }

func (c *comm) Close() error {
	c.inUse.Lock()
	defer c.inUse.Unlock()
	if c.closed.Swap(true) || c.pending.Load() > 0 || callForInt(c.lib.isFinalized) != 0 {
		return nil
	}
	handle := c.handle
	return c.lib.errorOf("MPI_Comm_free", call(c.lib.commFree, out(&handle)))
}

// enter counts a call as pending, if the handle may be used.
func (c *comm) enter() error {
	c.inUse.RLock()
	defer c.inUse.RUnlock()
	switch {
	case c.closed.Load():
		return envelope.ErrClosed
	case c.lib.finalized.Load():
		return errFinalized
	}
	c.pending.Add(1)
	return nil
}

func (c *comm) Split(ctx context.Context, colour, key int) (transport.Comm, error) {
	colour, key, err := c.narrowSplit(ctx, colour, key)
	if err != nil {
		return nil, err
	}
	if err := c.enter(); err != nil {
		return nil, err
	}
	// MPI has no split that can be polled. All ranks were here a moment ago, but
	// one may have given up since.
	var handle uintptr
	done := make(chan int32, 1)
	c.lib.blocked.Add(1)
	go func() {
		code := call(c.lib.commSplit, in(c.handle), in(colour), in(key), out(&handle))
		c.lib.blocked.Add(-1)
		done <- code
	}()
	select {
	case <-ctx.Done():
		_ = c.Close() // frees nothing, so it cannot fail
		return nil, fmt.Errorf("waiting for the other ranks to split: %w", context.Cause(ctx))
	case code := <-done:
		c.pending.Add(-1)
		if code != 0 || colour < 0 {
			return nil, c.lib.errorOf("MPI_Comm_split", code)
		}
		return c.lib.newComm(handle)
	}
}

// narrowSplit turns a colour and a key into two that fit a C int. It is also where
// early ranks wait, without spinning as they would in MPI_Comm_split.
func (c *comm) narrowSplit(ctx context.Context, colour, key int) (int, int, error) {
	messages, err := transport.Gather(ctx, c, 0, envelope.SplitMessage(colour, key))
	if err != nil {
		return 0, 0, err
	}
	answers := slices.Repeat([][]byte{envelope.SplitMessage(undefined, 0)}, len(messages))
	for _, ranks := range envelope.Divide(messages) {
		for newRank, rank := range ranks {
			answers[rank] = envelope.SplitMessage(ranks[0], newRank)
		}
	}
	answer, err := transport.Scatter(ctx, c, 0, answers)
	colour, key = envelope.ParseSplit(answer)
	return colour, key, err
}
