package main

import (
	"context"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// width is how far the stencil reaches.
const width = 2

// A tile is a box of the field, with ghost cells around it. Those outside the
// field stay zero, which is the boundary condition.
type tile struct {
	now, next []float64
	stride    int

	interior selection.Box
	core     selection.Box   // the interior cells that need no ghosts
	rim      []selection.Box // the others
}

func newTile(box selection.Box) *tile {
	rows, cols := box.Count[0], box.Count[1]
	t := &tile{
		stride:   cols + 2*width,
		interior: selection.Box{Start: []int{width, width}, Count: box.Count},
		core:     selection.Box{Start: []int{2 * width, 2 * width}, Count: []int{max(rows-2*width, 0), max(cols-2*width, 0)}},
	}
	t.rim = t.interior.Subtract([]selection.Box{t.core})
	t.now = make([]float64, (rows+2*width)*t.stride)
	t.next = make([]float64, len(t.now))
	for y := range rows {
		for x := range cols {
			t.now[(y+width)*t.stride+x+width] = initial(box.Start[0]+y, box.Start[1]+x)
		}
	}
	return t
}

// initial is rough everywhere, so that a wrong ghost cell cannot go unseen.
func initial(y, x int) float64 { return float64((y*y + 3*x*y + 7*x) % 101) }

func (t *tile) iterate(ctx context.Context, halo *transport.Halo[float64]) error {
	if err := halo.Start(ctx, memspace.Wrap(t.now)); err != nil {
		return err
	}
	t.sweep(t.core)
	if err := halo.Wait(ctx); err != nil {
		return err
	}
	for _, box := range t.rim {
		t.sweep(box)
	}
	t.now, t.next = t.next, t.now
	return nil
}

// sweep takes a step of diffusion in a box, with the fourth-order Laplacian.
func (t *tile) sweep(box selection.Box) {
	const rate = 0.1 // stable up to 3/16
	u, row := t.now, t.stride
	for y := range box.Count[0] {
		first := (box.Start[0]+y)*row + box.Start[1]
		for i := first; i < first+box.Count[1]; i++ {
			near := u[i-1] + u[i+1] + u[i-row] + u[i+row]
			far := u[i-2] + u[i+2] + u[i-2*row] + u[i+2*row]
			t.next[i] = u[i] + rate/12*(16*near-far-60*u[i])
		}
	}
}
