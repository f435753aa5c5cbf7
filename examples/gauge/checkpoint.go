package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/lattice"
)

// checkpoint replaces the last checkpoint, which stays whole until Close has succeeded.
func (r *rank) checkpoint(ctx context.Context) (err error) {
	io := engine.DeclareIO("checkpoint", engine.Ranks(r.comm))
	if err := errors.Join(engine.DefineAttribute(io, "sweep", r.sweep), engine.DefineAttribute(io, "beta", r.beta)); err != nil {
		return err
	}
	links, err := engine.DefineVariable[lattice.Gauge](io, "gauge", engine.Shape(r.shape...), engine.Block(r.box))
	if err != nil {
		return err
	}
	generators, err := engine.DefineVariable[rand.PCG](io, "rng", engine.Shape(r.shape...), engine.Block(r.box))
	if err != nil {
		return err
	}
	w, err := io.Open(ctx, r.path, engine.Replace)
	if err != nil {
		return err
	}
	if err := errors.Join(w.BeginStep(ctx), links.Put(w, r.interior()), generators.Put(w, r.generators), w.EndStep(ctx)); err != nil {
		return errors.Join(err, w.Abandon(ctx))
	}
	return w.Close(ctx)
}

// restore reads this rank's box of the checkpoint, however the writers had split the lattice.
func (r *rank) restore(ctx context.Context) (err error) {
	reader, err := engine.DeclareIO("restart", engine.Ranks(r.comm)).Open(ctx, r.path, engine.ReadRandomAccess)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close(ctx)) }()
	if r.sweep, err = engine.InquireAttribute[int64](reader, "sweep"); err != nil {
		return err
	}
	beta, err := engine.InquireAttribute[float64](reader, "beta")
	if err != nil {
		return err
	}
	if beta != r.beta {
		return fmt.Errorf("%s has beta %v, not %v", r.path, beta, r.beta)
	}
	if err := get(ctx, r, reader, "gauge", r.interior()); err != nil {
		return err
	}
	if err := get(ctx, r, reader, "rng", r.generators); err != nil {
		return err
	}
	return r.exchange(ctx)
}

func get[T any](ctx context.Context, r *rank, reader *engine.Engine, name string, sites []T) error {
	v, err := engine.InquireVariable[T](reader, name)
	if err != nil {
		return err
	}
	if !slices.Equal(v.Shape(), r.shape) {
		return fmt.Errorf("%s has the lattice %v, not %v", r.path, v.Shape(), r.shape)
	}
	return v.Get(ctx, reader, sites, engine.In(r.box))
}
