package transport_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/testing/devicetest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

func TestHaloUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, launcher mpitest.Launcher) {
		for ranks := 1; ranks <= 4; ranks++ {
			t.Run(fmt.Sprint(ranks), func(t *testing.T) {
				launcher.Run(t, ranks, func(ctx context.Context, comm transport.Comm) error {
					assert.Implements(t, (*transport.DeviceComm)(nil), comm)
					err := errors.Join(checkSeededHalos(ctx, comm, nil, nil), checkSeededHalos(ctx, comm, devicetest.New(), nil))
					if ranks == 3 {
						err = errors.Join(err, checkHaloMistakes(ctx, t, comm))
					}
					return err
				})
			})
		}
	})
}

func checkSeededHalos(ctx context.Context, comm transport.Comm, space memspace.Space, stream *memspace.Stream) error {
	for seed := range 2 * len(haloChecks) {
		grid, err := selection.BalancedGrid(comm.Size(), 1+seed%5)
		if err != nil {
			return err
		}
		spec := rapid.Custom(func(t *rapid.T) transport.HaloSpec { return drawHalo(t, grid) }).Example(seed)
		spec.Space, spec.Stream = space, stream
		if err := haloChecks[seed%len(haloChecks)](ctx, comm, spec); err != nil {
			return err
		}
	}
	// These faces are too large for MPI to send before their receives have started.
	return checkHaloOf[float64](ctx, comm, transport.HaloSpec{
		Shape: []int{4, 10000}, Grid: selection.Grid{comm.Size(), 1}, Width: []int{2, 1},
		Periodic: []bool{true, true}, Transpose: []bool{false, true}, Corners: true, Fields: 2, BatchLimit: 1 << 20,
		Space: space, Stream: stream,
	})
}
