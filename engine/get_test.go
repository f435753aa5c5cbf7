package engine_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func TestVariableAbsentFromAStep(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	mesh, odd := apiDefine[int](t, io, "mesh"), apiDefine[int](t, io, "odd")
	r := apiFile(t, io, 8, func(w *engine.Engine, step int) (err error) {
		if step <= 5 {
			err = mesh.PutValue(w, step)
		}
		if step%2 == 1 {
			err = errors.Join(err, odd.PutValue(w, step))
		}
		return err
	})
	apiRefused(t, apiSecond(apiInquire[int](t, r, "mesh").GetValue(ctx, r, engine.AtStep(7))), engine.ErrNotFound, `"mesh"`, "not written in step 7")
	apiRefused(t, apiSecond(engine.InquireVariable[int](r, "mash")), engine.ErrNotFound, r.Name(), `"mash"`)

	odd = apiInquire[int](t, r, "odd")
	odd.SetStepSelection(1, 3)
	got, err := odd.Read(ctx, r)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 5, 7}, got)
	assert.Equal(t, []int{5, 7}, apiRead[int](t, r, "odd", engine.OwnSteps(2, 2)))
	apiRefused(t, apiSecond(odd.Read(ctx, r, engine.OwnSteps(-1, 1))), engine.ErrOutOfRange, "in 4 steps")
	apiRefused(t, apiSecond(r.Variables(engine.OwnSteps(0, 1))), engine.ErrInvalid, "OwnSteps")
	odd.SetStepSelection(2, 3)
	apiRefused(t, apiSecond(odd.Read(ctx, r)), engine.ErrOutOfRange, "in 4 steps")

	r = apiOpen(t, io, r.Name(), engine.Read)
	require.NoError(t, r.BeginStep(ctx))
	mesh = apiInquire[int](t, r, "mesh")
	for range 7 {
		require.NoError(t, errors.Join(r.EndStep(ctx), r.BeginStep(ctx)))
	}
	apiRefused(t, apiSecond(engine.InquireVariable[int](r, "mesh")), engine.ErrNotFound, "not written in step 7")
	steps, err := mesh.Steps()
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5}, steps)
}

func TestBadGetsLeaveMemoryAlone(t *testing.T) {
	ctx, r := t.Context(), apiRamps(t, 2)
	u, out := apiInquire[float64](t, r, "u"), make([]float64, 8)
	for _, box := range []selection.Box{
		apiLine(6, 4), apiLine(100, 1), apiLine(math.MaxInt, 2), apiLine(2, math.MaxInt), apiLine(-1, 2), apiLine(2, -1),
		{}, selection.All(2, 2), {Count: []int{2}},
	} {
		apiRefused(t, u.Get(ctx, r, out, engine.In(box)), engine.ErrOutOfRange, r.Name(), `"u"`, "shape [8]", box.String())
	}
	for kind, selectors := range map[error][]engine.Selector{
		engine.ErrOutOfRange: {
			engine.BlockID(1), engine.BlockID(-1), engine.AtStep(2), engine.AtStep(-3), engine.StepRange(0, 0),
			engine.StepRange(1, math.MaxInt), engine.StepRange(1, -1), engine.InMemory(apiLine(1, 8)),
			engine.InMemory(apiLine(0, math.MaxInt)), engine.InMemory(apiLine(math.MaxInt, 9)), engine.InMemory(selection.All(8, 1)),
		},
		engine.ErrInvalid: {engine.Stride(0), engine.Stride(-1), engine.Stride(1, 1), engine.Fill(1), engine.Fill(struct{}{})},
	} {
		for _, selector := range selectors {
			apiRefused(t, u.Get(ctx, r, out, selector), kind, `"u"`)
			apiRefused(t, u.GetDeferred(r, out, selector), kind, `"u"`)
			apiRefused(t, apiSecond(u.Read(ctx, r, selector)), kind, `"u"`)
		}
	}
	apiRefused(t, u.Get(ctx, r, out[:7]), engine.ErrInvalid, "has 7 elements", "needs 8")
	apiRefused(t, apiSecond(u.GetValue(ctx, r)), engine.ErrInvalid, "needs 8")
	apiRefused(t, apiSecond(u.GetValue(ctx, r, engine.In(apiLine(3, 0)))), engine.ErrInvalid, "no cells")
	apiRefused(t, apiSecond(engine.InquireVariable[float32](r, "u")), engine.ErrInvalid, `"u"`, "not "+variable.Float32.String())
	apiRefused(t, apiSecond(engine.InquireVariable[[]int](r, "u")), engine.ErrInvalid, "[]int")

	// The first step fits, and the second does not.
	kept := make([]float64, 8)
	require.NoError(t, u.GetDeferred(r, kept, engine.AtStep(1)))
	apiRefused(t, u.GetDeferred(r, out, engine.StepRange(0, 2)), engine.ErrInvalid, "step 1", "needs 16")
	require.NoError(t, r.PerformGets(ctx))
	assert.Equal(t, make([]float64, 8), out)
	assert.Equal(t, apiRamp(10, 8), kept)
}

