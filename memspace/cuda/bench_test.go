package cuda_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func BenchmarkGPU(b *testing.B) {
	b.Run("uint8", benchmarkKernels[uint8])
	b.Run("int16", benchmarkKernels[int16])
	b.Run("float32", benchmarkKernels[float32])
	b.Run("float64", benchmarkKernels[float64])
}

// benchmarkKernels counts bytes read and bytes written.
func benchmarkKernels[T memspace.Real](b *testing.B) {
	d := open(b)
	s := newStream(b, d)
	for _, shape := range [][]int{{512, 512, 512}, {511, 513, 509}, {16, 16, 16}} {
		run := func(name string, cells int, work func() error) {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", shape[0], shape[1], shape[2], name), func(b *testing.B) {
				b.SetBytes(int64(cells * raw.Size[T]()))
				for range b.N {
					_ = work() // Flush has its error
				}
				require.NoError(b, s.Flush(b.Context()))
			})
		}
		all := selection.All(shape...)
		inner := selection.Box{Start: []int{1, 1, 1}, Count: []int{shape[0] - 2, shape[1] - 2, shape[2] - 2}}
		face := selection.Box{Start: inner.Start, Count: []int{shape[0] - 2, shape[1] - 2, 1}}
		dst, src := allocate[T](b, d, onDevice, all.Size()), allocate[T](b, d, onDevice, all.Size())
		for _, order := range orders {
			run(fmt.Sprintf("%d%d%d", order[0], order[1], order[2]), 2*all.Size(), func() error { return memspace.Permute(s, dst, src, shape, order...) })
		}
		for _, part := range []struct {
			name string
			box  selection.Box
		}{{"all", all}, {"interior", inner}, {"face", face}} {
			n := part.box.Size()
			run("pack-"+part.name, 2*n, func() error { return memspace.Pack(s, dst.Slice(0, n), src, shape, part.box) })
			run("max-"+part.name, n, func() error { _, err := memspace.Max(s, src, shape, part.box); return err })
			run("sum-"+part.name, n, func() error { _, err := memspace.Sum[float64](s, src, shape, part.box); return err })
		}
	}
}
