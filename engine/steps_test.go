package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
)

func TestLeavingAStepsLoopEarly(t *testing.T) {
	r := apiOpen(t, engine.DeclareIO("analysis"), apiRamps(t, 3).Name(), engine.Read)
	out := make([]float64, 8)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want := range 2 {
		for step, err := range r.Steps(ctx) {
			require.NoError(t, errors.Join(err, apiInquire[float64](t, r, "u").GetDeferred(r, out)))
			assert.Equal(t, want, step)
			if step == 1 {
				cancel() // so the Get fails as the loop is left
			}
			break
		}
		assert.Equal(t, apiRamp(0, 8), out)
	}
	apiRefused(t, r.Close(t.Context()), context.Canceled, "step 1", `"u"`)
}

func TestATimeoutLosesNothing(t *testing.T) {
	ctx, io, path := t.Context(), engine.DeclareIO("sim"), apiPath(t)
	u, w := apiDefine[float64](t, io, "u", engine.Shape(2)), apiOpen(t, io, path, engine.Write)
	require.NoError(t, errors.Join(u.Put(w, apiRamp(1, 2)), w.EndStep(ctx)))
	apiRefused(t, u.Put(w, apiRamp(1, 2)), engine.ErrInvalid, "between steps")
	r, out := apiOpen(t, io, path, engine.Read), make([]float64, 2)
	require.NoError(t, r.BeginStepWithin(ctx, 0))
	require.NoError(t, errors.Join(r.EndStep(ctx), u.GetDeferred(r, out, engine.AtStep(0))))
	require.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
	require.NoError(t, errors.Join(r.PerformGets(ctx), w.BeginStep(ctx), w.EndStep(ctx), r.BeginStepWithin(ctx, -1)))
	assert.Equal(t, apiRamp(1, 2), out)
	assert.Equal(t, 1, r.CurrentStep())
}

func TestAttributesNeedAStep(t *testing.T) {
	for steps, want := range []int{2, 1} {
		ctx, io, path := t.Context(), engine.DeclareIO("sim"), apiPath(t)
		w := apiOpen(t, io, path, engine.Write)
		require.NoError(t, engine.DefineAttribute(io, "a", 1))
		for range steps {
			require.NoError(t, errors.Join(w.BeginStep(ctx), w.EndStep(ctx)))
		}
		require.NoError(t, engine.DefineAttribute(io, "a", 2))
		require.Equal(t, steps > 0, w.Close(ctx) != nil, "Close reports the value that no step is left for")
		r := apiOpen(t, io, path, engine.ReadRandomAccess)
		got, err := engine.InquireAttribute[int](r, "a")
		require.NoError(t, err)
		assert.Equal(t, []int{1, want}, []int{r.NumSteps(), got})
	}
}

func TestNullChecksPutsAndStoresNothing(t *testing.T) {
	ctx, io, path := t.Context(), apiBackend{engine: "null"}.link(t).io, apiPath(t)
	u, w := apiDefine[float64](t, io, "u", engine.Shape(2)), apiOpen(t, io, path, engine.Write)
	require.NoError(t, apiSteps(ctx, w, 3, func(_ *engine.Engine, step int) error {
		assert.Equal(t, step, w.CurrentStep())
		assert.ErrorIs(t, u.Put(w, nil), engine.ErrInvalid)
		apiStartOver(t, w)
		return u.Put(w, apiRamp(0, 2))
	}))
	assert.NoDirExists(t, path)
	assert.ErrorIs(t, apiOpen(t, io, path, engine.Read).BeginStep(ctx), engine.ErrEndOfStream)
	assert.ErrorIs(t, apiSecond(io.Open(ctx, path, engine.ReadRandomAccess)), engine.ErrInvalid)
}

func TestInlineEndsComeAndGo(t *testing.T) {
	ctx, io := t.Context(), apiBackend{engine: "Inline"}.link(t, engine.QueueLimit(2)).io
	u := apiDefine[float64](t, io, "u", engine.Shape(2))
	require.NoError(t, engine.DefineAttribute(io, "unit", "K"))
	write := func(w *engine.Engine) {
		require.NoError(t, errors.Join(w.BeginStepWithin(ctx, 0), u.Put(w, apiRamp(w.CurrentStep(), 2)), w.EndStep(ctx)))
	}
	begin := func(r *engine.Engine, step int) {
		require.NoError(t, r.BeginStepWithin(ctx, 0))
		assert.Equal(t, step, r.CurrentStep())
		assert.Equal(t, apiRamp(step, 2), apiRead[float64](t, r, "u"))
		assert.NoError(t, apiSecond(engine.InquireAttribute[string](r, "unit")))
	}
	for range 2 { // the name is free again afterwards
		r := apiOpen(t, io, "run", engine.Read)
		w := apiOpen(t, io, "run", engine.Write)
		assert.ErrorIs(t, apiSecond(io.Open(ctx, "run", engine.Write)), engine.ErrLocked)
		assert.ErrorIs(t, apiSecond(io.Open(ctx, "run", engine.Read)), engine.ErrInvalid)
		assert.ErrorIs(t, r.BeginStepWithin(ctx, 0), engine.ErrNotReady)
		write(w)
		write(w)
		assert.ErrorIs(t, w.BeginStepWithin(ctx, 0), engine.ErrNotReady, "the queue is full")
		begin(r, 0)
		require.NoError(t, r.EndStep(ctx))
		begin(r, 1)
		require.NoError(t, r.Close(ctx))

		r = apiOpen(t, io, "run", engine.Read)
		begin(r, 1) // nobody ended it
		require.NoError(t, r.Close(ctx))
		for range 3 {
			write(w)
		}
		r = apiOpen(t, io, "run", engine.Read)
		begin(r, 4) // with no reader, only the latest was kept
		require.NoError(t, w.Close(ctx))
		assert.ErrorIs(t, apiSecond(io.Open(ctx, "run", engine.Write)), engine.ErrLocked, "the reader is still at work")
		require.NoError(t, r.Close(ctx))
	}
}

func TestCopyKeepsEverything(t *testing.T) {
	ctx := t.Context()
	for seed := range uint64(20) {
		h, from, to := history.Generate(seed, history.Options{ColumnMajor: seed%3 == 0}), apiPath(t), apiPath(t)
		require.NoError(t, play.Write(ctx, play.NewIO(h), from, engine.Write, h, 0))
		r := apiOpen(t, engine.DeclareIO("in"), from, []engine.Mode{engine.Read, engine.ReadRandomAccess}[seed%2])
		w := apiOpen(t, play.NewIO(h), to, engine.Replace)
		var last engine.Progress
		require.NoError(t, engine.Copy(ctx, w, r, engine.OnProgress(func(p engine.Progress) { last = p })))
		require.NoError(t, w.Close(ctx))
		got, err := play.Read(ctx, engine.DeclareIO("out"), to, engine.ReadRandomAccess)
		require.NoError(t, errors.Join(err, h.Diff(got)), "seed %d", seed)
		assert.Equal(t, len(h.Steps), last.Steps)
	}
}

func TestAFailedCopyReplacesNothing(t *testing.T) {
	io, old := engine.DeclareIO("copy"), apiRamps(t, 5).Name()
	w := apiOpen(t, io, old, engine.Replace)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, engine.Copy(ctx, w, apiRamps(t, 3), engine.OnProgress(func(p engine.Progress) {
		if p.Steps == 1 {
			cancel()
		}
	})), context.Canceled)
	assert.ErrorContains(t, w.Close(t.Context()), "not replaced")
	assert.Equal(t, 5, apiOpen(t, io, old, engine.ReadRandomAccess).NumSteps())
}
