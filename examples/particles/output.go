package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// simulate adds steps to the output until it has enough.
func simulate(ctx context.Context, comm transport.Comm, s settings, out io.Writer) error {
	sim := engine.DeclareIO("particles", engine.Ranks(comm))
	mine, err := restore(ctx, comm, sim, s.path)
	if err != nil {
		return err
	}
	ids, err := engine.DefineVariable[int64](sim, "id", engine.Shape(0))
	if err != nil {
		return err
	}
	positions, err := engine.DefineVariable[float64](sim, "position", engine.Shape(0))
	if err != nil {
		return err
	}
	w, err := sim.Open(ctx, s.path, engine.Append)
	if err != nil {
		return err
	}
	defer w.Abandon(ctx)

	for step := w.NumSteps(); step < s.steps; step++ {
		mine.advance(comm, step)
		if err := mine.migrate(ctx, comm); err != nil {
			return err
		}
		block, total, err := place(ctx, comm, len(mine.ids))
		if err != nil {
			return err
		}
		// A rank without particles makes the same calls, with an empty block.
		if err := errors.Join(
			w.BeginStep(ctx),
			ids.SetShape(total),
			ids.Put(w, mine.ids, engine.In(block)),
			positions.SetShape(total),
			positions.Put(w, mine.positions, engine.In(block)),
			w.EndStep(ctx),
		); err != nil {
			return err
		}
		if comm.Rank() == 0 {
			_, _ = fmt.Fprintf(out, "step %d: %d particles\n", step, total)
		}
	}
	return w.Close(ctx)
}

// place returns this rank's block of an array that has all ranks' particles, and the array's length.
func place(ctx context.Context, comm transport.Comm, count int) (selection.Box, int, error) {
	start, total := []int{count}, []int{count}
	err := errors.Join(
		transport.ExclusiveScan(ctx, comm, transport.Sum, start),
		transport.AllReduce(ctx, comm, transport.Sum, total))
	return selection.Box{Start: start, Count: []int{count}}, total[0], err
}

// restore returns an even share of the last step's particles, however many ranks
// wrote them. The next migration takes them to their owners.
func restore(ctx context.Context, comm transport.Comm, sim *engine.IO, path string) (mine particles, err error) {
	r, err := sim.Open(ctx, path, engine.ReadRandomAccess)
	if errors.Is(err, engine.ErrNotFound) {
		return mine, nil
	}
	if err != nil {
		return mine, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	if r.NumSteps() == 0 {
		return mine, nil
	}
	if mine.ids, err = readShare[int64](ctx, comm, r, "id"); err != nil {
		return mine, err
	}
	mine.positions, err = readShare[float64](ctx, comm, r, "position")
	return mine, err
}

func readShare[T any](ctx context.Context, comm transport.Comm, r *engine.Engine, name string) ([]T, error) {
	v, err := engine.InquireVariable[T](r, name)
	if err != nil {
		return nil, err
	}
	lastStep := engine.AtStep(-1)
	info, err := v.Info(lastStep)
	if err != nil {
		return nil, err
	}
	share, err := selection.Grid{comm.Size()}.Box(comm.Rank(), info.Shape...)
	if err != nil {
		return nil, err
	}
	return v.Read(ctx, r, lastStep, engine.In(share))
}
