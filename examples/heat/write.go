package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/examples/internal/plate"
)

// write runs the simulation. It calls opened once the dataset exists.
func write(ctx context.Context, s settings, opened func()) error {
	p := plate.New(s.rows, s.cols, hotSpot)

	io := engine.DeclareIO("simulation", engine.UseConfig(s.config))
	temperature, err := engine.DefineVariable[float64](io, "T", engine.Shape(p.Shape()...))
	if err != nil {
		return err
	}
	// Put takes the solver's own array, and leaves the ghost cells out.
	temperature.SetMemorySelection(p.Memory())
	time, err := engine.DefineVariable[float64](io, "time")
	if err != nil {
		return err
	}
	if err := engine.DefineAttribute(io, "vtk.xml", schema(s.rows, s.cols, p.Spacing())); err != nil {
		return err
	}

	w, err := io.Open(ctx, s.path, engine.Write)
	if err != nil {
		return err
	}
	defer w.Abandon(ctx) // an early return does not pass for a finished run
	opened()

	for step := range s.steps {
		if step > 0 {
			p.Advance(s.iterations)
		}
		if err := w.BeginStep(ctx); err != nil {
			return err
		}
		if err := errors.Join(temperature.Put(w, p.Cells()), time.PutValue(w, p.Time()), w.EndStep(ctx)); err != nil {
			return err
		}
	}
	return w.Close(ctx)
}

func hotSpot(x, y float64) float64 {
	distance := math.Hypot(x-0.35, y-0.3) / 0.1
	return 100 * math.Exp(-distance*distance)
}

// schema tells ParaView that T is the cells of an image, one cell thick.
//
// Unlike a .vti file, this has its extents in the array's order, slowest axis
// first: z, y, x. The reader reverses them, but not Origin and Spacing.
func schema(rows, cols int, spacing float64) string {
	return fmt.Sprintf(`<?xml version="1.0"?>
<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian">
  <ImageData WholeExtent="0 1 0 %[1]d 0 %[2]d" Origin="0 0 0" Spacing="%[3]g %[3]g %[3]g">
    <Piece Extent="0 1 0 %[1]d 0 %[2]d">
      <CellData Scalars="T">
        <DataArray Name="T"/>
        <DataArray Name="TIME">time</DataArray>
      </CellData>
    </Piece>
  </ImageData>
</VTKFile>`, rows, cols, spacing)
}
