package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

func haloRankCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rank ROUNDS AXIS WIDTH EXTENT...",
		Short: "Be one of paso's ranks, under mpirun",
		Args:  cobra.RangeArgs(5, 6),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			n := make([]int, len(args))
			for i, arg := range args {
				if n[i], err = strconv.Atoi(arg); err != nil {
					return err
				}
			}
			c := haloCase{n[0], n[1], n[2], n[3:]}
			if c.rounds < 1 || c.axis < 0 || c.axis >= len(c.interior) {
				return fmt.Errorf("ROUNDS must be at least 1, and AXIS from 0 to %d", len(c.interior)-1)
			}
			return mpi.Run(cmd.Context(), func(ctx context.Context, comm transport.Comm) error {
				return c.run(ctx, comm, cmd.OutOrStdout())
			})
		},
	}
}

func (c haloCase) spec(ranks int) transport.HaloSpec {
	axes := len(c.interior)
	s := transport.HaloSpec{
		Shape:    slices.Clone(c.interior),
		Grid:     slices.Repeat([]int{1}, axes),
		Width:    slices.Repeat([]int{c.width}, axes),
		Periodic: make([]bool, axes),
	}
	s.Shape[c.axis] *= ranks
	s.Grid[c.axis] = ranks
	s.Periodic[c.axis] = true
	return s
}

// run does what peer/halo_peer.c does, and prints what it prints.
func (c haloCase) run(ctx context.Context, comm transport.Comm, out io.Writer) (err error) {
	halo, err := transport.NewHalo[float64](ctx, comm, c.spec(comm.Size()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, halo.Close()) }()
	u := make([]float64, selection.All(halo.Memory().Count...).Size())
	for i := range u {
		u[i] = float64((i + comm.Rank()) % 1021)
	}

	var start time.Time
	for round := -c.rounds / 10; round < c.rounds; round++ {
		if round == 0 {
			start = time.Now()
		}
		if err := halo.Start(ctx, memspace.Wrap(u)); err != nil {
			return err
		}
		if err := halo.Wait(ctx); err != nil {
			return err
		}
	}
	seconds := time.Since(start).Seconds() / float64(c.rounds)

	check := 0
	for i, x := range u {
		check += int(x) * (i % 509)
	}
	if comm.Rank() == 0 {
		_, err = fmt.Fprintf(out, "%.9g %d\n", seconds, check)
	}
	return err
}
