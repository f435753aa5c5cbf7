// Stencil diffuses a 2-D field on a grid of ranks, which compute their interiors
// while their boundaries travel. It writes steps to BP5, and checks the last one
// against a serial run, bit for bit.
//
//	go run ./examples/stencil                      # 4 x 4 goroutine ranks
//	go run ./examples/stencil --px 2 --py 3 --size 8192 --space cuda
//	go run ./examples/stencil --px 1 --py 2 --size 8192 --space cuda --overlap
//	go build ./examples/stencil && mpirun -n 4 ./stencil
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

const maxSize, maxSide, defaultRanks = 8192, 64, 16

type settings struct {
	path, space                     string
	overlap                         bool
	px, py, size, steps, iterations int
}

func main() {
	var s settings
	pflag.StringVar(&s.path, "path", "stencil.bp", "the dataset")
	pflag.IntVar(&s.px, "px", 0, "ranks along x (default 4, or what suits the launcher's ranks)")
	pflag.IntVar(&s.py, "py", 0, "ranks along y, given together with --px")
	pflag.IntVar(&s.size, "size", 1024, "cells along each side of the whole field")
	pflag.IntVar(&s.steps, "steps", 4, "steps to write")
	pflag.IntVar(&s.iterations, "iterations", 25, "iterations before each step")
	pflag.BoolVar(&s.overlap, "overlap", false, "write nothing, and measure how much of the exchange is hidden")
	launch.SpaceFlag(&s.space)
	log.SetFlags(0)
	pflag.Parse()
	if err := run(context.Background(), s, os.Stdout); err != nil {
		log.Fatal("stencil: ", err)
	}
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if min(s.size, s.steps, s.iterations) < 1 || s.size > maxSize {
		return fmt.Errorf("size must be from 1 to %d, steps and iterations at least 1", maxSize)
	}
	spec := transport.HaloSpec{Shape: []int{s.size, s.size}, Width: []int{width, width}}
	ranks := defaultRanks
	if s.px != 0 || s.py != 0 {
		if min(s.px, s.py) < 1 || max(s.px, s.py) > maxSide {
			return fmt.Errorf("px and py must both be from 1 to %d", maxSide)
		}
		spec.Grid = selection.Grid{s.py, s.px}
		ranks = s.px * s.py
	}
	work := simulate
	if s.overlap {
		work = measureOverlap
	}
	return launch.Ranks(ctx, ranks, func(ctx context.Context, comm transport.Comm) (err error) {
		r := new(rank)
		defer func() { err = errors.Join(err, r.close()) }()
		if err := r.open(ctx, comm, s.space, spec); err != nil {
			return err
		}
		result, err := work(ctx, r, s)
		if err != nil || comm.Rank() != 0 {
			return err
		}
		_, err = fmt.Fprintf(out, "%d x %[1]d cells on %d ranks: %s\n", s.size, comm.Size(), result)
		return err
	})
}

// simulate writes the steps. Rank 0 checks the last, and says how long they took.
func simulate(ctx context.Context, r *rank, s settings) (string, error) {
	each, err := write(ctx, r, s)
	if err != nil || r.comm.Rank() != 0 {
		return "", err
	}
	return fmt.Sprintf("%.1f microseconds per iteration, equal to the serial run", each), validate(ctx, s)
}

// write returns the microseconds that an iteration took.
func write(ctx context.Context, r *rank, s settings) (each float64, err error) {
	sim := engine.DeclareIO("stencil", engine.Ranks(r.comm))
	u, err := engine.DefineVariable[float64](sim, "u", engine.Shape(s.size, s.size), engine.Block(r.halo.Box()))
	if err != nil {
		return 0, err
	}
	u.SetMemorySelection(r.halo.Memory())
	w, err := sim.Open(ctx, s.path, engine.Write)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, w.Close(ctx)) }()

	for range s.steps {
		took, err := r.repeat(ctx, s.iterations, r.iterate)
		if err != nil {
			return 0, err
		}
		each += took / float64(s.steps)
		if err := errors.Join(w.BeginStep(ctx), u.PutBuffer(w, r.now), w.EndStep(ctx)); err != nil {
			return 0, err
		}
	}
	return each, nil
}

// validate compares the last step with one tile that covers the whole field.
func validate(ctx context.Context, s settings) error {
	t := newTile(selection.All(s.size, s.size))
	now := t.initial()
	next := make([]float64, t.cells)
	for range s.steps * s.iterations {
		t.sweep(next, now, t.interior)
		now, next = next, now
	}
	got, _, err := engine.Load[float64](ctx, s.path, "u", engine.AtStep(s.steps-1))
	if err != nil {
		return err
	}
	for y := range s.size {
		if !slices.Equal(got[y*s.size:][:s.size], now[(y+width)*t.stride+width:][:s.size]) {
			return fmt.Errorf("row %d of %s differs from the serial run", y, s.path)
		}
	}
	return nil
}
