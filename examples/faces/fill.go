package main

import (
	_ "embed"
	"fmt"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

//go:generate nvcc -ptx -arch=compute_75 -o fill.ptx fill.cu
var (
	//go:embed fill.ptx
	ptx string
	//go:embed fill.cu
	source string
	code   = gpu.Code{PTX: ptx, Source: source}
)

// fill puts a box of the global array into u, inside one layer of ghosts.
func fill[T memspace.Real](kernels *gpu.Module, u memspace.Buffer[T], box selection.Box) error {
	s, n := box.Start, box.Count
	cells, onHost := u.Host()
	if !onHost && box.Size() > 0 {
		shape := gpu.Shape{Blocks: [3]int{n[1], n[0]}, Threads: [3]int{128}}
		return kernels.Launch(nil, fmt.Sprintf("fill_%T", T(0)), shape,
			gpu.Pointer(u), gpu.Value(int32(n[2])), gpu.Value(int32(value(s[0], s[1], s[2]))))
	}
	for i := range n[0] {
		for j := range n[1] {
			for k := range n[2] {
				cells[((i+1)*(n[1]+2)+j+1)*(n[2]+2)+k+1] = T(value(s[0]+i, s[1]+j, s[2]+k))
			}
		}
	}
	return nil
}
