package main

import (
	"context"
	"errors"
	"math"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/examples/internal/plate"
)

const rows, cols, iterationsPerStep = 192, 256, 200

// warmSpot is 100 degrees at its centre, and 0.05 wide.
func warmSpot(x, y float64) float64 {
	return 100 * math.Exp(-math.Pow(math.Hypot(x-0.5, y-0.375)/0.05, 2))
}

// simulate writes the plate's temperature after every few iterations.
func simulate(ctx context.Context, s settings) error {
	p := plate.New(rows, cols, warmSpot)
	io, err := s.declare("simulation")
	if err != nil {
		return err
	}
	temperature, err := engine.DefineVariable[float64](io, "T", engine.Shape(p.Shape()...))
	if err != nil {
		return err
	}
	if err := engine.DefineAttribute(io, "spacing", p.Spacing()); err != nil {
		return err
	}
	temperature.SetMemorySelection(p.Memory())

	w, err := io.Open(ctx, s.name, engine.Write) // a stream waits here for its first reader
	if err != nil {
		return err
	}
	defer w.Abandon(ctx) // an early return does not pass for a finished run
	for range s.steps {
		p.Advance(iterationsPerStep)
		if err := w.BeginStep(ctx); err != nil { // and here, if the reader is too far behind
			return err
		}
		if err := errors.Join(temperature.Put(w, p.Cells()), w.EndStep(ctx)); err != nil {
			return err
		}
	}
	return w.Close(ctx)
}
