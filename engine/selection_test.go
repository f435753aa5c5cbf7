package engine_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// What memory holds where a Get must not write, and what it gives for unwritten cells.
const apiFence, apiFill = -1, -2

// apiCase draws one dataset of an array "u", and questions about it.
type apiCase[T int16 | float32 | float64] struct {
	*rapid.T
	shape []int
	model history.History
}

// apiOrder is true for a column-major caller.
type apiOrder bool

func (o apiOrder) dims(dims []int) []int {
	if o {
		return apiReversed(dims)
	}
	return slices.Clone(dims)
}

func (o apiOrder) box(b selection.Box) selection.Box {
	return selection.Box{Start: o.dims(b.Start), Count: o.dims(b.Count)}
}

func (o apiOrder) io() *engine.IO {
	return play.NewIO(history.History{ColumnMajor: bool(o)}, engine.Threads(4))
}

// apiCells calls visit with the index, in an array of the given shape, of each cell of a box in turn.
func apiCells(box selection.Box, stride, shape []int, visit func(index int)) {
	var walk func(axis, index int)
	walk = func(axis, index int) {
		if axis == len(shape) {
			visit(index)
			return
		}
		for i := 0; i < box.Count[axis]; i += max(1, stride[axis]) {
			walk(axis+1, index*shape[axis]+box.Start[axis]+i)
		}
	}
	walk(0, 0)
}

var apiDense = make([]int, 4)

func (c *apiCase[T]) flip(what string) bool { return rapid.Bool().Draw(c.T, what) }

func (c *apiCase[T]) number(low, high int) int { return rapid.IntRange(low, high).Draw(c.T, "n") }

// box favours large boxes, since rapid favours small numbers.
func (c *apiCase[T]) box(shape []int) selection.Box {
	box := selection.All(shape...)
	for axis, n := range shape {
		if c.flip("cut") {
			box.Start[axis] = c.number(0, n)
			box.Count[axis] = n - box.Start[axis] - c.number(0, n-box.Start[axis])
		}
	}
	return box
}

// embed returns a memory selection, which may be none, and an array with the cells in it and fences around.
func (c *apiCase[T]) embed(cells []T, count []int) (within selection.Box, memory []T) {
	if !c.flip("ghosts") {
		return within, slices.Clone(cells)
	}
	within = selection.All(count...)
	for axis := range count {
		within.Start[axis] = c.number(0, 2)
		within.Count[axis] += within.Start[axis] + c.number(0, 2)
	}
	memory = slices.Repeat([]T{apiFence}, within.Size())
	apiCells(selection.Box{Start: within.Start, Count: count}, apiDense, within.Count, func(i int) {
		memory[i], cells = cells[0], cells[1:]
	})
	return within, memory
}

func (c *apiCase[T]) write(path string, steps int) {
	o := apiOrder(c.flip("column-major writer"))
	io, values := o.io(), rand.New(rand.NewPCG(1, 2))
	u := apiDefine[T](c, io, "u", engine.Shape(o.dims(c.shape)...))
	if c.number(0, 2) == 2 {
		require.NoError(c, u.AddOperation(rapid.SampledFrom(operatorsQuick).Draw(c.T, "operator")))
	}
	w := apiOpen(c, io, path, engine.Write, engine.Checksums(c.number(0, 3) < 3))
	require.NoError(c, apiSteps(c.Context(), w, steps, func(*engine.Engine, int) error {
		v := history.Variable{Info: variable.Info{Name: "u", Type: u.Type()}}
		for range c.number(1, 4) {
			box := c.box(c.shape)
			cells := make([]T, box.Size())
			for i := range cells {
				cells[i] = T(values.IntN(30_000))
			}
			v.Blocks = append(v.Blocks, history.Block{Block: variable.Block{Box: box}, Data: raw.Bytes(cells)})
			c.put(w, u, o, box, cells)
		}
		c.model.Steps = append(c.model.Steps, history.Step{Variables: []history.Variable{v}})
		return nil
	}))
}

func (c *apiCase[T]) put(w *engine.Engine, u *engine.Variable[T], o apiOrder, box selection.Box, cells []T) {
	within, memory := c.embed(cells, box.Count)
	switch c.number(0, 3) {
	case 0:
		require.NoError(c, u.Put(w, memory, engine.In(o.box(box)), engine.InMemory(o.box(within))))
	case 1, 2:
		u.SetSelection(o.box(box))
		u.SetMemorySelection(o.box(within))
		require.NoError(c, errors.Join(u.PutDeferred(w, memory), w.PerformPuts()))
	default:
		span, err := u.Span(w, engine.In(o.box(box)), engine.InMemory(selection.Box{}))
		require.NoError(c, err)
		copy(span, cells)
	}
	clear(memory)
}

// apiQuery is a Get, in row-major order. Its block is -1 for the whole array.
type apiQuery struct {
	first, steps, block int
	box, within         selection.Box
	stride, count       []int
}

func (c *apiCase[T]) query() apiQuery {
	q := apiQuery{first: c.number(0, len(c.model.Steps)-1), steps: 1, block: -1}
	frame := c.shape
	if blocks := c.model.Steps[q.first].Variables[0].Blocks; c.number(0, 3) == 3 {
		q.block = c.number(0, len(blocks)-1)
		frame = blocks[q.block].Box.Count
	} else {
		q.steps = c.number(1, len(c.model.Steps)-q.first)
	}
	q.box = c.box(frame)
	for _, n := range q.box.Count {
		stride := rapid.SampledFrom([]int{1, 1, 1, 1, 1, 2, 3, 7, 3000, math.MaxInt}).Draw(c.T, "stride")
		q.stride, q.count = append(q.stride, stride), append(q.count, min(n, 1)+max(n-1, 0)/stride)
	}
	return q
}