func TestUnwrittenCells(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(8), engine.Block(apiLine(2, 3)))
	vast := apiDefine[float64](t, io, "vast", engine.Shape(1<<31, 1<<31), engine.Block(selection.All(1, 3)))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, apiRamp(2, 3)), vast.Put(w, apiRamp(2, 3)))
	})
	u, dirty := apiInquire[float64](t, r, "u"), apiRamp(100, 8)
	apiRefused(t, u.Get(ctx, r, dirty), engine.ErrUnwritten, `"u"`, "engine.Fill")
	require.NoError(t, u.Get(ctx, r, dirty, engine.SkipUnwritten()))
	assert.Equal(t, []float64{100, 101, 2, 3, 4, 105, 106, 107}, dirty)
	require.NoError(t, u.Get(ctx, r, dirty, engine.SkipUnwritten(), engine.In(apiLine(5, 3))))
	require.NoError(t, u.Get(ctx, r, dirty, engine.SkipUnwritten(), engine.Stride(3), engine.InMemory(apiLine(5, 8))))
	assert.Equal(t, []float64{100, 101, 2, 3, 4, 105, 3, 107}, dirty)
	require.NoError(t, u.Get(ctx, r, dirty, engine.Fill(-1.0), engine.SkipUnwritten()))
	assert.Equal(t, []float64{-1, -1, 2, 3, 4, -1, -1, -1}, dirty)
	holes, err := u.Unwritten()
	require.NoError(t, err)
	assert.ElementsMatch(t, []selection.Box{apiLine(0, 2), apiLine(5, 3)}, holes)

	vast = apiInquire[float64](t, r, "vast")
	apiRefused(t, vast.Get(ctx, r, dirty, engine.Fill(0.0)), engine.ErrOutOfRange, `"vast"`)
	apiRefused(t, apiSecond(vast.Read(ctx, r, engine.Fill(0.0))), engine.ErrOutOfRange, `"vast"`)
	assert.Equal(t, []float64{2, 0, 0, 0}, apiRead[float64](t, r, "vast", engine.Stride(1<<30, 1<<30), engine.Fill(0.0)))
}

func TestSkipUnwrittenAmongOverlappingBlocks(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(8))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, apiRamp(1, 3), engine.In(apiLine(1, 3))), u.Put(w, apiRamp(13, 3), engine.In(apiLine(3, 3))))
	})
	dirty := apiRamp(100, 8)
	require.NoError(t, apiInquire[float64](t, r, "u").GetDeferred(r, dirty, engine.SkipUnwritten()))
	require.NoError(t, r.PerformGets(t.Context()))
	assert.Equal(t, []float64{100, 1, 2, 13, 14, 15, 106, 107}, dirty)
}

func TestRowMajorReaderOfAColumnMajorWriter(t *testing.T) {
	io := engine.DeclareIO("fortran", engine.ColumnMajor())
	u, cells := apiDefine[int](t, io, "u", engine.Shape(5, 10)), make([]int, 50)
	for at := range cells {
		cells[at] = 100*(at%5) + at/5
	}
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, cells[:20], engine.In(selection.All(5, 4))),
			u.Put(w, cells[20:], engine.In(selection.Box{Start: []int{0, 4}, Count: []int{5, 6}})))
	})
	assert.True(t, r.Dataset().ColumnMajor)
	u = apiInquire[int](t, r, "u")
	assert.Equal(t, []int{10, 5}, u.Shape())
	assert.Equal(t, []int{103, 203, 303, 104, 204, 304}, apiRead[int](t, r, "u", engine.In(selection.Box{Start: []int{3, 1}, Count: []int{2, 3}})))
	blocks, err := u.Blocks()
	require.NoError(t, err)
	require.Len(t, blocks, 2)
	assert.Equal(t, selection.Box{Start: []int{4, 0}, Count: []int{6, 5}}, blocks[1].Box)
	assert.EqualValues(t, 409, blocks[1].Max.Int64())
}

