package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paso/paso/engine"
)

// terminalOf returns the descriptor of w, if that is a terminal.
func terminalOf(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// showProgress returns a function that draws a bar of steps if standard error is
// a terminal, and one that wipes it. Failing to draw never fails the job.
func showProgress(cmd *cobra.Command) (draw func(engine.Progress), wipe func()) {
	terminal := cmd.ErrOrStderr()
	if _, ok := terminalOf(terminal); !ok {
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
