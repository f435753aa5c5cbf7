// Paso works on whole datasets: it converts, checks, compares, searches, exports and draws them.
// It also runs programs that were built for ADIOS2 on paso.
//
// Run paso --help for the subcommands, and see docs/commands.md for the rest.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/internal/build"
	"github.com/paso/paso/cmd/internal/signals"
	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/cmd/paso/internal/launch"
	"github.com/paso/paso/engine"
	_ "github.com/paso/paso/engine/remote" // for URLs
)

// The exit statuses.
const (
	exitGood        = 0
	exitDamaged     = 1
	exitNo          = 1 // of find and diff, which give exitUnusable for damage
	exitUnusable    = 2
	exitWriterDied  = 3 // of verify
	exitInterrupted = 130
)

func main() {
	ctx := context.Background()
	// To catch SIGINT would undo a shell's ignoring it, and the program of paso run must inherit that.
	if len(os.Args) < 2 || os.Args[1] != "run" {
		ctx = untilSignal()
	}
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// untilSignal returns a context that SIGINT, SIGTERM or SIGHUP ends. A later signal kills, in case
// the clean-up hangs on a dead disk. But timeout(1) sends two at once, and those count as one.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), signals.Stopping()...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	var notStarted *launch.Error
	complain := func() { say(root, "%s", text.WithoutCredentials(err.Error(), args)) }
	switch {
	case err == nil:
		return exitGood
	case errors.As(err, &notStarted):
		complain()
		return notStarted.Status
	case errors.Is(err, context.Canceled):
		say(root, "interrupted")
		return exitInterrupted
	case errors.Is(err, errNo):
		return exitNo
	case errors.Is(err, engine.ErrDamaged):
		complain()
		return exitDamaged
	case errors.As(err, new(abandonedError)):
		complain()
		return exitWriterDied
	default:
		complain()
		return exitUnusable
	}
}

var errNo = errors.New("the answer is no")

// answer is what a command returns whose exit status says yes or no, as those of
// grep and cmp do. Damage must not pass for a no.
func answer(yes bool, err error) error {
	switch {
	case errors.Is(err, engine.ErrDamaged):
		return errors.New(err.Error())
	case err == nil && !yes:
		return errNo
	}
	return err
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "paso",
		Short: "Work on whole ADIOS2 datasets",
		Long: `Paso works on whole ADIOS2 datasets. To list or print what one holds, use bpls.

Exit status: 0 good, 1 a dataset is damaged, 2 any other failure, 130 interrupted.
In find and diff, 1 is "none found" or "different", and damage is 2.
In repair, 1 is "written, with loss". In verify, 3 is "its writer died or gave up".`,
		Example: `  paso verify run.bp
  paso convert run.bp archive/run.bp`,
		Version: build.Version(),
		Args:    cobra.ArbitraryArgs,
		// Left to itself, cobra answers a missing subcommand with status 0.
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
			}
			cmd.PrintErr(cmd.UsageString())
			return errors.New("a command is needed")
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().Bool("version", false, "print the version") // without the -v that cobra would add, which is --var
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(newConvert(), newDiff(), newDoctor(), newExport(), newFind(), newPlot(), newRepair(), newRun(), newVerify())
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// operands accepts any of these numbers of arguments.
func operands(counts ...int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if !slices.Contains(counts, len(args)) {
			return usageError(cmd, fmt.Errorf("usage: %s", cmd.UseLine()))
		}
		return nil
	}
}

// operandsFrom accepts so many arguments, or more.
func operandsFrom(least int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return operands(least)(cmd, args[:min(len(args), least)])
	}
}

// operandsThenVariables accepts so many paths, and any number of variables after them.
func operandsThenVariables(paths int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := operandsFrom(paths)(cmd, args); err != nil {
			return err
		}
		if i := slices.IndexFunc(args[paths:], engine.IsURL); i >= 0 {
			return fmt.Errorf("%s is in the place of a variable; paso convert joins several datasets into one", engine.Redact(args[paths+i]))
		}
		return nil
	}
}

// say writes one line to standard error. It may hold text from a dataset.
func say(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln("paso:", text.Safe(fmt.Sprintf(format, args...)))
}
