package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/paso/paso/engine"
)

// follow prints a line for each step as soon as the writer ends it. It returns
// when the writer closes the dataset, or with an error if the writer dies.
func follow(ctx context.Context, s settings, out io.Writer) (err error) {
	r, err := engine.DeclareIO("analysis", engine.OpenTimeout(time.Minute), engine.UseConfig(s.config)).Open(ctx, s.path, engine.Read)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()

	for _, err := range r.Steps(ctx) {
		if err != nil {
			return err
		}
		if err := analyse(ctx, r, out); err != nil {
			return err
		}
	}
	return nil
}

// analyse prints the peak and the mean temperature of the open step.
func analyse(ctx context.Context, r *engine.Engine, out io.Writer) error {
	clock, err := engine.InquireVariable[float64](r, "time")
	if err != nil {
		return err
	}
	now, err := clock.GetValue(ctx, r)
	if err != nil {
		return err
	}
	temperature, err := engine.InquireVariable[float64](r, "T")
	if err != nil {
		return err
	}
	cells, err := temperature.Read(ctx, r)
	if err != nil || len(cells) == 0 {
		return err
	}
	var sum float64
	for _, cell := range cells {
		sum += cell
	}
	_, err = fmt.Fprintf(out, "step %2d  time %.5f  peak %8.4f  mean %.4f\n",
		r.CurrentStep(), now, slices.Max(cells), sum/float64(len(cells)))
	return err
}