func TestOnlySelectedBytesBecomeBools(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	mask, on := apiDefine[uint8](t, io, "mask", engine.Shape(4), engine.Block(apiLine(0, 3))), apiDefine[uint8](t, io, "on")
	plain := apiDefine[uint8](t, io, "plain")
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		return errors.Join(mask.Put(w, []uint8{0, 255, 1}), on.PutValue(w, 7), plain.PutValue(w, 1),
			engine.DefineAttribute(io, "mask/paso.type", "bool"), engine.DefineAttribute(io, "on/paso.type", "bool"))
	})
	memory := slices.Repeat([]byte{9}, 6)
	require.NoError(t, apiInquire[bool](t, r, "mask").Get(ctx, r, raw.Slice[bool](memory), engine.InMemory(apiLine(1, 6)), engine.Fill[uint8](3)))
	assert.Equal(t, []byte{9, 0, 1, 1, 1, 9}, memory)
	assert.Equal(t, []byte{1}, raw.Bytes(apiRead[bool](t, r, "on")))
	assert.Equal(t, []uint8{0, 255, 1}, apiRead[uint8](t, r, "mask", engine.BlockID(0)))
	apiRefused(t, apiSecond(engine.InquireVariable[bool](r, "plain")), engine.ErrInvalid, "not bool")
}

func TestLoad(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(1))
	path := apiFile(t, io, 3, func(w *engine.Engine, step int) error {
		return errors.Join(u.SetShape(3+step/2), u.Put(w, apiRamp(3*step, 3+step/2)))
	}).Name()
	cells, shape, err := engine.Load[float64](ctx, path, "u", engine.StepRange(0, 2))
	require.NoError(t, err)
	assert.Equal(t, apiRamp(0, 6), cells)
	assert.Equal(t, []int{3}, shape)
	_, _, err = engine.Load[float64](ctx, path, "u", engine.StepRange(1, 0))
	apiRefused(t, err, engine.ErrOutOfRange, "at least one step")
	_, _, err = engine.Load[float64](ctx, path, "u", engine.StepRange(1, 2))
	apiRefused(t, err, engine.ErrInvalid, "step 2", "from [3] to [4]")
	_, _, err = engine.Load[float64](ctx, path+".missing", "u")
	apiRefused(t, err, engine.ErrNotFound, ".missing")
}

// So many deferred Gets are begun before they are performed.
func TestManyDeferredGets(t *testing.T) {
	const variables, cells = 700, 16
	ctx, io, path := t.Context(), engine.DeclareIO("sim", engine.Threads(2)), apiPath(t)
	var defined []*engine.Variable[float64]
	for i := range variables {
		defined = append(defined, apiDefine[float64](t, io, strconv.Itoa(i), engine.Shape(cells)))
	}
	require.NoError(t, apiSteps(ctx, apiOpen(t, io, path, engine.Write), 4, func(w *engine.Engine, step int) (err error) {
		for i, v := range defined {
			err = errors.Join(err, v.Put(w, apiRamp(step+i*cells, cells)))
		}
		return err
	}))
	data, err := os.ReadFile(filepath.Join(path, "data.0"))
	require.NoError(t, err)
	data[len(data)/4+len(data)/4/variables*3+8]++ // in variable 3 of step 1
	require.NoError(t, os.WriteFile(filepath.Join(path, "data.0"), data, 0o600))

	r := apiOpen(t, io, path, engine.Read)
	got := make([]float64, variables*cells)
	for step := range 4 {
		require.NoError(t, r.BeginStep(ctx))
		for i := range variables {
			require.NoError(t, apiInquire[float64](t, r, strconv.Itoa(i)).GetDeferred(r, got[i*cells:][:cells]))
		}
		switch step {
		case 1:
			apiRefused(t, r.EndStep(ctx), engine.ErrDamaged, `step 1, variable "3"`)
		case 3:
			require.NoError(t, r.Abandon(ctx))
			clear(got) // the race detector sees a read that goes on
		default:
			require.NoError(t, r.EndStep(ctx))
			assert.Equal(t, apiRamp(step, len(got)), got)
		}
	}
}

