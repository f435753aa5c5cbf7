// Gauge is a Monte Carlo of SU(3) gauge theory with the Wilson action. It
// checkpoints the field and each site's generator, so that a restart on any
// number of ranks continues bit for bit.
//
//	go run ./examples/gauge --sweeps 20                     # 2 goroutine ranks
//	go run ./examples/gauge --sweeps 40 --restart --ranks 3
//	go build ./examples/gauge && mpirun -n 4 ./gauge --sweeps 60 --restart
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/spf13/pflag"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/transport"
)

const maxSize, maxBeta = 32, 100

type settings struct {
	path                       string
	restart                    bool
	beta                       float64
	seed                       uint64
	ranks, size, sweeps, every int
}

func main() {
	var s settings
	pflag.StringVar(&s.path, "path", "gauge.bp", "the checkpoint")
	pflag.BoolVar(&s.restart, "restart", false, "continue from the checkpoint")
	pflag.Float64Var(&s.beta, "beta", 6, "the coupling")
	pflag.Uint64Var(&s.seed, "seed", 1, "seeds the generators of a new run")
	pflag.IntVar(&s.ranks, "ranks", 2, "goroutine ranks, if there is no MPI launcher")
	pflag.IntVar(&s.size, "size", 4, "sites along each of the four axes")
	pflag.IntVar(&s.sweeps, "sweeps", 20, "the number of the last sweep")
	pflag.IntVar(&s.every, "every", 10, "sweeps between checkpoints")
	log.SetFlags(0)
	pflag.Parse()
	if err := run(context.Background(), s, os.Stdout); err != nil {
		log.Fatal("gauge: ", err)
	}
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if err := s.check(); err != nil {
		return err
	}
	return launch.Ranks(ctx, s.ranks, func(ctx context.Context, comm transport.Comm) (err error) {
		r, err := newRank(ctx, comm, s)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.halo.Close()) }()
		if s.restart {
			if err := r.restore(ctx); err != nil {
				return err
			}
		}
		return r.simulate(ctx, out)
	})
}

func (s settings) check() error {
	_, err := os.Stat(s.path)
	switch {
	case s.size < 2 || s.size > maxSize || s.size%2 != 0:
		return fmt.Errorf("size must be even, and from 2 to %d", maxSize)
	case !(s.beta > 0 && s.beta <= maxBeta):
		return fmt.Errorf("beta must be above 0, and at most %d", maxBeta)
	case min(s.sweeps, s.every, s.ranks) < 1 || s.ranks > s.size:
		return errors.New("sweeps and every must be at least 1, and ranks from 1 to size")
	case err == nil && !s.restart:
		return fmt.Errorf("%s exists: continue it with --restart, or choose another path", s.path)
	}
	return nil
}

func (r *rank) simulate(ctx context.Context, out io.Writer) error {
	for r.sweep < int64(r.sweeps) {
		if err := r.update(ctx); err != nil {
			return err
		}
		plaquette, err := r.plaquette(ctx)
		if err == nil && r.comm.Rank() == 0 {
			_, err = fmt.Fprintf(out, "sweep %d: plaquette %v\n", r.sweep, plaquette)
		}
		if err == nil && (r.sweep%int64(r.every) == 0 || r.sweep == int64(r.sweeps)) {
			err = r.checkpoint(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
