package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/paso/paso/cmd/internal/signals"
)

func scratchFlag(cmd *cobra.Command, parent *string) {
	cmd.Flags().StringVar(parent, "dir", os.TempDir(), "`folder` to write in, with 4 GiB free")
}

// printFromScratch prints what measure returns. The folder that measure gets is
// removed afterwards, even on an interrupt, as it may hold gigabytes.
func printFromScratch(cmd *cobra.Command, parent string, measure func(ctx context.Context, dir string) (string, error)) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), signals.Stopping()...)
	defer stop()
	dir, err := os.MkdirTemp(parent, "pasobench")
	if err != nil {
		return err
	}
	text, err := measure(ctx, dir)
	if err == nil {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	}
	return errors.Join(err, os.RemoveAll(dir))
}
