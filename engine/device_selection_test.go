package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// The array of these tests has two large blocks that overlap, a small one, and cells that none has.
var (
	orderShape  = []int{40, 53, 70}
	orderBlocks = []selection.Box{
		{Start: []int{0, 0, 0}, Count: []int{25, 53, 70}},
		{Start: []int{20, 3, 5}, Count: []int{17, 47, 64}},
		{Start: []int{38, 1, 1}, Count: []int{2, 9, 11}},
	}
)

const orderFill, orderUntouched = -1, -2

// orderCell is the model: each block counts up from its own ten million, and the last one wins.
func orderCell(at [3]int) int32 {
	for i, b := range slices.Backward(orderBlocks) {
		if index, ok := orderIndex(b, at); ok {
			return int32(i*10_000_000 + index)
		}
	}
	return orderFill
}

func orderIndex(b selection.Box, at [3]int) (index int, inside bool) {
	for axis, x := range at {
		if x -= b.Start[axis]; x < 0 || x >= b.Count[axis] {
			return 0, false
		}
		index = index*b.Count[axis] + x
	}
	return index, true
}

func orderWriter(t *testing.T, io *engine.IO, space memspace.Space) func(*engine.Engine, int) error {
	u := apiDefine[int32](t, io, "u", engine.Shape(orderShape...))
	var buffers []memspace.Buffer[int32]
	for i, b := range orderBlocks {
		cells := make([]int32, b.Size())
		for j := range cells {
			cells[j] = int32(i*10_000_000 + j)
		}
		buffers = append(buffers, deviceUpload(t, space, cells))
	}
	return func(w *engine.Engine, _ int) (err error) {
		for i, b := range orderBlocks {
			err = errors.Join(err, u.PutBuffer(w, buffers[i], engine.In(b)))
		}
		return err
	}
}

// orderQuery is a Get, in row-major terms. count and within are in the result's order of axes.
type orderQuery struct {
	box, within          selection.Box
	stride, order, count []int
}

func newOrderQuery(seed int) (q orderQuery) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	q.order = [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}[seed%6]
	q.box, q.stride = selection.All(orderShape...).Clone(), []int{1, 1, 1}
	for axis, extent := range orderShape {
		if seed >= 6 && random.IntN(4) > 0 {
			q.box.Start[axis] = random.IntN(extent)
			q.box.Count[axis] = 1 + random.IntN(extent-q.box.Start[axis])
		}
		if seed >= 6 && random.IntN(3) == 0 {
			q.stride[axis] = 2 + random.IntN(3)
		}
	}
	for _, axis := range q.order {
		count, ghosts := (q.box.Count[axis]-1)/q.stride[axis]+1, seed/6%2*random.IntN(3)
		q.count = append(q.count, count)
		q.within.Start, q.within.Count = append(q.within.Start, ghosts), append(q.within.Count, count+2*ghosts)
	}
	return q
}

// selectors leaves InMemory for last.
func (q orderQuery) selectors(columnMajor bool) []engine.Selector {
	dims, order := slices.Clone[[]int], slices.Clone(q.order)
	if columnMajor {
		dims = apiReversed
		for i, axis := range q.order {
			order[2-i] = 2 - axis
		}
	}
	box := func(b selection.Box) selection.Box { return selection.Box{Start: dims(b.Start), Count: dims(b.Count)} }
	return []engine.Selector{
		engine.In(box(q.box)), engine.Stride(dims(q.stride)...), engine.AxisOrder(order...),
		engine.Fill[int32](orderFill), engine.InMemory(box(q.within)),
	}
}

func (q orderQuery) blank() []int32 { return slices.Repeat([]int32{orderUntouched}, q.within.Size()) }

func (q orderQuery) want() []int32 {
	cells := q.blank()
	for n := range q.count[0] * q.count[1] * q.count[2] {
		var at, target [3]int
		for i, x := range [3]int{n / q.count[2] / q.count[1], n / q.count[2] % q.count[1], n % q.count[2]} {
			axis := q.order[i]
			at[axis], target[i] = q.box.Start[axis]+x*q.stride[axis], q.within.Start[i]+x
		}
		cells[(target[0]*q.within.Count[1]+target[1])*q.within.Count[2]+target[2]] = orderCell(at)
	}
	return cells
}

