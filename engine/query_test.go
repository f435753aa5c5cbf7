package engine_test

import (
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/operator"
)

// queryAll returns what a search yields, and the error that ends it.
func queryAll[F any](search iter.Seq2[F, error]) (all []F, err error) {
	for found, err := range search {
		if err != nil {
			return all, err
		}
		all = append(all, found)
	}
	return all, nil
}

func queryCells[T any](t apiT, r *engine.Engine, name string, least, greatest T, selectors ...engine.Selector) []engine.FoundCell[T] {
	t.Helper()
	cells, err := queryAll(apiInquire[T](t, r, name).Find(t.Context(), r, least, greatest, selectors...))
	require.NoError(t, err)
	return cells
}

func queryBlocks[T any](t apiT, r *engine.Engine, name string, least, greatest T, selectors ...engine.Selector) (ids []int) {
	t.Helper()
	for block, err := range apiInquire[T](t, r, name).FindBlocks(t.Context(), r, least, greatest, selectors...) {
		require.NoError(t, err)
		ids = append(ids, block.BlockID)
	}
	return ids
}

func queryBox(t *rapid.T, shape []int) selection.Box {
	var box selection.Box
	for _, n := range shape {
		start := rapid.IntRange(0, n-1).Draw(t, "start")
		box.Start, box.Count = append(box.Start, start), append(box.Count, rapid.IntRange(1, n-start).Draw(t, "count"))
	}
	return box
}

// The model paints blocks over each other, cell by cell.
func TestFindAgreesWithAModel(t *testing.T) {
	path := apiPath(t)
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 5), 2, 3).Draw(t, "shape")
		io := engine.DeclareIO("sim", engine.Statistics(rapid.Bool().Draw(t, "statistics")))
		u := apiDefine[float32](t, io, "u", engine.Shape(shape...))
		painted := map[[3]int]engine.FoundCell[float32]{}
		key := func(position []int) (k [3]int) { copy(k[:], position); return k }
		require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), 1, func(w *engine.Engine, _ int) (err error) {
			for id := range rapid.IntRange(1, 8).Draw(t, "blocks") {
				box, values := queryBox(t, shape), []float32{}
				for cell := range box.Slabs(1) {
					x := rapid.SampledFrom([]float32{0, 1, 2, float32(math.NaN())}).Draw(t, "x") + float32(id%3)
					values, painted[key(cell.Start)] = append(values, x), engine.FoundCell[float32]{BlockID: id, Position: cell.Start, Value: x}
				}
				err = errors.Join(err, u.Put(w, values, engine.In(box)))
			}
			return err
		}))

		box, stride := queryBox(t, shape), rapid.SliceOfN(rapid.IntRange(1, 2), len(shape), len(shape)).Draw(t, "stride")
		least := float32(rapid.IntRange(0, 4).Draw(t, "least"))
		greatest := least + float32(rapid.IntRange(-1, 3).Draw(t, "width"))
		var want []engine.FoundCell[float32]
		var blocks []int
		for at := range box.Slabs(1) {
			cell, taken := painted[key(at.Start)]
			for axis, n := range stride {
				taken = taken && (at.Start[axis]-box.Start[axis])%n == 0
			}
			if taken && least <= cell.Value && cell.Value <= greatest {
				want, blocks = append(want, cell), append(blocks, cell.BlockID)
			}
		}
		slices.Sort(blocks)

		var options []engine.Option
		if rapid.Bool().Draw(t, "column-major") {
			options, stride = append(options, engine.ColumnMajor()), apiReversed(stride)
			box = selection.Box{Start: apiReversed(box.Start), Count: apiReversed(box.Count)}
			for _, cell := range want {
				slices.Reverse(cell.Position)
			}
		}
		r := apiOpen(t, engine.DeclareIO("analysis", options...), path, engine.ReadRandomAccess)
		assert.ElementsMatch(t, want, queryCells(t, r, "u", least, greatest, engine.In(box), engine.Stride(stride...)))
		assert.Equal(t, slices.Compact(blocks), queryBlocks(t, r, "u", least, greatest, engine.In(box), engine.Stride(stride...)))
	})
}

// With the data file emptied, any read is an error.
func TestFindDoesNotReadWhatStatisticsSettle(t *testing.T) {
	for name, option := range map[string]engine.Option{"plain": {}, "no checksums": engine.Checksums(false), "flattened": engine.FlattenSteps(true)} {
		t.Run(name, func(t *testing.T) {
			io, path := engine.DeclareIO("sim", option), apiPath(t)
			u := apiDefine[float64](t, io, "u", engine.Shape(12))
			require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), 1, func(w *engine.Engine, _ int) error {
				return errors.Join(u.Put(w, []float64{math.NaN(), 1, 2, 3}, engine.In(apiLine(0, 4))),
					u.Put(w, apiRamp(10, 4), engine.In(apiLine(4, 4))),
					u.Put(w, slices.Repeat([]float64{math.NaN()}, 4), engine.In(apiLine(8, 4))))
			}))
			require.NoError(t, os.Truncate(filepath.Join(path, "data.0"), 0))
			r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
			assert.Empty(t, queryCells(t, r, "u", 3.5, 9.5))
			assert.Equal(t, []int{1}, queryBlocks(t, r, "u", 12, math.Inf(1)))
			_, err := queryAll(apiInquire[float64](t, r, "u").Find(t.Context(), r, 12, math.Inf(1)))
			apiRefused(t, err, engine.ErrDamaged, path, "step 0", `"u"`, "block 1")
		})
	}
}

