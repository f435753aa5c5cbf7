package memspace_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

func TestCopiesMatchANaiveLoop(t *testing.T) {
	for name, check := range map[string]func(*rapid.T){
		"int8": drawCopies[int8], "int16": drawCopies[int16], "int32": drawCopies[int32], "int64": drawCopies[int64],
		"uint8": drawCopies[uint8], "uint16": drawCopies[uint16], "uint32": drawCopies[uint32], "uint64": drawCopies[uint64],
		"int": drawCopies[int], "uint": drawCopies[uint], "float32": drawCopies[float32], "float64": drawCopies[float64],
		"complex64": drawCopies[complex64], "complex128": drawCopies[complex128], "defined": drawCopies[kelvin],
	} {
		t.Run(name, rapid.MakeCheck(check))
	}
}

func drawCopies[T memspace.Number](t *rapid.T) {
	counts := drawCounts(t)
	shape, box := drawAround(t, counts)
	order, start := drawOrder(t, len(counts)), rapid.IntRange(0, 63).Draw(t, "start")
	checkPacking[T](t, shape, box, order, start)

	dstShape, dstBox := drawAround(t, permuted(counts, order))
	src, dst := newFenced[T](selection.All(shape...).Size(), start/2), newFenced[T](selection.All(dstShape...).Size(), 64+start)
	dst.expect(t, func(want []T) {
		from := indices(shape, box, order)
		for i, to := range indices(dstShape, dstBox, nil) {
			want[to] = src.cells()[from[i]]
		}
	}, func() error {
		return memspace.CopyBox(nil, dst.buffer(), dstShape, dstBox, src.buffer(), shape, box, order...)
	})

	dst = newFenced[T](src.n, 64+start)
	dst.expect(t, gather(src, indices(shape, selection.All(shape...), order)),
		func() error { return memspace.Permute(nil, dst.buffer(), src.buffer(), shape, order...) })
	dst.expect(t, func(want []T) { copy(want, src.cells()) },
		func() error { return memspace.Copy(nil, dst.buffer(), src.buffer()) })
}

func gather[T memspace.Number](src fenced[T], list []int) func([]T) {
	return func(want []T) {
		for i, from := range list {
			want[i] = src.all[src.start+from]
		}
	}
}

func checkPacking[T memspace.Number](t require.TestingT, shape []int, box selection.Box, order []int, start int) {
	list := indices(shape, box, order)
	array, packed := newFenced[T](selection.All(shape...).Size(), start/3), newFenced[T](len(list), 64+start)
	array.expect(t, func(want []T) {
		for i, x := range packed.cells() {
			want[list[i]] = x
		}
	}, func() error { return memspace.Unpack(nil, array.buffer(), packed.buffer(), shape, box, order...) })

	packed = newFenced[T](len(list), 128+start)
	packed.expect(t, gather(array, list),
		func() error { return memspace.Pack(nil, packed.buffer(), array.buffer(), shape, box, order...) })
}

// These are large enough for tiles, and the first few for writing past the cache.
func TestLargeCopies(t *testing.T) {
	for i, c := range []struct {
		check func(require.TestingT, []int, selection.Box, []int, int)
		shape []int
		box   selection.Box
	}{
		{checkPacking[float64], []int{63, 131, 129}, selection.All(63, 131, 129)},
		{checkPacking[complex128], []int{9, 260, 270}, boxOf([]int{1, 1, 3}, []int{8, 257, 263})},
		{checkPacking[float32], []int{8, 256, 256}, selection.All(8, 256, 256)},
		{checkPacking[int16], []int{3, 700, 301}, boxOf([]int{0, 1, 1}, []int{3, 699, 299})},
		{checkPacking[uint8], []int{601, 613, 3}, selection.All(601, 613, 3)},
		{checkPacking[float64], []int{2, 70001, 1}, selection.All(2, 70001, 1)},
		{checkPacking[float64], []int{1, 301, 401}, selection.All(1, 301, 401)},
		{checkPacking[float64], []int{200, 201, 9}, boxOf([]int{1, 1, 7}, []int{198, 199, 1})},
		{checkPacking[float32], []int{200, 201, 19}, boxOf([]int{1, 1, 7}, []int{198, 199, 3})},
	} {
		for _, order := range sixOrders {
			t.Run(fmt.Sprint(c.shape, order), func(t *testing.T) { c.check(t, c.shape, c.box, order, i) })
		}
	}
}

func TestBoxesOfOneArrayMustShareNoCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape, order := []int{9, 9}, drawOrder(t, 2)
		pair := func(lo, hi int) []int { return rapid.SliceOfN(rapid.IntRange(lo, hi), 2, 2).Draw(t, "pair") }
		from := boxOf(pair(0, 5), pair(1, 4))
		to := boxOf(pair(0, 5), permuted(from.Count, order))
		array := newFenced[float64](81, 0)
		work := func() error {
			return memspace.CopyBox(nil, array.buffer(), shape, to, array.buffer(), shape, from, order...)
		}
		if _, shared := to.Intersect(from); shared {
			require.ErrorIs(t, work(), errs.ErrInvalid)
			return
		}
		array.expect(t, func(want []float64) {
			sources := indices(shape, from, order)
			for i, at := range indices(shape, to, nil) {
				want[at] = want[sources[i]]
			}
		}, work)
	})
}