// expect returns the model's answer in one step, with apiFill for unwritten cells.
func (c *apiCase[T]) expect(q apiQuery, step int) (cells []T) {
	model := c.model
	if q.block >= 0 {
		v := model.Steps[step].Variables[0]
		block := v.Blocks[q.block]
		block.Box = selection.All(block.Box.Count...)
		v.Blocks = []history.Block{block}
		model, step = history.History{Steps: []history.Step{{Variables: []history.Variable{v}}}}, 0
	}
	dense := model.Read(step, "u", q.box)
	apiCells(selection.All(q.box.Count...), q.stride, q.box.Count, func(i int) {
		cells = append(cells, apiFill)
		if dense[i].IsValid() {
			cells[len(cells)-1] = T(dense[i].Float64())
		}
	})
	return cells
}

// choose hands a query to u's setters, or returns it as selectors.
func (c *apiCase[T]) choose(u *engine.Variable[T], q apiQuery, o apiOrder) []engine.Selector {
	box, within, stride := o.box(q.box), o.box(q.within), o.dims(q.stride)
	if c.flip("setters") {
		u.SetBlockSelection(q.block)
		u.SetSelection(box)
		u.SetStride(stride...)
		u.SetMemorySelection(within)
		u.SetStepSelection(q.first, q.steps)
		for _, given := range [][]int{box.Start, box.Count, within.Start, within.Count, stride} {
			clear(given)
		}
		return nil
	}
	selectors := []engine.Selector{engine.In(box), engine.Stride(stride...), engine.InMemory(within), engine.StepRange(q.first, q.steps)}
	if q.block >= 0 {
		selectors = append(selectors, engine.BlockID(q.block))
	}
	return selectors
}

// ask makes a Get, and returns what its memory should hold, and that memory.
func (c *apiCase[T]) ask(r *engine.Engine, o apiOrder) (want, got []T) {
	q, u := c.query(), apiInquire[T](c, r, "u")
	q.within, _ = c.embed(make([]T, selection.Box{Count: q.count}.Size()), q.count)
	frame := q.within
	if frame.Count == nil {
		frame = selection.All(q.count...)
	}
	want = slices.Repeat([]T{apiFence}, q.steps*frame.Size()+3)
	got = slices.Clone(want)
	for i := range q.steps {
		cells := c.expect(q, q.first+i)
		apiCells(selection.Box{Start: frame.Start, Count: q.count}, apiDense, frame.Count, func(at int) {
			want[i*frame.Size()+at], cells = cells[0], cells[1:]
		})
	}
	selectors := c.choose(u, q, o)
	if q.steps == 1 {
		c.checkHoles(u, q, o, selectors)
	}
	if slices.Contains(want, apiFill) {
		require.ErrorIs(c, u.GetDeferred(r, got, selectors...), engine.ErrUnwritten)
		selectors = append(selectors, engine.Fill(T(apiFill)))
	}
	if c.flip("deferred") {
		require.NoError(c, u.GetDeferred(r, got, selectors...))
	} else {
		require.NoError(c, u.Get(c.Context(), r, got, selectors...))
	}
	return want, got
}

func (c *apiCase[T]) checkHoles(u *engine.Variable[T], q apiQuery, o apiOrder, selectors []engine.Selector) {
	holes, err := u.Unwritten(selectors...)
	require.NoError(c, err)
	cells := c.expect(q, q.first)
	for _, hole := range holes {
		apiCells(o.box(hole), apiDense, q.count, func(i int) {
			if cells[i] != apiFill {
				c.Fatalf("cell %d is written, or in two holes", i)
			}
			cells[i] = 0
		})
	}
	require.Equal(c, -1, slices.Index(cells, apiFill), "an unwritten cell is in no hole")
}

func apiCheckSelections[T int16 | float32 | float64](t *rapid.T, path string, shape []int, steps, queries int) {
	c := &apiCase[T]{T: t, shape: shape}
	c.write(path, steps)
	o := apiOrder(c.flip("column-major reader"))
	r := apiOpen(t, o.io(), path, engine.ReadRandomAccess)
	want, got := make([][]T, queries), make([][]T, queries)
	for i := range queries {
		want[i], got[i] = c.ask(r, o)
	}
	require.NoError(t, r.PerformGets(t.Context()))
	for i := range queries {
		for at, cell := range want[i] {
			if got[i][at] != cell {
				t.Fatalf("query %d, element %d: got %v, want %v", i, at, got[i][at], cell)
			}
		}
	}
}

func TestSelectionsMatchTheModel(t *testing.T) {
	path, shapes := apiPath(t), rapid.SliceOfN(rapid.SampledFrom([]int{5, 3, 8, 2, 1}), 1, 4)
	for _, check := range []func(*rapid.T, string, []int, int, int){apiCheckSelections[int16], apiCheckSelections[float32]} {
		rapid.Check(t, func(t *rapid.T) { check(t, path, shapes.Draw(t, "shape"), 3, 8) })
	}
}

// These arrays take many pieces and threads, and their rows do not end with their checksums' chunks.
func TestLargeSelectionsMatchTheModel(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value
	all := checks.String()
	n, err := strconv.Atoi(all)
	require.NoError(t, errors.Join(err, checks.Set(strconv.Itoa(max(n/25, 1)))))
	defer func() { require.NoError(t, checks.Set(all)) }()
	for _, shape := range [][]int{{290_001}, {7, 40_003}, {203, 1501}, {67, 61, 71}} {
		rapid.Check(t, func(rt *rapid.T) { apiCheckSelections[float64](rt, apiPath(t), shape, 1, 3) })
	}
}