func TestFindInEachKindOfVariable(t *testing.T) {
	const big = 1<<63 + 1 // a float64 cannot tell it from its neighbours
	io := engine.DeclareIO("sim")
	local, each := apiDefine[uint64](t, io, "local", engine.LocalArray(2)), apiDefine[int8](t, io, "each", engine.LocalValue())
	time := apiDefine[float64](t, io, "time")
	r := apiFile(t, io, 3, func(w *engine.Engine, step int) error {
		if step == 1 {
			return each.Put(w, []int8{-3})
		}
		return errors.Join(time.Put(w, []float64{float64(step)}), local.Put(w, []uint64{big, big + 1}), local.Put(w, []uint64{big - 1, big}))
	})
	assert.Equal(t, []engine.FoundCell[uint64]{{0, 0, []int{0}, big}, {0, 1, []int{1}, big}}, queryCells[uint64](t, r, "local", big, big))
	assert.Equal(t, []engine.FoundCell[uint64]{{2, 1, []int{1}, big}}, queryCells[uint64](t, r, "local", big, big, engine.AtStep(2), engine.BlockID(1)))
	assert.Equal(t, []int{0, 0}, queryBlocks[uint64](t, r, "local", big+1, math.MaxUint64, engine.StepRange(0, 3)))
	assert.Equal(t, []engine.FoundCell[int8]{{1, 0, []int{0}, -3}}, queryCells[int8](t, r, "each", -5, 0))
	assert.Equal(t, []engine.FoundCell[float64]{{Step: 2, Value: 2}}, queryCells(t, r, "time", 0.5, 9, engine.StepRange(0, 3)))
}

func TestFindInABlockOfManySlabs(t *testing.T) {
	const rows, columns = 3, 400_000
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(rows, columns))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(0, rows*columns)) })
	want := []engine.FoundCell[float64]{{0, 0, []int{1, columns - 1}, 2*columns - 1}, {0, 0, []int{2, 0}, 2 * columns}}
	assert.Equal(t, want, queryCells[float64](t, r, "u", 2*columns-1, 2*columns))
}

func TestFindSeesWhatALossyOperatorMadeOfTheValues(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(4096), engine.Compressed(operator.ZFPAccuracy(0.5)))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, slices.Repeat([]float64{3.3}, 4096)) })
	got := apiRead[float64](t, r, "u")[0]
	require.NotEqual(t, 3.3, got)
	assert.Len(t, queryCells(t, r, "u", got, got), 4096)
	assert.Empty(t, queryBlocks(t, r, "u", 3.3, 3.3))
}

func TestFindOnAStream(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, filepath.Join(t.TempDir(), "live"))
		r := w.reader()
		w.steps(2)
		require.NoError(t, r.BeginStep(w.ctx))
		assert.Empty(t, queryCells(t, r, "u", streamCells, math.Inf(1)))
		assert.Zero(t, r.Counters().Readers[0].Bytes)
		require.NoError(t, errors.Join(r.EndStep(w.ctx), r.BeginStep(w.ctx)))
		assert.Equal(t, []engine.FoundCell[float64]{{1, 0, []int{streamCells - 1}, streamCells}}, queryCells(t, r, "u", streamCells, math.Inf(1)))
	})
}

func TestFindRefuses(t *testing.T) {
	ctx, r := t.Context(), apiRamps(t, 2)
	u := apiInquire[float64](t, r, "u")
	apiRefused(t, apiSecond(queryAll(u.Find(ctx, r, math.NaN(), 1))), engine.ErrInvalid, "NaN", `"u"`)
	apiRefused(t, apiSecond(queryAll(u.Find(ctx, r, 0, 1, engine.In(apiLine(4, 5))))), engine.ErrOutOfRange)
	apiRefused(t, apiSecond(queryAll(u.FindBlocks(ctx, r, 0, 1, engine.AtStep(2)))), engine.ErrOutOfRange)
	apiRefused(t, apiSecond(queryAll(u.Find(ctx, nil, 0, 1))), engine.ErrInvalid)
	bytes, err := engine.InquireBytes(r, "u")
	require.NoError(t, err)
	apiRefused(t, apiSecond(queryAll(bytes.Find(ctx, r, 0, 1))), engine.ErrInvalid, "real numbers")

	for _, err = range u.Find(ctx, r, 7, 10, engine.StepRange(0, 2)) {
		if err == nil {
			require.NoError(t, r.Close(ctx))
		}
	}
	apiRefused(t, err, engine.ErrInvalid, "after Close")
}

func BenchmarkFind(b *testing.B) {
	const cells = 8 << 20
	ctx, io, path := b.Context(), engine.DeclareIO("sim"), filepath.Join(b.TempDir(), "run.bp")
	u := apiDefine[float64](b, io, "u", engine.Shape(cells))
	require.NoError(b, apiSteps(ctx, apiOpen(b, io, path, engine.Write), 1, func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(0, cells)) }))
	r := apiOpen(b, engine.DeclareIO("analysis"), path, engine.ReadRandomAccess)
	b.SetBytes(8 * cells)
	for b.Loop() {
		require.Len(b, queryCells[float64](b, r, "u", 5, 5), 1)
	}
}
