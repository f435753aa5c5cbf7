package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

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
func timeOnRanks(cmd *cobra.Command, name, path string, work func(workload, *meter) error) error {
	w, err := findWorkload(name)
	if err != nil {
		return err
	}
	rank := func(ctx context.Context, comm transport.Comm) error {
		m := &meter{ctx: ctx, comm: comm, path: path}
		if err := work(w, m); err != nil {
			return err
		}
		if err := transport.Barrier(ctx, comm); err != nil || comm.Rank() != 0 {
			return err
		}
		took := time.Since(m.began)
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %.6f %.10g\n", name, took.Seconds(), m.check)
		return err
	}
	if mpi.Launched() {
		return mpi.Run(cmd.Context(), rank)
	}
	return rank(cmd.Context(), transport.Self())
}
