package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// A rank has one tile of the field, in any memory space.
type rank struct {
	comm      transport.Comm
	halo      *transport.Halo[float64]
	tile      tile
	now, next memspace.Buffer[float64]
	stream    *memspace.Stream
	kernels   *gpu.Module // nil on the host
}

func (r *rank) open(ctx context.Context, comm transport.Comm, space string, spec transport.HaloSpec) (err error) {
	if spec.Space, err = launch.Space(ctx, comm, space); err != nil {
		return err
	}
	if r.kernels, err = launch.Kernels(spec.Space, code); err != nil {
		return err
	}
	if r.stream, err = memspace.NewStream(spec.Space); err != nil {
		return err
	}
	spec.Stream = r.stream
	if r.halo, err = transport.NewHalo[float64](ctx, comm, spec); err != nil {
		return err
	}
	r.comm = comm
	r.tile = newTile(r.halo.Box())
	if r.now, err = memspace.New[float64](spec.Space, r.tile.cells); err != nil {
		return err
	}
	if r.next, err = memspace.New[float64](spec.Space, r.tile.cells); err != nil {
		return err
	}
	return memspace.Copy(nil, r.now, memspace.Wrap(r.tile.initial()))
}

func (r *rank) close() (err error) {
	if r.halo != nil {
		err = r.halo.Close()
	}
	return errors.Join(err, r.stream.Close(), r.now.Free(), r.next.Free())
}

// iterate sweeps the core while the ghost cells travel, and then the rim.
func (r *rank) iterate(ctx context.Context) error {
	if err := r.halo.Start(ctx, r.now); err != nil {
		return err
	}
	err := cmp.Or(r.sweep(r.tile.core), r.halo.Wait(ctx), r.sweep(r.tile.rim...))
	r.now, r.next = r.next, r.now
	return err
}

func (r *rank) sweep(boxes ...selection.Box) error {
	for _, box := range boxes {
		if now, onHost := r.now.Host(); onHost {
			next, _ := r.next.Host()
			r.tile.sweep(next, now, box)
		} else if err := r.tile.launch(r.kernels, r.stream, r.next, r.now, box); err != nil {
			return err
		}
	}
	return nil
}

// repeat does work n times, and returns the microseconds that each took on the slowest rank.
func (r *rank) repeat(ctx context.Context, n int, work func(context.Context) error) (float64, error) {
	if err := transport.Barrier(ctx, r.comm); err != nil {
		return 0, err
	}
	start := time.Now()
	for range n {
		if err := work(ctx); err != nil {
			return 0, err
		}
	}
	if err := r.stream.Flush(ctx); err != nil {
		return 0, err
	}
	each := []float64{time.Since(start).Seconds() * 1e6 / float64(n)}
	err := transport.AllReduce(ctx, r.comm, transport.Max, each)
	return each[0], err
}
