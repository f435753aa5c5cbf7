package transport_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/transport"
)

// spyComm counts the messages that are sent on the Comms split from it.
type spyComm struct {
	transport.Comm
	sent  *atomic.Int64
	first *atomic.Pointer[byte]
}

func (s spyComm) Split(ctx context.Context, colour, key int) (transport.Comm, error) {
	comm, err := s.Comm.Split(ctx, colour, key)
	s.sent.Store(0)
	return spyComm{comm, s.sent, s.first}, err
}

func (s spyComm) Send(to, tag int, data []byte) transport.Request {
	if tag <= transport.MaxTag && s.sent.Add(1) == 1 {
		s.first.Store(&data[0])
	}
	return s.Comm.Send(to, tag, data)
}

func TestHaloBatchesUpToTheLimit(t *testing.T) {
	// To the other rank go a face of 8 bytes and two corners of 1, for each field.
	for _, c := range []struct {
		limit   int
		flush   bool
		sent    [3]int64 // after each field
		inPlace bool
	}{
		{limit: 0, sent: [3]int64{0, 0, 1}},
		{limit: 0, flush: true, sent: [3]int64{1, 2, 3}},
		{limit: 20, sent: [3]int64{0, 1, 2}},
		{limit: 1, sent: [3]int64{3, 6, 9}, inPlace: true},
	} {
		require.NoError(t, transport.Run(t.Context(), 2, func(ctx context.Context, comm transport.Comm) error {
			spy := spyComm{comm, new(atomic.Int64), new(atomic.Pointer[byte])}
			halo, err := transport.NewHalo[uint8](ctx, spy, transport.HaloSpec{
				Shape: []int{2, 8}, Width: []int{1, 1}, Periodic: []bool{false, true}, Corners: true, Fields: 3, BatchLimit: c.limit,
			})
			if err != nil {
				return err
			}
			var fields [3][30]uint8
			for f, want := range c.sent {
				assert.NoError(t, halo.Start(ctx, memspace.Wrap(fields[f][:])))
				if c.flush {
					assert.NoError(t, halo.Flush(ctx))
				}
				assert.Equal(t, want, spy.sent.Load(), "%+v, field %d", c, f)
			}
			assert.Equal(t, c.inPlace, spy.first.Load() == &fields[0][18], "%+v", c)
			return errors.Join(halo.Wait(ctx), halo.Close())
		}))
	}
}

// idleComm completes every message at once, so that only the halo can allocate.
type idleComm struct {
	transport.Comm
	done [8]idleRequest
}

type idleRequest int

func (r *idleRequest) Wait(context.Context) (int, error) { return int(*r), nil }

func (c *idleComm) Split(context.Context, int, int) (transport.Comm, error) { return c, nil }

func (c *idleComm) Send(to, tag int, data []byte) transport.Request {
	if tag > transport.MaxTag {
		return c.Comm.Send(to, tag, data)
	}
	return &c.done[0]
}

func (c *idleComm) Receive(from, tag int, into []byte) transport.Request {
	if tag > transport.MaxTag {
		return c.Comm.Receive(from, tag, into)
	}
	c.done[tag] = idleRequest(len(into))
	return &c.done[tag]
}

func TestHaloExchangeDoesNotAllocate(t *testing.T) {
	require.NoError(t, transport.Run(t.Context(), 2, func(ctx context.Context, comm transport.Comm) error {
		halo, err := transport.NewHalo[float64](ctx, &idleComm{Comm: comm}, transport.HaloSpec{
			Shape: []int{8, 8, 8}, Width: []int{1, 1, 1}, Periodic: []bool{true, true, true},
			Transpose: []bool{true, false, false}, Corners: true,
		})
		if err != nil || comm.Rank() != 0 {
			return err
		}
		u := memspace.Wrap(make([]float64, 6*10*10))
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = errors.Join(err, halo.Start(ctx, u), halo.Wait(ctx)) }))
		return err
	}))
}
