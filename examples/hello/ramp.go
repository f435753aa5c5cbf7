package main

import (
	_ "embed"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
)

//go:generate nvcc -ptx -arch=compute_60 -o ramp.ptx ramp.cu
//go:generate sed -i "s/^.version .*/.version 6.0/" ramp.ptx
var (
	//go:embed ramp.ptx
	ptx string
	//go:embed ramp.cu
	source string
	code   = gpu.Code{PTX: ptx, Source: source}
)

// ramp counts up from first, wherever the buffer is.
func ramp(kernels *gpu.Module, floats memspace.Buffer[float32], first int) error {
	if cells, onHost := floats.Host(); onHost {
		for i := range cells {
			cells[i] = float32(first + i)
		}
		return nil
	}
	const threads = 256
	shape := gpu.Shape{Blocks: [3]int{(floats.Len() + threads - 1) / threads}, Threads: [3]int{threads}}
	return kernels.Launch(nil, "ramp", shape, gpu.Pointer(floats), gpu.Value(int32(floats.Len())), gpu.Value(int32(first)))
}
