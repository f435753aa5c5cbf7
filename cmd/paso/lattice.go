package main

import (
	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

// addLayoutFlag lets a command be told what an input does not say of itself.
func (e *endpoint) addLayoutFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.layout, "layout", "",
		"the `extents` of a raw or bare LIME lattice file, x first, as in 16x16x16x32 or 8x8x8x16:su2:float32")
}

// isLattice relies on each format that paso writes having its name for an extension.
func isLattice(format string) bool {
	return engine.LatticeFormatOf("."+format) != "" || format == "DDalphaAMG" || format == "Raw"
}
