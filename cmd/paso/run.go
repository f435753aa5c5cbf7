package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/paso/internal/launch"
)

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run -- PROGRAM [ARGUMENT...]",
		Short: "Run a program that was built for ADIOS2 2.12 on paso",
		Long: `Run starts PROGRAM with paso's libraries in the place of ADIOS2's C and C++ ones,
in PROGRAM and in all that it starts. The libraries come from the CMake build in bindings/.

PROGRAM replaces this process, so signals and the exit status are its own. The status is
127 if there is no such program, and 126 if it cannot run on paso: if it needs another
release of ADIOS2 or another MPI, has ADIOS2 linked in statically, or calls ADIOS2's core.`,
		Example: `  paso run -- ./simulation input.json
  mpirun -n 4 paso run -- python analysis.py`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("usage: "+cmd.UseLine()))
			}
			return launch.Exec(args)
		},
	}
	cmd.Flags().SetInterspersed(false) // the flags after PROGRAM are its own
	return cmd
}
