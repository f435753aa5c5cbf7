// Restart shows a simulation that survives being killed.
//
//	go run ./examples/restart                      # the whole story
//	go run ./examples/restart --launcher mpirun    # the same on MPI ranks
//
// The story runs a Gray-Scott solver to its end on one rank. It runs it again on
// four, where it is killed in the middle of a step, resumes that on three, and
// compares the two outputs bit for bit. Each of those jobs is this command, which
// carries on from the checkpoint in its folder if there is one:
//
//	restart run --dir spots --ranks 4 --kill-at 11
//	mpirun -n 3 restart run --dir spots
//
// The part to copy is run.go.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"

	"github.com/spf13/pflag"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/mpi"
)

const (
	usage = "usage: restart [run] [flags]"
	never = -1
)

type settings struct {
	dir, launcher                  string
	ranks, killAt                  int
	size, steps, iterations, every int
}

func main() {
	var s settings
	pflag.IntVar(&s.size, "size", 64, "cells along each side")
	pflag.IntVar(&s.steps, "steps", 12, "output steps of the whole run")
	pflag.IntVar(&s.iterations, "iterations", 200, "solver iterations before each step")
	pflag.IntVar(&s.every, "every", 4, "steps between two checkpoints")
	pflag.StringVar(&s.launcher, "launcher", "", "the story: start the jobs with this `mpirun`")
	pflag.StringVar(&s.dir, "dir", "spots", "run: `folder` of the output and the checkpoint")
	pflag.IntVar(&s.ranks, "ranks", 4, "run: goroutine ranks, unless mpirun gives the ranks")
	pflag.IntVar(&s.killAt, "kill-at", never, "run: be killed in the middle of this `step`")
	pflag.Usage = func() { log.Print(usage, "\n", pflag.CommandLine.FlagUsages()) }
	log.SetFlags(0)
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, pflag.Args(), s)
	stop()
	if err != nil {
		log.Fatal("restart: ", err)
	}
}

func run(ctx context.Context, args []string, s settings) error {
	const maxSide = 1 << 13 // the solver then needs 2 GiB
	switch {
	case min(s.size, s.steps, s.iterations, s.every, s.ranks) < 1 || max(s.size, s.ranks) > maxSide:
		return errors.New("size and ranks must be from 1 to 8192; steps, iterations and every at least 1")
	case len(args) == 0 && mpi.Launched():
		return errors.New("the story starts its own jobs: use `restart --launcher mpirun`, or `mpirun restart run`")
	case len(args) == 0:
		return story(ctx, s)
	case len(args) > 1 || args[0] != "run":
		return errors.New(usage)
	}
	return launch.Ranks(ctx, s.ranks, func(ctx context.Context, comm transport.Comm) error { return simulate(ctx, comm, s) })
}
