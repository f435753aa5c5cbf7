package memspace_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func TestReductionsMatchANaiveLoop(t *testing.T) {
	for name, check := range map[string]func(*rapid.T){
		"int8": drawReductions[int64, int8], "uint8": drawReductions[uint64, uint8],
		"int16": drawReductions[int64, int16], "uint16": drawReductions[uint64, uint16],
		"int32": drawReductions[int64, int32], "uint32": drawReductions[uint64, uint32],
		"int64": drawReductions[int64, int64], "uint64": drawReductions[uint64, uint64],
		"int": drawReductions[int, int], "uint": drawReductions[uint, uint],
		"float32": drawReductions[float64, float32], "float64": drawReductions[float64, float64],
		"narrow result": drawReductions[int8, int32], "defined": drawReductions[float64, kelvin],
	} {
		t.Run(name, rapid.MakeCheck(check))
	}
}

func drawReductions[R, T memspace.Real](t *rapid.T) {
	shape, box := drawAround(t, drawCounts(t))
	checkReductions[R, T](t, shape, box, rapid.IntRange(0, 63).Draw(t, "start"))
}

func checkReductions[R, T memspace.Real](t require.TestingT, shape []int, box selection.Box, start int) {
	array := newFenced[T](selection.All(shape...).Size(), start)
	if one := T(1); one/2 != 0 { // whole numbers, whose float sum is exact in any order
		for i, x := range newFenced[int32](array.n, start).cells() {
			array.cells()[i] = T(x)
		}
	}
	var (
		cells []T
		want  R
	)
	for _, at := range indices(shape, box, nil) {
		cells, want = append(cells, array.cells()[at]), want+R(array.cells()[at])
	}
	sum, err := memspace.Sum[R](nil, array.buffer(), shape, box)
	require.NoError(t, err)
	require.Equal(t, want, sum)

	least, minErr := memspace.Min(nil, array.buffer(), shape, box)
	greatest, maxErr := memspace.Max(nil, array.buffer(), shape, box)
	if len(cells) == 0 {
		require.ErrorIs(t, minErr, errs.ErrInvalid)
		require.ErrorIs(t, maxErr, errs.ErrInvalid)
		return
	}
	require.Equal(t, []any{slices.Min(cells), nil, slices.Max(cells), nil}, []any{least, minErr, greatest, maxErr})
}

func TestLargeReductions(t *testing.T) {
	shape := []int{41, 103, 107}
	for _, box := range []selection.Box{selection.All(shape...), boxOf([]int{1, 2, 3}, []int{39, 99, 101})} {
		checkReductions[float64, float32](t, shape, box, 1)
		checkReductions[uint64, uint64](t, shape, box, 3)
	}
}

func TestComplexSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape, box := drawAround(t, drawCounts(t))
		n := selection.All(shape...).Size()
		narrow, wide, want := make([]complex64, n), make([]complex128, n), complex128(0)
		for i := range n {
			wide[i] = complex(float64(i), float64(-i%7))
			narrow[i] = complex64(wide[i])
		}
		for _, at := range indices(shape, box, nil) {
			want += wide[at]
		}
		widened, err := memspace.Sum[complex128](nil, memspace.Wrap(narrow), shape, box)
		require.NoError(t, err)
		narrowed, err := memspace.Sum[complex64](nil, memspace.Wrap(wide), shape, box)
		require.NoError(t, err)
		require.Equal(t, []any{want, complex64(want)}, []any{widened, narrowed})
	})
}

func TestSumDependsOnlyOnTheValues(t *testing.T) {
	shape, box := []int{700, 901}, boxOf([]int{1, 2}, []int{697, 893})
	random, array := rand.New(rand.NewPCG(1, 2)), make([]float64, 700*901)
	for i := range array {
		array[i] = math.Ldexp(random.Float64()-0.5, random.IntN(40))
	}
	packed := memspace.Wrap(make([]float64, box.Size()))
	require.NoError(t, memspace.Pack(nil, packed, memspace.Wrap(array), shape, box))
	want, err := memspace.Sum[float64](nil, packed, []int{box.Size()}, selection.All(box.Size()))
	require.NoError(t, err)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		got, err := memspace.Sum[float64](nil, memspace.Wrap(array), shape, box)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestMinAndMaxIgnoreNaN(t *testing.T) {
	cells := slices.Repeat([]float64{math.NaN()}, 200_000)
	bounds := func() (float64, float64) {
		least, err := memspace.Min(nil, memspace.Wrap(cells), []int{len(cells)}, selection.All(len(cells)))
		require.NoError(t, err)
		greatest, err := memspace.Max(nil, memspace.Wrap(cells), []int{len(cells)}, selection.All(len(cells)))
		require.NoError(t, err)
		return least, greatest
	}
	least, greatest := bounds()
	assert.True(t, math.IsNaN(least) && math.IsNaN(greatest))

	cells[5], cells[150_001] = math.Inf(1), -3
	least, greatest = bounds()
	assert.Equal(t, []float64{-3, math.Inf(1)}, []float64{least, greatest})
}
