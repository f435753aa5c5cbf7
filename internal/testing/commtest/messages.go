package commtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/transport"
)

func lengths(r rank) {
	for _, size := range sizes {
		into := make([]byte, size+9)
		send, receive := r.Send(r.right, 0, pattern(r.Rank(), size)), r.Receive(r.left, 0, into)
		r.Equal(size, r.wait(receive))
		r.Equal(size, r.wait(send))
		r.same(append(pattern(r.left, size), make([]byte, 9)...), into)
	}
}

// order has short messages behind long ones, and waits for the last first.
func order(r rank) {
	var requests []transport.Request
	var buffers [][]byte
	size := func(i int) int { return sizes[i*7%len(sizes)] }
	for i := range 30 {
		requests = append(requests, r.Send(r.right, 5, pattern(i, size(i))))
	}
	for i := range 30 {
		buffers = append(buffers, make([]byte, size(i)))
		requests = append(requests, r.Receive(r.left, 5, buffers[i]))
	}
	for i := range requests {
		r.wait(requests[len(requests)-1-i])
	}
	for i, got := range buffers {
		r.same(pattern(i, size(i)), got)
	}
}

func tags(r rank) {
	low, high := r.Send(r.right, 0, []byte{1}), r.Send(r.right, transport.MaxTag, []byte{2})
	r.NoError(transport.Barrier(r.ctx, r))
	got := make([]byte, 2)
	r.wait(r.Receive(r.left, transport.MaxTag, got[:1]))
	r.wait(r.Receive(r.left, 0, got[1:]))
	r.Equal([]byte{2, 1}, got)
	r.wait(low)
	r.wait(high)
}

func tooLong(r rank) {
	for _, size := range []int{10, 100_000} {
		memory := make([]byte, size)
		send := r.Send(r.right, 1, pattern(1, size))
		err := r.failure(r.Receive(r.left, 1, memory[:size/2]))
		r.ErrorIs(err, errs.ErrInvalid)
		r.ErrorContains(err, fmt.Sprintf("rank %d", r.left))
		if !strings.Contains(err.Error(), "Open MPI may have written past the buffer") {
			r.same(make([]byte, size/2), memory[size/2:])
		}
		r.wait(send)
	}
	lengths(r)
}

func misuse(r rank) {
	// Some of these are MPI's wildcards.
	for _, bad := range [][2]int{{-1, 0}, {-2, 0}, {r.Size(), 0}, {0, -1}, {0, 1 << 15}} {
		r.ErrorIs(r.failure(r.Send(bad[0], bad[1], nil)), errs.ErrInvalid)
		r.ErrorIs(r.failure(r.Receive(bad[0], bad[1], nil)), errs.ErrInvalid)
	}
	send := r.Send(r.Rank(), 0, nil)
	r.wait(r.Receive(r.Rank(), 0, nil))
	r.wait(send)
	r.ErrorIs(r.failure(send), errs.ErrInvalid)

	r.NoError(r.Close())
	r.NoError(r.Close())
	r.ErrorIs(r.failure(r.Send(0, 0, nil)), errs.ErrInvalid)
	r.ErrorIs(r.failure(r.Receive(0, 0, nil)), errs.ErrInvalid)
}

var errGaveUp = errors.New("gave up")

func (r rank) impatient() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(r.ctx, 5*time.Millisecond, errGaveUp)
}

func cancelledReceive(r rank) {
	ctx, cancel := r.impatient()
	defer cancel()
	first, second := []byte{0}, []byte{0}
	_, err := r.Receive(r.left, 3, first).Wait(ctx)
	r.ErrorIs(err, errGaveUp)
	r.NoError(transport.Barrier(r.ctx, r))

	send := r.Send(r.right, 3, []byte{9})
	r.wait(r.Receive(r.left, 3, second))
	r.wait(send)
	r.Equal([]byte{0, 9}, append(first, second...))
}

func closeUnderWait(r rank) {
	receive := r.Receive(r.Rank(), 0, nil)
	var closing errgroup.Group
	closing.Go(r.Close)
	r.ErrorIs(r.failure(receive), errs.ErrInvalid)
	r.NoError(closing.Wait())
}

// goroutines has collective calls and Splits going on in the background on two
// Comms, while several goroutines exchange messages on a third.
func goroutines(r rank) {
	var all errgroup.Group
	for range 2 {
		comm := r.split(0, 0)
		all.Go(func() error { return errors.Join(sumRepeatedly(r.ctx, comm), comm.Close()) })
	}
	for tag := range 3 {
		all.Go(func() error {
			for i := range 24 {
				size := sizes[i%(len(sizes)-1)]
				got := make([]byte, size)
				send := r.Send(r.right, tag, pattern(tag+r.Rank(), size))
				if err := errors.Join(r.failure(r.Receive(r.left, tag, got)), r.failure(send)); err != nil {
					return err
				}
				if string(got) != string(pattern(tag+r.left, size)) {
					return fmt.Errorf("message %d with tag %d is wrong", i, tag)
				}
			}
			return nil
		})
	}
	r.NoError(all.Wait())
}

func sumRepeatedly(ctx context.Context, parent transport.Comm) error {
	comm, err := parent.Split(ctx, 0, 0)
	if err != nil {
		return err
	}
	for i := range 30 {
		sum := []int{i}
		if err := transport.AllReduce(ctx, comm, transport.Sum, sum); err != nil {
			return err
		}
		if sum[0] != i*comm.Size() {
			return fmt.Errorf("sum %d is %d", i, sum[0])
		}
	}
	return comm.Close()
}
