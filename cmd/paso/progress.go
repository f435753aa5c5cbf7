package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paso/paso/engine"
)

// showProgress returns a function that draws a bar of steps if standard error is
// a terminal, and one that wipes it. Failing to draw never fails the job.
func showProgress(cmd *cobra.Command) (draw func(engine.Progress), wipe func()) {
	terminal, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		return func(engine.Progress) {}, func() {}
	}
	const interval = 100 * time.Millisecond
	bar := progressbar.NewOptions(1,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionSetDescription(cmd.Name()),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true),
	)
	var drawn time.Time
	draw = func(p engine.Progress) {
		// A report comes for every block, and there may be millions.
		if time.Since(drawn) < interval {
			return
		}
		drawn = time.Now()
		bar.ChangeMax(p.TotalSteps)
		bar.Describe(fmt.Sprintf("%s %d MiB", cmd.Name(), p.Bytes>>20))
		_ = bar.Set(p.Steps)
	}
	return draw, func() { _ = bar.Clear() }
}
