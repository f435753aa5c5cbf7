package cuda_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
)

func twinFor[T memspace.Number](t *testing.T, d gpu.Device, memory string, all []layout) twin[T] {
	most := 0
	for _, l := range all {
		most = max(most, l.cells())
	}
	return newTwin[T](t, d, memory, most, 3)
}

// fillExactly stores whole numbers, whose sum does not depend on its order.
func fillExactly[F float32 | float64](cells []F) {
	r := rand.New(rand.NewPCG(5, 5))
	for i := range cells {
		cells[i] = F(r.IntN(1<<24) - 1<<23)
	}
}

func compareSums[T memspace.Number](t *testing.T, d gpu.Device, memory string, all []layout) {
	w, kind := twinFor[T](t, d, memory, all), reflect.TypeFor[T]().Kind()
	switch kind {
	case reflect.Float32, reflect.Complex64:
		fillExactly(raw.Slice[float32](raw.Bytes(w.host)))
	case reflect.Float64, reflect.Complex128:
		fillExactly(raw.Slice[float64](raw.Bytes(w.host)))
	}
	w.upload(t)
	if kind == reflect.Complex64 || kind == reflect.Complex128 {
		compareReduction(t, w, all, memspace.Sum[complex128, T])
	} else {
		compareReduction(t, w, all, memspace.Sum[int64, T])
	}
}

func compareReduction[R, T memspace.Number](t *testing.T, w twin[T], all []layout,
	reduce func(*memspace.Stream, memspace.Buffer[T], []int, selection.Box) (R, error)) {
	for _, l := range all {
		tested, host := w.cells(l.skip, l.cells())
		want, got := must(reduce(nil, host, l.shape, l.box)), must(reduce(nil, tested, l.shape, l.box))
		if bothNaN := want != want && got != got; !bothNaN { //nolint:staticcheck // that is how a NaN shows
			require.Equal(t, raw.Bytes([]R{want}), raw.Bytes([]R{got}), "%v, not %v, for %+v", got, want, l)
		}
	}
}

// compareBounds uses random bits, which as floats have NaNs of both kinds among them.
func compareBounds[T memspace.Real](t *testing.T, d gpu.Device, memory string, all []layout) {
	w := twinFor[T](t, d, memory, all)
	compareReduction(t, w, all, memspace.Min[T])
	compareReduction(t, w, all, memspace.Max[T])
}

func TestGPUBoundsMatchTheHost(t *testing.T) {
	d := open(t)
	for _, compare := range []func(*testing.T, gpu.Device, string, []layout){
		compareBounds[int8], compareBounds[int16], compareBounds[int32], compareBounds[int64], compareBounds[float32],
		compareBounds[uint8], compareBounds[uint16], compareBounds[uint32], compareBounds[uint64], compareBounds[float64],
	} {
		compare(t, d, onDevice, layouts(150))
	}
}

func TestGPUSpecialFloats(t *testing.T) {
	t.Run("float32", func(t *testing.T) {
		testSpecialFloats(t, math.Float32frombits(0x7f800001), math.SmallestNonzeroFloat32)
	})
	t.Run("float64", func(t *testing.T) {
		testSpecialFloats(t, math.Float64frombits(0x7ff0000000000001), math.SmallestNonzeroFloat64)
	})
}

// testSpecialFloats puts one value among many of another.
func testSpecialFloats[F float32 | float64](t *testing.T, signaling, tiny F) {
	const n = 5003
	all := []layout{{shape: []int{n}, box: selection.All(n)}, {shape: []int{n - 1}, box: selection.All(n - 1), skip: 1}}
	w := twinFor[F](t, open(t), onDevice, all)
	values := []F{F(math.NaN()), signaling, F(math.Inf(1)), F(math.Inf(-1)), F(math.Copysign(0, -1)), 0, tiny}
	for _, many := range values {
		for _, one := range values {
			for _, at := range []int{0, 1, 2500, n - 1} {
				for i := range w.host {
					w.host[i] = many
				}
				w.host[fence+at] = one
				w.upload(t)
				compareReduction(t, w, all, memspace.Min[F])
				compareReduction(t, w, all, memspace.Max[F])
				compareReduction(t, w, all, memspace.Sum[float64, F])
			}
		}
	}
}

// TestGPUReductionOfManyLaunches has more axes than a launch, and more results than fit at once.
func TestGPUReductionOfManyLaunches(t *testing.T) {
	shape, count := []int{70, 3, 3, 3, 3, 3, 1 << 17}, []int{70, 2, 2, 2, 2, 2, 1<<17 - 1}
	d, box := open(t), selection.Box{Start: make([]int, len(shape)), Count: count}
	if testing.Short() {
		t.Skip("needs 2 GB on the device and on the host")
	}
	compareSums[uint8](t, d, onDevice, []layout{{shape: shape, box: box}})
}
