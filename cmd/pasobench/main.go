// Pasobench times paso, ADIOS2 and bare system calls on the same workloads.
//
//	pasobench run WORKLOAD PATH [Key=Value ...]
//	pasobench bare WORKLOAD PATH
//	pasobench compare [--adios2 PREFIX] [--runs N] [--ranks N] [--cold] [--bp4] [--zfp ACCURACY] [WORKLOAD|GROUP ...]
//	pasobench dropin [--adios2 PREFIX] [--openpmd PREFIX] [--paso COMMAND] [files|openpmd|fortran ...]
//	pasobench python [--python COMMAND] [adios2|import|stores ...]
//	pasobench remote [--bpls COMMAND] [--python COMMAND] [bulk|steps|zarr ...]
//	pasobench async
//	pasobench ranks
//	pasobench stream [--adios2 PREFIX] [ROW ...]
//	pasobench latency [ROUTE ...]
//	pasobench gpu [SECTION ...]
//	pasobench lattice
//
// The ADIOS2 program, peer/adios2_peer.cpp, defines the workloads: the data, the
// calls, and a clock that runs from Open to Close (for a stream, from the end of
// Open). Like that program, run and bare print "WORKLOAD SECONDS CHECK", where
// CHECK sums some of the values read. Under mpirun they run on its ranks, and
// rank 0 prints.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	if rootCommand().Execute() != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "pasobench",
		Short:             "Time paso against ADIOS2",
		Long:              "Time paso against ADIOS2.\n\nWorkloads: " + strings.Join(workloadNames(), ", "),
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		runCommand(), bareCommand(), compareCommand(), dropInCommand(), pythonCommand(), remoteCommand(),
		haloCommand(), asyncCommand(), ranksCommand(), streamCommand(), latencyCommand(), gpuCommand(), latticeCommand(),
	)
	return root
}

func runCommand() *cobra.Command {
	var profile string
	cmd := &cobra.Command{
		Use:   "run WORKLOAD PATH [Key=Value ...]",
		Short: "Run a workload once with paso",
		Long: "Run a workload once with paso. Engine=NAME picks the engine. Count=N sets the blocks along an edge, for workloads that\n" +
			"write or read a whole cube of blocks, and the steps, for write-tiny and the writers of attributes.\n" +
			"Other pairs are the engine's parameters.",
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return timeOnRanks(cmd, args[0], args[1], func(w workload, m *meter) error {
				r, err := newRun(m, w.count, args[2:])
				if err != nil {
					return err
				}
				if m.comm.Rank() != 0 {
					return w.paso(r)
				}
				return profiled(profile, func() error { return w.paso(r) })
			})
		},
	}
	cmd.Flags().StringVar(&profile, "cpuprofile", "", "write a CPU profile of rank 0 to this `file`")
	return cmd
}

func bareCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bare WORKLOAD PATH",
		Short: "Move a workload's bytes with one thread and one plain file for each rank",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return timeOnRanks(cmd, args[0], args[1], func(w workload, m *meter) error {
				if _, err := w.onRanks(m.comm.Size()); err != nil {
					return err
				}
				if w.bare == nil {
					return fmt.Errorf("%s has no bare side: only the file workloads do", w.name)
				}
				return w.bare(m)
			})
		},
	}
}

func compareCommand() *cobra.Command {
	var options compareOptions
	cmd := &cobra.Command{
		Use:   "compare [WORKLOAD|GROUP ...]",
		Short: "Build the ADIOS2 program with g++, run both in turn and print tables",
		Long:  "Build the ADIOS2 program with g++, run both in turn and print a table for each GROUP: files, blocks and others.",
		RunE: func(cmd *cobra.Command, names []string) error {
			return printFromScratch(cmd, options.dir, func(ctx context.Context, dir string) (string, error) {
				rows, err := compare(ctx, options, dir, names, cmd.ErrOrStderr())
				return tables(rows, options), err
			})
		},
	}
	prefixFlag(cmd, &options.prefix)
	scratchFlag(cmd, &options.dir)
	cmd.Flags().IntVar(&options.ranks, "ranks", 1, "ranks of each side, started by the mpirun beside ADIOS2")
	cmd.Flags().IntVar(&options.runs, "runs", fewestRuns, "timed runs of each side; fewer than 5 are only for a quick look")
	cmd.Flags().IntVar(&options.count, "count", 0, "the Count of the workloads of blocks or attributes, in place of their own")
	cmd.Flags().BoolVar(&options.cold, "cold", false, "drop the input from the page cache before each read")
	cmd.Flags().BoolVar(&options.bp4, "bp4", false, "have both sides read BP4 that ADIOS2 wrote")
	cmd.Flags().Float64Var(&options.zfp, "zfp", 0, "have both sides compress the bulk workloads with ZFP of this `accuracy`")
	return cmd
}

var errNoPrefix = errors.New("say where ADIOS2 is installed, with --adios2 or PASO_ADIOS2")

func prefixFlag(cmd *cobra.Command, prefix *string) {
	cmd.Flags().StringVar(prefix, "adios2", os.Getenv("PASO_ADIOS2"), "`prefix` of an ADIOS2 built with MPI; $PASO_ADIOS2 sets the default")
}

// profiled calls f, and profiles it if a file is named.
func profiled(path string, f func() error) error {
	if path == "" {
		return f()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = f()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
