package main

import (
	_ "embed"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

const (
	width  = 2   // how far the stencil reaches
	rate   = 0.1 // stable up to 3/16
	weight = rate / 12
)

// A tile is the layout of a box of the field, with ghost cells around it. Those
// outside the field stay zero, which is the boundary condition.
type tile struct {
	box           selection.Box
	stride, cells int

	interior selection.Box
	core     selection.Box   // the interior cells that need no ghosts
	rim      []selection.Box // the others
}

func newTile(box selection.Box) tile {
	rows, cols := box.Count[0], box.Count[1]
	t := tile{
		box: box, stride: cols + 2*width, cells: (rows + 2*width) * (cols + 2*width),
		interior: selection.Box{Start: []int{width, width}, Count: box.Count},
		core:     selection.Box{Start: []int{2 * width, 2 * width}, Count: []int{max(rows-2*width, 0), max(cols-2*width, 0)}},
	}
	t.rim = t.interior.Subtract([]selection.Box{t.core})
	return t
}

// initial returns a field that is rough everywhere, so that a wrong ghost cell cannot go unseen.
func (t *tile) initial() []float64 {
	u := make([]float64, t.cells)
	for row := range t.box.Count[0] {
		for col := range t.box.Count[1] {
			y, x := t.box.Start[0]+row, t.box.Start[1]+col
			u[(row+width)*t.stride+col+width] = float64((y*y + 3*x*y + 7*x) % 101)
		}
	}
	return u
}

// sweep takes a step of diffusion in a box, with the fourth-order Laplacian.
func (t *tile) sweep(next, u []float64, box selection.Box) {
	row := t.stride
	for y := range box.Count[0] {
		first := (box.Start[0]+y)*row + box.Start[1]
		for i := first; i < first+box.Count[1]; i++ {
			near := u[i-1] + u[i+1] + u[i-row] + u[i+row]
			far := u[i-2] + u[i+2] + u[i-2*row] + u[i+2*row]
			// The conversions forbid fused multiply-adds, which would round differently.
			next[i] = u[i] + float64(weight*(float64(16*near)-far-float64(60*u[i])))
		}
	}
}

//go:generate nvcc -ptx -arch=compute_60 -fmad=false -o sweep.ptx sweep.cu
//go:generate sed -i "s/^.version .*/.version 6.0/" sweep.ptx
var (
	//go:embed sweep.ptx
	ptx string
	//go:embed sweep.cu
	source string
	code   = gpu.Code{PTX: ptx, Source: source}
)

// launch queues a sweep on a device.
func (t *tile) launch(kernels *gpu.Module, s *memspace.Stream, next, u memspace.Buffer[float64], box selection.Box) error {
	// A kernel with more blocks than the device runs at once would keep the halo's kernels
	// waiting. An H200 runs 1056 of these, which leaves room when two ranks share it.
	const blocks, threads = 448, 256
	if box.Size() == 0 {
		return nil
	}
	rows, cols := box.Count[0], box.Count[1]
	across := (cols + threads - 1) / threads
	shape := gpu.Shape{Blocks: [3]int{across, min(blocks/across, rows)}, Threads: [3]int{threads}}
	return kernels.Launch(s, "sweep", shape, gpu.Pointer(next), gpu.Pointer(u), gpu.Value(int32(t.stride)),
		gpu.Value(int32(box.Start[0]*t.stride+box.Start[1])), gpu.Value(int32(rows)), gpu.Value(int32(cols)), gpu.Value(weight))
}
