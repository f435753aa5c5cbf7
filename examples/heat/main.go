// Heat simulates a cooling plate, and watches it from a reader as it runs.
//
//	go run ./examples/heat           # both at once
//	go run ./examples/heat write     # in one terminal
//	go run ./examples/heat follow    # in another, before or after
//	go run ./examples/heat --config examples/heat/compressed.xml
//	go run ./examples/heat --config examples/heat/stream.yaml
//
// The dataset opens in ParaView with the ADIOS2VTXReader.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine"
)

type settings struct {
	path, configPath              string
	config                        *engine.Config
	rows, cols, steps, iterations int
}

func main() {
	var s settings
	pflag.StringVar(&s.path, "path", "heat.bp", "the dataset")
	pflag.StringVar(&s.configPath, "config", "", "an ADIOS2 config file, XML or YAML, for the IOs \"simulation\" and \"analysis\"")
	pflag.IntVar(&s.rows, "rows", 192, "cells along y")
	pflag.IntVar(&s.cols, "cols", 256, "cells along x")
	pflag.IntVar(&s.steps, "steps", 20, "steps to write")
	pflag.IntVar(&s.iterations, "iterations", 500, "solver iterations between two steps")
	pflag.Usage = func() { log.Print("usage: heat [write | follow] [flags]\n", pflag.CommandLine.FlagUsages()) }
	log.SetFlags(0)
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, pflag.Args(), s, os.Stdout)
	stop()
	if err != nil {
		log.Fatal("heat: ", err)
	}
}

func run(ctx context.Context, args []string, s settings, out io.Writer) (err error) {
	if s.config, err = engine.LoadConfig(s.configPath); err != nil {
		return err
	}
	const maxSide = 1 << 14 // the solver then needs 4 GiB
	switch {
	case min(s.rows, s.cols, s.steps, s.iterations) < 1 || max(s.rows, s.cols) > maxSide:
		return fmt.Errorf("rows and cols must be from 1 to %d, steps and iterations at least 1", maxSide)
	case len(args) == 0:
		return both(ctx, s, out)
	case len(args) == 1 && args[0] == "write":
		return write(ctx, s, func() {})
	case len(args) == 1 && args[0] == "follow":
		return follow(ctx, s, out)
	}
	return errors.New("usage: heat [write | follow] [flags]")
}

// both starts the follower once the writer has opened, so that it cannot find an earlier run's steps.
// A stream's writer waits in Open for its reader, and leaves no steps behind.
func both(ctx context.Context, s settings, out io.Writer) error {
	group, ctx := errgroup.WithContext(ctx)
	start := sync.OnceFunc(func() { group.Go(func() error { return follow(ctx, s, out) }) })
	if engine.DeclareIO("simulation", engine.UseConfig(s.config)).EngineType() == "SST" {
		start()
	}
	group.Go(func() error { return write(ctx, s, start) })
	return group.Wait()
}
