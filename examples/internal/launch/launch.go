// Package launch lets one example run under mpirun and without it.
package launch

import (
	"context"

	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// Ranks calls rank on each rank. Under an MPI launcher, those are the launcher's
// processes. Otherwise they are the given number of goroutines.
func Ranks(ctx context.Context, goroutines int, rank func(context.Context, transport.Comm) error) error {
	if mpi.Launched() {
		return mpi.Run(ctx, rank)
	}
	return transport.Run(ctx, goroutines, rank)
}
