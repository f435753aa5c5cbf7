// Insitu streams a heat simulation to an analysis in another process.
//
//	go run ./examples/insitu                 # starts both
//	go run ./examples/insitu --engine BP5    # the same through a file
//	go run ./examples/insitu --config examples/heat/stream.yaml
//	go run ./examples/insitu simulate        # in one terminal
//	go run ./examples/insitu analyse         # in another
//
// Neither half knows whether it has a stream or a file: only the engine's name differs.
package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/paso/paso/engine"
)

type settings struct {
	engine, name, config string
	steps                int
}

func main() {
	var s settings
	pflag.StringVar(&s.engine, "engine", "", "SST for a stream, BP5 for a file (default SST, unless --config is given)")
	pflag.StringVar(&s.config, "config", "", "an ADIOS2 config file, XML or YAML, for the IOs \"simulation\" and \"analysis\"")
	pflag.StringVar(&s.name, "name", "insitu.bp", "the stream or dataset of simulate and analyse")
	pflag.IntVar(&s.steps, "steps", 20, "steps to simulate")
	pflag.Usage = func() { log.Print(errUsage, "\n", pflag.CommandLine.FlagUsages()) }
	log.SetFlags(0)
	pflag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, pflag.Args(), s, os.Stdout)
	stop()
	if err != nil {
		log.Fatal("insitu: ", err)
	}
}

var errUsage = errors.New("usage: insitu [simulate | analyse] [flags]")

func run(ctx context.Context, args []string, s settings, out io.Writer) error {
	switch {
	case len(args) == 0:
		return runBoth(ctx, s, out)
	case len(args) == 1 && args[0] == "simulate":
		return simulate(ctx, s)
	case len(args) == 1 && args[0] == "analyse":
		return analyse(ctx, s, out)
	}
	return errUsage
}

// declare returns the IO of either half. A file ignores the settings that are for streams.
func (s settings) declare(name string) (*engine.IO, error) {
	config, err := engine.LoadConfig(s.config)
	if err != nil {
		return nil, err
	}
	declared := engine.DeclareIO(name, engine.UseConfig(config),
		engine.NetworkInterface("127.0.0.1"), // leave this out to let other hosts join
		engine.OpenTimeout(time.Minute))
	if s.engine == "" && s.config != "" {
		return declared, nil
	}
	return declared, declared.SetEngine(cmp.Or(s.engine, "SST"))
}

// runBoth simulates in this process, and analyses in a child. If either fails, the other stops.
func runBoth(ctx context.Context, s settings, out io.Writer) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A file, unlike a stream, outlasts its run, and the analysis must not find an earlier one.
	folder, err := os.MkdirTemp("", "insitu")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	s.name = filepath.Join(folder, "run")

	group, ctx := errgroup.WithContext(ctx)
	analysis := exec.CommandContext(ctx, self, "analyse", "--engine", s.engine, "--config", s.config, "--name", s.name)
	analysis.Stdout, analysis.Stderr = out, os.Stderr
	group.Go(analysis.Run)
	group.Go(func() error { return simulate(ctx, s) })
	return group.Wait()
}
