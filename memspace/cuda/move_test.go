package cuda_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

var orders = [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

// layout is a box of an array that starts skip elements after an aligned address, and an order for it.
type layout struct {
	shape []int
	box   selection.Box
	order []int
	skip  int
}

func (l layout) cells() int { return selection.All(l.shape...).Size() }

// layouts returns wholes, interiors and faces in each order, and then boxes with up to 9 axes.
func layouts(random int) (all []layout) {
	for i, shape := range [][]int{{4, 136, 264}, {132, 8, 72}, {67, 9, 131}, {3, 259, 261}} {
		for _, order := range orders {
			interior := selection.Box{Start: []int{1, 1, 1}, Count: []int{shape[0] - 2, shape[1] - 2, shape[2] - 2}}
			face := interior.Clone()
			face.Count[order[i%3]] = 1
			all = append(all, layout{shape, selection.All(shape...), order, 0}, layout{shape, selection.All(shape...), order, 1 + i},
				layout{shape, interior, order, 0}, layout{shape, face, order, 0})
		}
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range random {
		dims := 1 + r.IntN(9)
		l := layout{order: r.Perm(dims), skip: r.IntN(2) * r.IntN(17)}
		for range dims {
			extent := 1 + r.IntN([]int{100_000, 500, 70, 21, 11, 7, 5, 4, 3}[dims-1])
			start := r.IntN(2) * r.IntN(extent)
			l.shape, l.box.Start = append(l.shape, extent), append(l.box.Start, start)
			l.box.Count = append(l.box.Count, extent-start-r.IntN(2)*r.IntN(extent-start))
		}
		all = append(all, l)
	}
	for _, shape := range [][]int{{2, 3, 2, 3, 2, 3, 2, 3, 2}, {9, 2, 3, 2, 2, 3, 2, 11}} {
		all = append(all, layout{shape, selection.All(shape...), []int{8, 7, 6, 5, 4, 3, 2, 1, 0}[9-len(shape):], 0})
	}
	return all
}

// compareMoves does each kind of copy on the device and on the host, and compares all of the destination.
func compareMoves[T memspace.Number](t *testing.T, d gpu.Device, to, from string, all []layout) {
	s, most := newStream(t, d), 0
	for _, l := range all {
		most = max(most, 2*l.cells())
	}
	dst, src := newTwin[T](t, d, to, most, 1), newTwin[T](t, d, from, most, 2)
	got, before := make([]T, len(dst.host)), slices.Clone(dst.host)
	for _, l := range all {
		compare := func(name string, dstCells, srcCells int, move func(s *memspace.Stream, dst, src memspace.Buffer[T]) error) {
			testedDst, hostDst := dst.cells(l.skip, dstCells)
			testedSrc, hostSrc := src.cells(l.skip/2, srcCells)
			require.NoError(t, move(s, testedDst, testedSrc), "%s of %+v", name, l)
			require.NoError(t, move(nil, hostDst, hostSrc))
			n := dstCells + 3*fence
			require.NoError(t, memspace.Copy(s, memspace.Wrap(got[:n]), dst.tested.Slice(0, n)))
			require.True(t, bytes.Equal(raw.Bytes(dst.host[:n]), raw.Bytes(got[:n])), "%s of %+v", name, l)
			copy(dst.host, before[:n])
			require.NoError(t, memspace.Copy(s, dst.tested.Slice(0, n), memspace.Wrap(before[:n])))
		}
		compare("Pack", l.box.Size(), l.cells(), func(s *memspace.Stream, dst, src memspace.Buffer[T]) error {
			return memspace.Pack(s, dst, src, l.shape, l.box, l.order...)
		})
		compare("Unpack", l.cells(), l.box.Size(), func(s *memspace.Stream, dst, src memspace.Buffer[T]) error {
			return memspace.Unpack(s, dst, src, l.shape, l.box, l.order...)
		})
		shape, box := l.widened()
		compare("CopyBox", selection.All(shape...).Size(), l.cells(), func(s *memspace.Stream, dst, src memspace.Buffer[T]) error {
			return memspace.CopyBox(s, dst, shape, box, src, l.shape, l.box, l.order...)
		})
	}
}

// widened returns the array and the box in their new order, with one more cell before each row.
func (l layout) widened() (shape []int, box selection.Box) {
	for _, axis := range l.order {
		shape = append(shape, l.shape[axis])
		box.Start, box.Count = append(box.Start, l.box.Start[axis]), append(box.Count, l.box.Count[axis])
	}
	shape[len(shape)-1]++
	box.Start[len(shape)-1]++
	return shape, box
}

func testKernels[T memspace.Number](t *testing.T) {
	d := open(t)
	t.Parallel()
	compareMoves[T](t, d, onDevice, onDevice, layouts(150))
	compareSums[T](t, d, onDevice, layouts(150))
}

func TestGPUKernelsMatchTheHost(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"int8": testKernels[int8], "int16": testKernels[int16], "int32": testKernels[int32], "int64": testKernels[int64],
		"uint8": testKernels[uint8], "uint16": testKernels[uint16], "uint32": testKernels[uint32], "uint64": testKernels[uint64],
		"float32": testKernels[float32], "float64": testKernels[float64],
		"complex64": testKernels[complex64], "complex128": testKernels[complex128],
	} {
		t.Run(name, test)
	}
}

func TestGPUEachMemoryOnEitherSide(t *testing.T) {
	d := open(t)
	all := layouts(8)[72:] // among them, copies too large for one bounce buffer
	for _, from := range memories {
		for _, to := range memories {
			t.Run(from+" to "+to, func(t *testing.T) { compareMoves[float64](t, d, to, from, all) })
		}
		t.Run("reducing "+from, func(t *testing.T) {
			compareSums[complex64](t, d, from, all)
			compareBounds[float32](t, d, from, all)
		})
	}
}

func TestGPUMoreThan2To31Elements(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 5 GB on the device, and 7 GB on the host")
	}
	d, shape := open(t), []int{1301, 1303, 1297}
	all := selection.All(shape...)
	n := all.Size()
	src := twin[uint8]{allocate[uint8](t, d, onDevice, n), make([]uint8, n)}
	for i := range src.host {
		src.host[i] = 1 + uint8(uint64(i)*0x9e3779b97f4a7c15>>57)
	}
	src.host[n-2], src.host[n-1297-2] = 0, 255
	src.upload(t)
	dst, want, got := allocate[uint8](t, d, onDevice, n), make([]uint8, n), make([]uint8, n)
	for _, order := range [][]int{{1, 0, 2}, {2, 1, 0}} {
		require.NoError(t, memspace.Permute(nil, dst, src.tested, shape, order...))
		require.NoError(t, memspace.Permute(nil, memspace.Wrap(want), memspace.Wrap(src.host), shape, order...))
		require.NoError(t, memspace.Copy(nil, memspace.Wrap(got), dst))
		require.True(t, bytes.Equal(want, got), "order %v", order)
	}
	for _, box := range []selection.Box{all, {Start: []int{0, 1, 1}, Count: []int{1301, 1302, 1295}}} {
		require.Equal(t, must(memspace.Sum[uint64](nil, memspace.Wrap(src.host), shape, box)), must(memspace.Sum[uint64](nil, src.tested, shape, box)))
		require.Equal(t, []uint8{0, 255}, []uint8{must(memspace.Min(nil, src.tested, shape, box)), must(memspace.Max(nil, src.tested, shape, box))})
	}
}
