package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/internal/text"
	"github.com/paso/paso/cmd/paso/internal/doctor"
	"github.com/paso/paso/engine"
)

func newDoctor() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [PATH]",
		Short: "Print what paso finds on this machine",
		Long: `Doctor prints the MPI launcher and library, the GPUs, the cores that paso would use, and
the drop-in for ADIOS2. For PATH, or else the working folder, it prints the kind of file
system and whether it has locks, which it tries on a file that it removes at once.

It starts no MPI job and contacts nobody. The library depends on the launcher, so run it
under yours to see what a rank would get.`,
		Example: `  paso doctor $SCRATCH
  srun -n 2 paso doctor`,
		Args: operands(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := "."
			if len(args) > 0 {
				path = args[0]
			}
			if engine.IsURL(path) {
				return fmt.Errorf("%s is a URL, and doctor looks only at this machine; bpls tries a server", engine.Redact(path))
			}
			findings, err := doctor.Examine(cmd.Context(), path)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), findings)
			}
			var report strings.Builder // one write, so that the lines of several ranks do not mix
			for _, finding := range findings {
				fmt.Fprintf(&report, "%-14s %s\n", finding.Subject+":", text.Safe(finding.Text))
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), report.String())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}
