package transport_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// haloErrors returns each rank's error. All ranks stay until the last has
// finished, so that none is freed by another's exit.
func haloErrors(t *testing.T, ranks int, rank func(context.Context, transport.Comm) error) []error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	results := make([]error, ranks)
	require.NoError(t, transport.Run(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
		results[comm.Rank()] = rank(ctx, comm)
		return transport.Barrier(ctx, comm)
	}))
	return results
}

func ringHalo() transport.HaloSpec {
	return transport.HaloSpec{Shape: []int{6, 4}, Grid: selection.Grid{3, 1}, Width: []int{1, 1}, Periodic: []bool{true, false}}
}

func TestHaloSettingsOfOneRankFailAll(t *testing.T) {
	type spec = transport.HaloSpec
	for want, spoil := range map[string]func(*spec){
		"Shape:[6 5]":            func(s *spec) { s.Shape[1] = 5 },
		"Grid:[1 3]":             func(s *spec) { s.Grid = selection.Grid{1, 3} },
		"Width:[2 1]":            func(s *spec) { s.Width[0] = 2 },
		"Periodic:[false false]": func(s *spec) { s.Periodic = nil },
		"Corners:true":           func(s *spec) { s.Corners = true },
		"Transpose:[true false]": func(s *spec) { s.Transpose = []bool{true, false} },
		"Fields:2":               func(s *spec) { s.Fields = 2 },
		"BatchLimit:1}":          func(s *spec) { s.BatchLimit = 1 },
		"1 to 5 axes":            func(s *spec) { s.Shape = make([]int, 6) },
		"the 2 axes":             func(s *spec) { s.Width = nil },
		"the 3 ranks":            func(s *spec) { s.Grid[1] = 2 },
		"negative":               func(s *spec) { s.Width[1] = -1 },
		"Fields is -1":           func(s *spec) { s.Fields = -1 },
		"an int can count":       func(s *spec) { s.Shape = []int{1 << 40, 1 << 40} },
		"separate boxes":         func(s *spec) { s.Width[0] = 1 << 40 },
	} {
		for _, err := range haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) error {
			s := ringHalo()
			if comm.Rank() == 1 {
				spoil(&s)
			}
			_, err := transport.NewHalo[float64](ctx, comm, s)
			return err
		}) {
			assert.ErrorContains(t, err, "rank 1")
			assert.ErrorContains(t, err, want)
		}
	}
	for _, err := range haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) (err error) {
		if comm.Rank() == 2 {
			_, err = transport.NewHalo[int64](ctx, comm, ringHalo())
		} else {
			_, err = transport.NewHalo[float64](ctx, comm, ringHalo())
		}
		return err
	}) {
		assert.ErrorIs(t, err, errs.ErrInvalid)
		assert.ErrorContains(t, err, "rank 2 has int64")
	}
}

// checkHaloMistakes has rank 1 of a ring of three spoil some exchanges. Its neighbours
// must hear of it, and the next exchange must be sound.
func checkHaloMistakes(ctx context.Context, t assert.TestingT, comm transport.Comm) error {
	for _, limit := range []int{1, 1 << 20} {
		spec := ringHalo()
		spec.Shape[1], spec.Fields, spec.BatchLimit = 20000, 2, limit
		halo, err := transport.NewHalo[float64](ctx, comm, spec)
		if err != nil {
			return err
		}
		field := func() []float64 { return slices.Repeat([]float64{float64(comm.Rank())}, 4*20002) }
		for _, mistake := range []func() error{
			func() error { return halo.Start(ctx, memspace.Wrap(field()[1:])) },
			func() error { return halo.Start(ctx, memspace.Wrap(field()), memspace.Buffer[float64]{}) },
			func() error {
				return errors.Join(halo.Start(ctx, memspace.Wrap(field())), halo.Flush(ctx), halo.Wait(ctx))
			},
		} {
			u := field()
			exchange := func() error {
				return errors.Join(halo.Start(ctx, memspace.Wrap(field()), memspace.Wrap(u)), halo.Wait(ctx))
			}
			if comm.Rank() == 1 {
				assert.ErrorIs(t, mistake(), errs.ErrInvalid)
			} else {
				assert.ErrorContains(t, exchange(), "rank 1 gave up")
			}
			assert.NoError(t, exchange())
			assert.Equal(t, float64((comm.Rank()+2)%3), u[1])
		}
		assert.NoError(t, halo.Close())
	}
	return nil
}

func TestHaloMistakeReachesTheNeighbours(t *testing.T) {
	require.NoError(t, errors.Join(haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) error {
		return checkHaloMistakes(ctx, t, comm)
	})...))
}

func TestHaloCallsOutOfOrder(t *testing.T) {
	ctx := t.Context()
	halo, err := transport.NewHalo[int32](ctx, transport.Self(), transport.HaloSpec{Shape: []int{2}, Width: []int{1}})
	require.NoError(t, err)
	u := memspace.Wrap(make([]int32, 4))
	assert.ErrorContains(t, halo.Wait(ctx), "no exchange")
	assert.ErrorContains(t, halo.Start(ctx, u, u), "more than the 1 fields")
	require.NoError(t, halo.Start(ctx, u))
	assert.ErrorContains(t, halo.Close(), "under way")
	assert.NoError(t, halo.Close())
	assert.ErrorContains(t, halo.Start(ctx, u), "closed")
}

func TestHaloWaitEndsWithItsContext(t *testing.T) {
	results := haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) error {
		halo, err := transport.NewHalo[int8](ctx, comm, ringHalo())
		if err != nil || comm.Rank() != 0 {
			return err
		}
		u := memspace.Wrap(make([]int8, 4*6))
		short, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, errors.Join(halo.Start(ctx, u), halo.Wait(short)), context.DeadlineExceeded)
		return halo.Start(ctx, u)
	})
	assert.ErrorIs(t, results[0], context.DeadlineExceeded, "the first error sticks")
}

func TestHaloOfTooManyBoxesIsRefused(t *testing.T) {
	_, err := transport.NewHalo[int8](t.Context(), transport.Self(), transport.HaloSpec{
		Shape: []int{1, 1}, Width: []int{60000, 60000}, Periodic: []bool{true, true},
	})
	assert.ErrorIs(t, err, errors.ErrUnsupported)

	for _, err := range haloErrors(t, 3, func(ctx context.Context, comm transport.Comm) error {
		spec := ringHalo()
		spec.Periodic[1], spec.Corners, spec.Fields, spec.BatchLimit = true, true, 11000, 1
		_, err := transport.NewHalo[int8](ctx, comm, spec)
		return err
	}) {
		assert.ErrorContains(t, err, "more than 32000 messages")
	}
}