func TestADeadlineThatStopsEarlyReadsIsReportedAsOne(t *testing.T) {
	synctest.Test(t, testDeadlineInEarlyReads)
}

func testDeadlineInEarlyReads(t *testing.T) {
	const gets, cells = 300, 1024
	files := vfstest.New()
	ctx, io := t.Context(), engine.DeclareIO("sim", engine.Threads(2), engine.OnFS(files))
	defined := apiDefine[float64](t, io, "u", engine.LocalArray(cells))
	require.NoError(t, apiSteps(ctx, apiOpen(t, io, diskPath, engine.Write), 1, func(w *engine.Engine, _ int) (err error) {
		for range gets {
			err = errors.Join(err, defined.Put(w, apiRamp(0, cells)))
		}
		return err
	}))
	r := apiOpen(t, io, diskPath, engine.ReadRandomAccess)
	u := apiInquire[float64](t, r, "u")
	files.Fail(func(vfstest.Op) error {
		time.Sleep(time.Hour) // of the bubble's clock, which keeps the early reads under way
		return nil
	})
	for block := range gets {
		require.NoError(t, u.GetDeferred(r, make([]float64, cells), engine.BlockID(block)))
	}
	expired, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	assert.ErrorIs(t, r.PerformGets(expired), context.DeadlineExceeded)
}

func TestGetsFromManyGoroutines(t *testing.T) {
	const readers, each = 8, 70_001 // two threads' worth
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u := apiDefine[float64](t, l.io, "u", engine.Shape(readers*each))
		l.steps(t, 2, func(w *engine.Engine, step int) error {
			return errors.Join(u.Put(w, apiRamp(step, readers*each)), engine.DefineAttribute(l.io, "step", step))
		}, func(r *engine.Engine, step int) {
			shared, out := apiInquire[float64](t, r, "u"), make([]float64, readers*each)
			var group sync.WaitGroup
			for i := range readers {
				group.Go(func() {
					mine, part := engine.In(apiLine(i*each, each)), out[i*each:]
					if i%2 == 0 {
						assert.NoError(t, shared.Get(t.Context(), r, part, mine))
					} else {
						assert.NoError(t, errors.Join(shared.GetDeferred(r, part, mine), r.PerformGets(t.Context())))
					}
					assert.NoError(t, errors.Join(apiSecond(r.Variables()), apiSecond(r.Attributes()), apiSecond(shared.Blocks())))
				})
			}
			group.Wait()
			assert.True(t, slices.Equal(apiRamp(step, readers*each), out))
		})
	})
}

func TestAnyStepFromManyGoroutines(t *testing.T) {
	const steps = 300 // more than one batch
	r := apiRamps(t, steps)
	var group sync.WaitGroup
	for first := range 8 {
		u := apiInquire[float64](t, r, "u")
		group.Go(func() {
			u.SetStepSelection(first, steps-first)
			got, err := u.Read(t.Context(), r, engine.In(apiLine(first, 1)))
			assert.NoError(t, err)
			assert.Len(t, got, steps-first)
			for i, cell := range got {
				assert.EqualValues(t, 10*(first+i)+first, cell)
			}
		})
	}
	group.Wait()
}

func TestMinMaxOverSteps(t *testing.T) {
	u := apiInquire[float64](t, apiRamps(t, 3), "u")
	assert.Equal(t, []float64{0, 27}, apiMinMax(t, u))
	assert.Equal(t, []float64{10, 17}, apiMinMax(t, u, engine.AtStep(1)))

	io := engine.DeclareIO("sim")
	require.NoError(t, io.SetParameters(map[string]string{"statslevel": "0", "Checksums": "Off", "OpenTimeoutSecs": "0.5"}))
	u = apiDefine[float64](t, io, "u", engine.Shape(2))
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(1, 2)) })
	least, greatest, err := apiInquire[float64](t, r, "u").MinMax()
	require.NoError(t, err)
	assert.False(t, least.IsValid() || greatest.IsValid(), "the writer kept none")
}
