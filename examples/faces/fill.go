package main

import (
	_ "embed"
	"fmt"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

//go:generate nvcc -ptx -arch=compute_60 -o fill.ptx fill.cu
//go:generate sed -i "s/^.version .*/.version 6.0/" fill.ptx
var (
	//go:embed fill.ptx
	ptx string
	//go:embed fill.cu
	source string
	code   = gpu.Code{PTX: ptx, Source: source}
)

// fill puts a box of the global array into u, inside one layer of ghosts.
func fill[T memspace.Real](kernels *gpu.Module, u memspace.Buffer[T], box selection.Box) error {
	start, count := box.Start, box.Count
	cells, onHost := u.Host()
	if !onHost && box.Size() > 0 {
		shape := gpu.Shape{Blocks: [3]int{count[1], count[0]}, Threads: [3]int{128}}
		return kernels.Launch(nil, fmt.Sprintf("fill_%T", T(0)), shape,
			gpu.Pointer(u), gpu.Value(int32(count[2])), gpu.Value(int32(value(start[0], start[1], start[2]))))
	}
	for i := range count[0] {
		for j := range count[1] {
			for k := range count[2] {
				cells[((i+1)*(count[1]+2)+j+1)*(count[2]+2)+k+1] = T(value(start[0]+i, start[1]+j, start[2]+k))
			}
		}
	}
	return nil
}
