// Stencil diffuses a 2-D field on a grid of ranks, which compute their interiors
// while their boundaries travel. It writes steps to BP5, and checks the last one
// against a serial run, bit for bit.
//
//	go run ./examples/stencil                      # 4 x 4 goroutine ranks
//	go run ./examples/stencil --px 2 --py 3 --size 8192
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
	"time"

	"github.com/spf13/pflag"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

const maxSize, maxSide, defaultRanks = 8192, 64, 16

type settings struct {
	path                            string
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
		spec.Grid, ranks = selection.Grid{s.py, s.px}, s.px*s.py
	}
	return launch.Ranks(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
		elapsed, err := simulate(ctx, comm, s, spec)
		if err != nil {
			return err
		}
		each := []float64{elapsed.Seconds() * 1e6 / float64(s.steps) / float64(s.iterations)}
		if err := transport.AllReduce(ctx, comm, transport.Max, each); err != nil || comm.Rank() != 0 {
			return err
		}
		if err := validate(ctx, s); err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "%d x %[1]d cells on %d ranks: %.1f microseconds per iteration, equal to the serial run\n",
			s.size, comm.Size(), each[0])
		return err
	})
}

// simulate is one rank's work. It returns the time that it spent iterating.
func simulate(ctx context.Context, comm transport.Comm, s settings, spec transport.HaloSpec) (elapsed time.Duration, err error) {
	halo, err := transport.NewHalo[float64](ctx, comm, spec)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, halo.Close()) }()
	t := newTile(halo.Box())

	sim := engine.DeclareIO("stencil", engine.Ranks(comm))
	u, err := engine.DefineVariable[float64](sim, "u", engine.Shape(spec.Shape...), engine.Block(halo.Box()))
	if err != nil {
		return 0, err
	}
	u.SetMemorySelection(halo.Memory())
	w, err := sim.Open(ctx, s.path, engine.Write)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, w.Close(ctx)) }()

	for range s.steps {
		start := time.Now()
		for range s.iterations {
			if err := t.iterate(ctx, halo); err != nil {
				return 0, err
			}
		}
		elapsed += time.Since(start)
		if err := errors.Join(w.BeginStep(ctx), u.Put(w, t.now), w.EndStep(ctx)); err != nil {
			return 0, err
		}
	}
	return elapsed, nil
}

// validate compares the last step with one tile that covers the whole field.
func validate(ctx context.Context, s settings) error {
	t := newTile(selection.All(s.size, s.size))
	for range s.steps * s.iterations {
		t.sweep(t.interior)
		t.now, t.next = t.next, t.now
	}
	got, _, err := engine.Load[float64](ctx, s.path, "u", engine.AtStep(s.steps-1))
	if err != nil {
		return err
	}
	for y := range s.size {
		if !slices.Equal(got[y*s.size:][:s.size], t.now[(y+width)*t.stride+width:][:s.size]) {
			return fmt.Errorf("row %d of %s differs from the serial run", y, s.path)
		}
	}
	return nil
}
