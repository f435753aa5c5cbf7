package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

// A meter holds what one rank's run of a workload reports. As in the peer, the
// clock starts when all ranks are ready, and stops when all are done.
type meter struct {
	ctx   context.Context
	comm  transport.Comm
	path  string
	began time.Time
	check float64
}

func (m *meter) start() error {
	err := transport.Barrier(m.ctx, m.comm)
	m.began = time.Now()
	return err
}

// timeOnRanks runs a workload on the launcher's ranks, or alone, and has rank 0 print the result.
func timeOnRanks(ctx context.Context, out io.Writer, name, path string, work func(*meter) error) error {
	return withWorld(ctx, func(ctx context.Context, comm transport.Comm) error {
		m := &meter{ctx: ctx, comm: comm, path: path}
		if err := work(m); err != nil {
			return err
		}
		if err := transport.Barrier(ctx, comm); err != nil || comm.Rank() != 0 {
			return err
		}
		took := time.Since(m.began)
		_, err := fmt.Fprintf(out, "%s %.6f %.10g\n", name, took.Seconds(), m.check)
		return err
	})
}

// withWorld loads MPI only under a launcher, so that one rank needs none.
func withWorld(ctx context.Context, f func(context.Context, transport.Comm) error) error {
	if mpi.Launched() {
		return mpi.Run(ctx, f)
	}
	return f(ctx, transport.Self())
}
