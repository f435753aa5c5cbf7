package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/paso/paso/engine"
)

// analyse prints a line for each step. It ends with the simulation, and with an error if that dies.
func analyse(ctx context.Context, s settings, out io.Writer) error {
	declared, err := s.declare("analysis")
	if err != nil {
		return err
	}
	r, err := declared.Open(ctx, s.name, engine.Read)
	if err != nil {
		return err
	}
	for _, err := range r.Steps(ctx) {
		if err == nil {
			err = report(ctx, r, out)
		}
		if err != nil {
			return errors.Join(err, r.Abandon(ctx))
		}
	}
	return r.Close(ctx)
}

// report prints the open step's highest temperature, and the heat in the plate.
func report(ctx context.Context, r *engine.Engine, out io.Writer) error {
	spacing, err := engine.InquireAttribute[float64](r, "spacing")
	if err != nil {
		return err
	}
	temperature, err := engine.InquireVariable[float64](r, "T")
	if err != nil {
		return err
	}
	// On one host this is the simulation's own queue, not a copy. It is good until the step ends.
	cells, err := temperature.View(ctx, r)
	if err != nil {
		return err
	}
	var peak, heat float64
	for _, cell := range cells {
		peak = max(peak, cell)
		heat += cell * spacing * spacing
	}
	_, err = fmt.Fprintf(out, "step %2d  peak %8.4f  heat %.5f\n", r.CurrentStep(), peak, heat)
	return err
}
