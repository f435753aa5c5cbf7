// Particles writes arrays whose length changes in every step, from ranks that hold
// different numbers of particles, or none.
//
//	go run ./examples/particles --ranks 4 --steps 10
//	go run ./examples/particles --ranks 3 --steps 30    # carries on from step 10
//	go build ./examples/particles && mpirun -n 4 ./particles
//
// A source at one end of a tube emits particles, which drift along it and leave at the
// other end. Each rank owns a stretch of the tube, so the far ranks are empty at first.
// A run carries on from the last step of its output, on any number of ranks.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"

	"github.com/spf13/pflag"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/transport"
)

type settings struct {
	path         string
	ranks, steps int
}

func main() {
	var s settings
	pflag.StringVar(&s.path, "path", "particles.bp", "the dataset")
	pflag.IntVar(&s.ranks, "ranks", 4, "goroutine ranks, where there is no MPI launcher")
	pflag.IntVar(&s.steps, "steps", 20, "steps of the whole run")
	log.SetFlags(0)
	pflag.Parse()
	if err := run(context.Background(), s, os.Stdout); err != nil {
		log.Fatal("particles: ", err)
	}
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if s.ranks < 1 || s.ranks > 4096 || s.steps < 1 {
		return errors.New("--ranks must be from 1 to 4096, and --steps at least 1")
	}
	return launch.Ranks(ctx, s.ranks, func(ctx context.Context, comm transport.Comm) error { return simulate(ctx, comm, s, out) })
}
