package memspace_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

var sixOrders = [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

// ramp returns an array whose pages have all been written.
func ramp[T memspace.Real](shape ...int) []T {
	s := make([]T, selection.All(shape...).Size())
	for i := range s {
		s[i] = T(i)
	}
	return s
}

// best also reports the rate of the fastest turn, which other programs disturb least.
func best(b *testing.B, name string, bytes int, work func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(bytes))
		fastest := time.Duration(math.MaxInt64)
		for b.Loop() {
			start := time.Now()
			require.NoError(b, work())
			fastest = min(fastest, time.Since(start))
		}
		b.ReportMetric(float64(bytes)/float64(fastest), "best-GB/s")
	})
}

// testdata/permute.py runs this beside NumPy.
func BenchmarkPermute(b *testing.B) {
	for _, shape := range [][]int{{256, 256, 256}, {255, 257, 253}} {
		name := fmt.Sprintf("%dx%dx%d", shape[0], shape[1], shape[2])
		b.Run("float64/"+name, func(b *testing.B) { benchmarkPermute[float64](b, shape) })
		b.Run("float32/"+name, func(b *testing.B) { benchmarkPermute[float32](b, shape) })
	}
}

func benchmarkPermute[T memspace.Real](b *testing.B, shape []int) {
	to, from := ramp[T](shape...), ramp[T](shape...)
	dst, src, bytes := memspace.Wrap(to), memspace.Wrap(from), len(raw.Bytes(from))
	best(b, "builtin", bytes, func() error { copy(to, from); return nil })
	best(b, "Copy", bytes, func() error { return memspace.Copy(nil, dst, src) })
	for _, order := range sixOrders {
		name := fmt.Sprintf("%d%d%d", order[0], order[1], order[2])
		best(b, name, bytes, func() error { return memspace.Permute(nil, dst, src, shape, order...) })
	}
}

func BenchmarkReduce(b *testing.B) {
	shape := []int{256, 256, 256}
	from := ramp[float64](shape...)
	src := memspace.Wrap(from)
	to := memspace.Wrap(ramp[float64](shape...))
	best(b, "Copy", 8*len(from), func() error { return memspace.Copy(nil, to, src) })
	for ghosts, name := range []string{"whole", "interior"} {
		n := 256 - 2*ghosts
		box := selection.Box{Start: []int{ghosts, ghosts, ghosts}, Count: []int{n, n, n}}
		best(b, "Sum/"+name, 8*box.Size(), func() error { _, err := memspace.Sum[float64](nil, src, shape, box); return err })
		best(b, "Min/"+name, 8*box.Size(), func() error { _, err := memspace.Min(nil, src, shape, box); return err })
	}
}

// The faces of a halo. A single cell shows what a call costs by itself.
func BenchmarkFace(b *testing.B) {
	shape := []int{260, 260}
	array := memspace.Wrap(ramp[float64](shape...))
	for _, count := range [][]int{{1, 1}, {2, 256}, {256, 1}, {256, 2}, {256, 3}, {256, 4}} {
		box := selection.Box{Start: []int{2, 2}, Count: count}
		face := memspace.Wrap(ramp[float64](count...))
		for name, move := range map[string]func() error{
			"Pack":   func() error { return memspace.Pack(nil, face, array, shape, box) },
			"Unpack": func() error { return memspace.Unpack(nil, array, face, shape, box) },
		} {
			b.Run(fmt.Sprintf("%dx%d/%s", count[0], count[1], name), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(8 * box.Size()))
				for b.Loop() {
					if err := move(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
