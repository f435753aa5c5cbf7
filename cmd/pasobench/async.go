package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paso/paso/engine"
)

type asyncOptions struct {
	dir        string
	mib, steps int
	gap        time.Duration
}

func asyncCommand() *cobra.Command {
	var o asyncOptions
	cmd := &cobra.Command{
		Use:   "async",
		Short: "Time how long a step holds up its writer, with AsyncWrite and without",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.mib < 1 || o.mib > 1<<14 || o.steps < 2 {
				return errors.New("--mib must be from 1 to 16384, and --steps at least 2")
			}
			return printFromScratch(cmd, o.dir, o.table)
		},
	}
	scratchFlag(cmd, &o.dir)
	cmd.Flags().IntVar(&o.mib, "mib", 128, "MiB in a step")
	cmd.Flags().IntVar(&o.steps, "steps", 8, "steps to write")
	cmd.Flags().DurationVar(&o.gap, "gap", 300*time.Millisecond, "sleep between steps, which stands for the computation")
	return cmd
}

func (o asyncOptions) table(ctx context.Context, dir string) (string, error) {
	data := field(o.mib << 20 / 8)
	// The copy's memory stays in use to the end, so that the writer too gets pages that are new to the process.
	var into []float64
	copies, _ := o.timeSteps(func() error {
		into = append(into[:0], data...)
		return nil
	})
	background, err := o.write(ctx, filepath.Join(dir, "run.bp"), data, engine.AsyncWrite(true))
	if err != nil {
		return "", err
	}
	plain, err := o.write(ctx, filepath.Join(dir, "run.bp"), data, engine.AsyncWrite(false))
	if err != nil {
		return "", err
	}
	if !slices.Equal(into, data) {
		return "", errors.New("writing changed the caller's array")
	}

	line := func(name string, ms []float64) string {
		later := ms[1:]
		return fmt.Sprintf("| %s | %.1f | %.1f | %.1f | %.1f | %.2fx | %.2fx |\n", name,
			ms[0], slices.Min(later), median(later), slices.Max(later), ms[0]/median(copies[1:]), median(later)/median(copies[1:]))
	}
	return fmt.Sprintf("| %d MiB a step | First step, ms | Later: best | median | worst | First / copy | Median / copy |\n", o.mib) +
		tableRule(7) + line("One memory copy", copies) + line("AsyncWrite", background) + line("Plain write", plain) +
		fmt.Sprintf("\nThe time is that inside BeginStep, PutDeferred and EndStep, over %d steps that are %v apart.\n", o.steps, o.gap) +
		"The copy is by one thread, and the ratios are to its median. A first step touches fresh memory.\n", nil
}

// timeSteps returns the milliseconds of each call of step.
func (o asyncOptions) timeSteps(step func() error) (ms []float64, err error) {
	for i := 0; i < o.steps && err == nil; i++ {
		began := time.Now()
		err = step()
		ms = append(ms, milliseconds(time.Since(began)))
		time.Sleep(o.gap)
	}
	return ms, err
}

func (o asyncOptions) write(ctx context.Context, path string, data []float64, async engine.Option) ([]float64, error) {
	io := engine.DeclareIO("pasobench", async)
	u, err := engine.DefineVariable[float64](io, "u", engine.Shape(len(data)))
	if err != nil {
		return nil, err
	}
	w, err := io.Open(ctx, path, engine.Write)
	if err != nil {
		return nil, err
	}
	ms, err := o.timeSteps(func() error { return errors.Join(w.BeginStep(ctx), u.PutDeferred(w, data), w.EndStep(ctx)) })
	return ms, errors.Join(err, w.Close(ctx))
}