const orderQueries = 48

func deviceSelections(t *testing.T, space memspace.Space) {
	var wants [orderQueries][]int32
	for seed := range wants {
		wants[seed] = newOrderQuery(seed).want()
	}
	check := func(t *testing.T, r *engine.Engine, columnMajor bool) {
		for seed, want := range wants {
			q := newOrderQuery(seed)
			out := deviceUpload(t, space, q.blank())
			require.NoError(t, apiInquire[int32](t, r, "u").GetBuffer(t.Context(), r, out, q.selectors(columnMajor)...))
			deviceSame(t, want, deviceDownload(t, out), q)
		}
	}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		l.steps(t, 1, orderWriter(t, l.io, space), func(r *engine.Engine, _ int) { check(t, r, false) })
	})
	io := engine.DeclareIO("sim")
	path := apiFile(t, io, 1, orderWriter(t, io, space)).Name()
	check(t, apiOpen(t, engine.DeclareIO("fortran", engine.ColumnMajor()), path, engine.ReadRandomAccess), true)
}

func TestSelectionsInEveryAxisOrderOnTheHost(t *testing.T) { deviceSelections(t, memspace.Host) }

func TestAxisOrderInLoadViewAndUnwritten(t *testing.T) {
	io := engine.DeclareIO("sim")
	path := apiFile(t, io, 1, orderWriter(t, io, memspace.Host)).Name()
	for seed := range orderQueries {
		q, columnMajor := newOrderQuery(seed), seed%5 < 2
		q.within = selection.All(q.count...)
		want := q.want()
		cells, shape, err := engine.Load[int32](t.Context(), path, "u", q.selectors(false)[:4]...)
		require.NoError(t, err)
		require.Equal(t, q.count, shape)
		deviceSame(t, want, cells, q)

		reader := engine.DeclareIO("analysis")
		if columnMajor {
			reader = engine.DeclareIO("analysis", engine.ColumnMajor())
		}
		r := apiOpen(t, reader, path, engine.ReadRandomAccess)
		holes, err := apiInquire[int32](t, r, "u").Unwritten(q.selectors(columnMajor)[:3]...)
		require.NoError(t, err)
		for _, hole := range holes {
			if columnMajor {
				hole = selection.Box{Start: apiReversed(hole.Start), Count: apiReversed(hole.Count)}
			}
			filled := make([]int32, hole.Size())
			require.NoError(t, memspace.Pack(nil, memspace.Wrap(filled), memspace.Wrap(want), q.count, hole))
			require.Equal(t, int32(orderFill), slices.Max(filled))
			require.NoError(t, memspace.Unpack(nil, memspace.Wrap(want), memspace.Wrap(make([]int32, len(filled))), q.count, hole))
		}
		require.GreaterOrEqual(t, slices.Min(want), int32(0), "a hole is missing")
	}

	l := apiBackend{engine: "SST", path: streamShared}.link(t)
	l.steps(t, 1, orderWriter(t, l.io, memspace.Host), func(r *engine.Engine, _ int) {
		q := orderQuery{box: orderBlocks[2], stride: []int{1, 1, 1}, order: []int{2, 0, 1}, count: []int{11, 2, 9}, within: selection.All(11, 2, 9)}
		view, err := apiInquire[int32](t, r, "u").View(t.Context(), r, q.selectors(false)[:3]...)
		require.NoError(t, err)
		assert.Equal(t, q.want(), view)
	})
}

func TestAxisOrderMustNameEachAxisOnce(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(2, 3))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		apiRefused(t, u.Put(w, apiRamp(0, 6), engine.AxisOrder(1, 0)), engine.ErrInvalid, "axis orders")
		apiStartOver(t, w)
		return u.Put(w, apiRamp(0, 6))
	})
	for _, order := range [][]int{{0}, {1, 1}, {0, 2}, {-1, 0}, {0, 1, 2}} {
		apiRefused(t, apiSecond(apiInquire[float64](t, r, "u").Read(t.Context(), r, engine.AxisOrder(order...))), engine.ErrInvalid, "axis order")
	}
	assert.Equal(t, apiRamp(0, 6), apiRead[float64](t, r, "u", engine.AxisOrder([]int{}...)))
}
