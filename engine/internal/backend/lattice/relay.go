package lattice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/paso/paso/internal/base/wire"
)

// operation is what a rank asks of its leader.
type operation int

const (
	done operation = iota
	read
	write
	flush
)

const (
	relayTag = 0
	// goneTag is that of a leader's word that it serves no more. Under MPI nothing else would tell.
	goneTag = 1
	// pagesTag is that of the parts of pages, on their way to the owner.
	pagesTag = 2
	// farewell is how long a rank that gives up tries to say so.
	farewell = time.Second
	// maxRelayed is the most bytes in one request.
	maxRelayed = 1 << 20
	// maxStatus has room for any error about a path.
	maxStatus = 16 << 10
)

// startRelay has a leader serve its followers, and a follower watch for its leader to give up.
func (a *access) startRelay(ctx context.Context) {
	a.ctx, a.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	if a.file == nil {
		a.serving.Go(func() {
			if _, err := a.comm.Receive(a.leader, goneTag, nil).Wait(a.ctx); err == nil {
				a.cancel(fmt.Errorf("rank %d, which has the file open for this one, has given up", a.leader))
			}
		})
		return
	}
	for rank := a.leader + 1; rank < min(a.leader+a.groupSize, a.request.Team.Size()); rank++ {
		a.serving.Go(func() {
			a.serve(rank)
			if a.ctx.Err() != nil {
				a.sendLast(rank, goneTag, nil)
			}
		})
	}
}

// sendLast sends a message also after a.ctx has ended.
func (a *access) sendLast(to, tag int, b []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.ctx), farewell)
	defer cancel()
	_, _ = a.comm.Send(to, tag, b).Wait(ctx) // a rank that has gone needs no telling
}

func (a *access) send(to int, b []byte) error {
	_, err := a.comm.Send(to, relayTag, b).Wait(a.ctx)
	return err
}

func (a *access) receive(from int, b []byte) ([]byte, error) {
	n, err := a.comm.Receive(from, relayTag, b).Wait(a.ctx)
	return b[:n], err
}

func question(op operation, offset, size int) (w wire.Writer) {
	w.Ints([]int{int(op), offset, size})
	return w
}

// relay has the leader do an operation.
func (a *access) relay(op operation, b []byte, offset int) error {
	for {
		n := min(len(b), maxRelayed)
		if err := a.ask(op, b[:n], offset); err != nil {
			return cmp.Or(context.Cause(a.ctx), err)
		}
		if n == len(b) {
			return nil
		}
		b = b[n:]
		offset += n
	}
}

func (a *access) ask(op operation, b []byte, offset int) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.ctx.Err(); err != nil {
		return err
	}
	err := a.send(a.leader, question(op, offset, len(b)))
	if err == nil && op == write {
		err = a.send(a.leader, b)
	}
	if err != nil {
		return err
	}
	status, err := a.receive(a.leader, make([]byte, maxStatus))
	if err == nil {
		err = wire.NewReader(status).Failure()
	}
	if err == nil && op == read {
		_, err = a.receive(a.leader, b)
	}
	return err
}

// serve returns when the rank is done, or gone. That rank reports what went wrong.
func (a *access) serve(rank int) {
	var buffer []byte
	head := make([]byte, 64)
	for {
		message, err := a.receive(rank, head)
		asked := wire.NewReader(message).Ints()
		if err != nil || len(asked) != 3 || operation(asked[0]) == done {
			return
		}
		op, offset, size := operation(asked[0]), asked[1], asked[2]
		buffer = slices.Grow(buffer[:0], size)[:size]
		if a.answer(rank, op, buffer, offset) != nil {
			return
		}
	}
}

// answer does an operation for a rank. It fails only if that cannot be reached.
func (a *access) answer(rank int, op operation, buffer []byte, offset int) error {
	var failure error
	switch op {
	case read:
		failure = a.readAt(a.ctx, buffer, offset)
	case write:
		if _, err := a.receive(rank, buffer); err != nil {
			return err
		}
		failure = a.writeAt(buffer, offset)
	default:
		failure = a.sync()
	}
	var status wire.Writer
	status.Error(failure)
	err := a.send(rank, status)
	if err == nil && op == read && failure == nil {
		err = a.send(rank, buffer)
	}
	return err
}
