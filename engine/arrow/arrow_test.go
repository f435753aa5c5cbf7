package arrow_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/engine/arrow"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
)

func inquire[T any](t *testing.T, path, name string, options ...engine.Option) (*engine.Engine, *engine.Variable[T]) {
	r, err := engine.DeclareIO("test", options...).Open(t.Context(), path, engine.ReadRandomAccess)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Abandon(t.Context())) })
	v, err := engine.InquireVariable[T](r, name)
	require.NoError(t, err)
	return r, v
}

func TestTensorHasTheShapeOfEachSelection(t *testing.T) {
	path := testenv.Fixture("2.12.1/bp5_colmajor.bp") // m is 0 to 11 in shape [3 4], as a row-major reader sees it
	ghosts := selection.Box{Start: []int{1, 0}, Count: []int{5, 4}}
	for name, c := range map[string]struct {
		selector     engine.Selector
		option       engine.Option
		shape, index []int64
		want         int32
	}{
		"whole":        {shape: []int64{3, 4}, index: []int64{1, 2}, want: 6},
		"stride":       {selector: engine.Stride(2, 3), shape: []int64{2, 2}, index: []int64{1, 1}, want: 11},
		"transposed":   {selector: engine.AxisOrder(1, 0), shape: []int64{4, 3}, index: []int64{1, 2}, want: 9},
		"block":        {selector: engine.BlockID(1), shape: []int64{1, 4}, index: []int64{0, 1}, want: 9},
		"steps":        {selector: engine.StepRange(0, 2), shape: []int64{2, 3, 4}, index: []int64{0, 2, 3}, want: 11},
		"ghost cells":  {selector: engine.InMemory(ghosts), shape: []int64{5, 4}, index: []int64{2, 1}, want: 5},
		"column-major": {option: engine.ColumnMajor(), selector: engine.Stride(2, 1), shape: []int64{3, 2}, index: []int64{1, 1}, want: 6},
	} {
		r, m := inquire[int32](t, path, "m", c.option)
		got, err := arrow.ReadTensor(t.Context(), r, m, c.selector)
		require.NoError(t, err, name)
		require.Equal(t, c.shape, got.Shape(), name)
		assert.Equal(t, c.want, got.(*tensor.Int32).Value(c.index), name)
	}
}

func TestValuesComplexAndEmpty(t *testing.T) {
	r, z := inquire[complex128](t, run, "s_c128")
	value, err := arrow.ReadTensor(t.Context(), r, z)
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2}, value.Shape())
	assert.Equal(t, []float64{0.25, 0}, value.(*tensor.Float64).Float64Values())

	r, none := inquire[float32](t, testenv.Fixture("2.12.1/bp5_shapes.bp"), "allzero")
	empty, err := arrow.ReadTensor(t.Context(), r, none)
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 3}, empty.Shape())
	assert.Equal(t, "[[] []]", must(arrow.NewColumn[int]("c", nil, 2, 0)).Array.String())
}

func TestWrappingSharesMemory(t *testing.T) {
	cells := make([]float64, 6)
	assert.Same(t, &cells[0], &must(arrow.NewTensor(cells, 2, 3)).(*tensor.Float64).Float64Values()[0])
	rows := must(arrow.NewRecord(must(arrow.NewColumn("c", cells, 2, 3)))).Column(0).(*array.FixedSizeList)
	assert.Same(t, &cells[0], &rows.ListValues().(*array.Float64).Float64Values()[0])
}

func TestReadingAllocatesTheCellsOnce(t *testing.T) {
	const size = 16 << 20
	path, io := t.TempDir()+"/run.bp", engine.DeclareIO("test")
	w := must(io.Open(t.Context(), path, engine.Write))
	require.NoError(t, must(engine.DefineVariable[int8](io, "u", engine.Shape(size))).Put(w, make([]int8, size)))
	require.NoError(t, w.Close(t.Context()))
	r, u := inquire[int8](t, path, "u", engine.Threads(1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Equal(t, size, must(arrow.ReadColumn(t.Context(), r, u)).Array.Len())
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size*3/2))
}

func TestMistakesAreErrors(t *testing.T) {
	_, err := arrow.NewTensor([]int{1, 2, 3}, 2, 2)
	assert.ErrorIs(t, err, engine.ErrInvalid)
	_, err = arrow.NewColumn("c", []int{1}, -1, -1)
	assert.ErrorIs(t, err, engine.ErrInvalid)
	_, err = arrow.NewColumn[complex64]("c", nil, 0, 1<<30)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = arrow.NewRecord(arrow.Column{})
	assert.ErrorIs(t, err, engine.ErrInvalid)
	_, err = arrow.NewRecord(must(arrow.NewColumn("a", []int{1})), must(arrow.NewColumn("b", []int{1, 2})))
	assert.EqualError(t, err, `column "b" has 2 rows, and "a" has 1`)

	r, grow := inquire[float64](t, testenv.Fixture("2.12.1/bp5_shapes.bp"), "grow")
	_, err = arrow.ReadColumn(t.Context(), r, grow, engine.StepRange(0, 2))
	assert.ErrorContains(t, err, "its extents change from [2] to [3]")
	_, err = arrow.ReadTensor[float64](t.Context(), r, nil)
	assert.ErrorIs(t, err, engine.ErrInvalid)
}
