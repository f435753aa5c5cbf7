package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

type repairFlags struct{ json, partial, columnMajor, overwrite bool }

func newRepair() *cobra.Command {
	var f repairFlags
	cmd := &cobra.Command{
		Use:   "repair IN OUT",
		Short: "Copy the intact steps of a cut or damaged dataset to a new one",
		Long: `Repair copies every intact step of IN, which may be BP5, BP4 or BP3, to a new BP5
dataset, also if md.idx is lost or damaged. It says what it dropped and why, and
which old step became which new one. It never changes IN. OUT appears, or takes
the place of a dataset that is there, only when it is whole. If OUT may be the
second match of a shell's wildcard, and has data that the result would lack, that
also takes --overwrite.

A step is kept whole or dropped. --partial keeps the intact variables of a damaged
step too, and data with no checksum that is only suspect.

Steps that ADIOS2 wrote carry no checksum. Their new checksums prove only that the
copy has not changed since the repair. Keep the report: it lists these steps, and
those whose place in the data files had to be inferred.

Exit status: 0 every step that was found is in OUT, 1 OUT was written but something
is lost or suspect, 2 OUT was not written.`,
		Example: `  paso repair run.bp saved.bp
  paso repair --partial run.bp everything.bp
  paso repair --json run.bp saved.bp | jq '.dropped'`,
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := f.repair(cmd, args[0], args[1])
			o := newOutcome(engine.Redact(args[0]), engine.Redact(args[1]), report, err)
			if f.json {
				return errors.Join(o.err, printJSON(cmd.OutOrStdout(), o))
			}
			return errors.Join(o.err, o.printText(cmd.OutOrStdout()))
		},
	}
	cmd.Flags().BoolVar(&f.partial, "partial", false, "keep the intact variables of damaged steps")
	cmd.Flags().BoolVar(&f.columnMajor, "column-major", false, "if IN has lost its order of axes, take it to be Fortran's")
	cmd.Flags().BoolVar(&f.overwrite, "overwrite", false, "replace an OUT that may be one more input")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the result as one JSON object")
	return cmd
}

func (f repairFlags) repair(cmd *cobra.Command, in, out string) (engine.RepairReport, error) {
	if err := engine.CheckOutput(in, out); err != nil {
		return engine.RepairReport{}, err
	}
	var order []engine.Option
	if f.columnMajor {
		order = append(order, engine.ColumnMajor())
	}
	progress, wipe := showProgress(cmd)
	defer wipe()
	options := []engine.TaskOption{engine.OnProgress(progress)}
	if f.partial {
		options = append(options, engine.KeepPartialSteps())
	}
	io := engine.DeclareIO("repair", order...)
	var report engine.RepairReport
	var err error
	if !f.overwrite {
		err = checkNotAnInput(cmd, endpoint{path: in, engine: "File"}, endpoint{path: out, engine: "BP5"}, func(trial string) error {
			_, err := io.Repair(cmd.Context(), in, trial, options...)
			wipe()
			return err
		})
	}
	if err == nil {
		report, err = io.Repair(cmd.Context(), in, out, options...)
	}
	if err == nil {
		wipe()
		noteDeadWriter(cmd, in)
	}
	if errors.Is(err, engine.ErrDamaged) { // status 1 would say that OUT was written
		err = fmt.Errorf("%s; %s was not written", err.Error(), out)
	}
	return report, err
}

// noteDeadWriter says if a dataset's writer is known to have died, since the repaired one looks finished.
func noteDeadWriter(cmd *cobra.Command, path string) {
	r, err := engine.DeclareIO("repair").Open(cmd.Context(), path, engine.ReadRandomAccess)
	if err != nil {
		return // the report says what is wrong with it
	}
	defer r.Abandon(cmd.Context())
	if about := r.Dataset(); about.WriterDied {
		say(cmd, "%s is unfinished: %s", r.Name(), writerFate(about))
	}
}
