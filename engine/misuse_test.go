package engine_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

func TestCallsOutOfOrder(t *testing.T) {
	ctx, io, path := t.Context(), engine.DeclareIO("sim"), apiPath(t)
	u, out := apiDefine[float64](t, io, "u", engine.Shape(2)), make([]float64, 2)
	refused := func(why string, errs ...error) {
		t.Helper()
		for _, err := range errs {
			apiRefused(t, err, engine.ErrInvalid, why)
		}
	}
	writes := func(e *engine.Engine) []error {
		return []error{
			u.Put(e, out), u.PutDeferred(e, out), u.PutValue(e, 1), apiSecond(u.Span(e)),
			e.PerformPuts(), e.PerformDataWrite(ctx), e.AbortStep(ctx), e.Sync(ctx),
		}
	}
	reads := func(e *engine.Engine) []error {
		return []error{
			u.Get(ctx, e, out), u.GetDeferred(e, out), apiSecond(u.GetValue(ctx, e)), apiSecond(u.Read(ctx, e)),
			apiSecond(engine.InquireVariable[float64](e, "u")), apiSecond(engine.InquireBytes(e, "u")),
			apiSecond(engine.InquireAttribute[int](e, "a")), apiSecond(e.Variables()), apiSecond(e.Attributes()),
		}
	}
	all := func(e *engine.Engine) []error {
		errs := slices.Concat(writes(e), reads(e), []error{e.BeginStep(ctx), e.EndStep(ctx), e.PerformGets(ctx), e.Damage(), engine.Copy(ctx, e, e)})
		for _, err := range e.Steps(ctx) {
			errs = append(errs, err)
		}
		return errs
	}

	w := apiOpen(t, io, path, engine.Write)
	refused("no step open", w.EndStep(ctx), w.AbortStep(ctx))
	refused("mode Write", reads(w)...)
	require.NoError(t, w.BeginStep(ctx))
	refused("step 0 is open", w.BeginStep(ctx))
	require.NoError(t, errors.Join(u.Put(w, apiRamp(1, 2)), w.EndStep(ctx)))
	refused("between steps", u.Put(w, out), u.PutValue(w, 1), apiSecond(u.Span(w)))
	require.NoError(t, errors.Join(w.Close(ctx), w.Close(ctx), w.Abandon(ctx)))
	refused("after Close", all(w)...)

	r := apiOpen(t, io, path, engine.Read)
	refused("mode Read", writes(r)...)
	refused("call BeginStep first", append(reads(r), r.EndStep(ctx))...)
	require.NoError(t, r.BeginStep(ctx))
	refused("step 0 is open", r.BeginStep(ctx))
	assert.Equal(t, apiRamp(1, 2), apiRead[float64](t, r, "u"))
	require.NoError(t, r.Close(ctx))
	refused("after Close", all(r)...)

	r = apiOpen(t, io, path, engine.ReadRandomAccess)
	refused("mode ReadRandomAccess", r.BeginStep(ctx))
	refused("no step open", r.EndStep(ctx))

	var failed *engine.Engine
	refused("Engine is nil", append(all(failed), failed.Close(ctx))...)
	require.NoError(t, failed.Abandon(ctx))
	u = nil
	refused("Variable is nil", reads(r)[:4]...)
}

func TestARefusedPutSpoilsItsStep(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	u, good := apiDefine[float64](t, io, "u", engine.Shape(4)), apiDefine[int](t, io, "good")
	text, rows := apiDefine[string](t, io, "text"), apiDefine[float64](t, io, "rows", engine.JoinedArray(0, 2, 2))
	foreign, removed := apiDefine[int](t, engine.DeclareIO("other"), "foreign"), apiDefine[int](t, io, "removed")
	require.True(t, io.RemoveVariable("removed"))
	var none *engine.Variable[int]
	var w *engine.Engine
	four := apiRamp(0, 4)
	for why, put := range map[string]func() error{
		"has 3 elements":      func() error { return u.Put(w, four[:3]) },
		"outside shape [4]":   func() error { return u.Put(w, four, engine.In(apiLine(math.MaxInt, 2))) },
		"do not fit":          func() error { return u.Put(w, four, engine.InMemory(apiLine(1, 4))) },
		"are for Get":         func() error { return u.Put(w, four, engine.Stride(2)) },
		"use Put":             func() error { return u.PutValue(w, 1) },
		"has 2 elements":      func() error { return text.Put(w, []string{"a", "b"}) },
		"NUL":                 func() error { return text.PutValue(w, "a\x00b") },
		"a span is a block":   func() error { return apiSecond(text.Span(w)) },
		"not joined":          func() error { return rows.Put(w, four, engine.In(selection.All(1, 4))) },
		"1 TiB":               func() error { return apiSecond(rows.Span(w, engine.In(selection.All(1<<50, 2)))) },
		"not defined in IO":   func() error { return foreign.PutValue(w, 1) },
		"removed from its IO": func() error { return removed.PutValue(w, 1) },
		"Variable is nil":     func() error { return errors.Join(none.Put(w, nil), none.PutValue(w, 1), apiSecond(none.Span(w))) },
	} {
		w = apiOpen(t, io, apiPath(t), engine.Write)
		assert.ErrorContains(t, put(), why)
		require.NoError(t, good.PutValue(w, 1))
		err := w.Close(ctx)
		assert.ErrorContains(t, err, "step 0 was discarded")
		assert.ErrorContains(t, err, why)
		assert.Zero(t, apiOpen(t, io, w.Name(), engine.ReadRandomAccess).NumSteps(), why)
	}
}

func TestBadDefinitions(t *testing.T) {
	io := engine.DeclareIO("sim")
	for _, definitions := range [][]engine.Definition{
		{engine.Shape()}, {engine.Shape(-1)}, {engine.Shape(1<<40, 1<<40)}, {engine.Shape(make([]int, 33)...)},
		{engine.Block(apiLine(0, 1))}, {engine.Shape(2), engine.LocalValue()}, {engine.JoinedArray(1, 2)},
	} {
		apiRefused(t, apiSecond(engine.DefineVariable[int](io, "u", definitions...)), engine.ErrInvalid, `"u"`)
	}
	for _, err := range []error{
		apiSecond(engine.DefineVariable[int](io, "")), apiSecond(engine.DefineVariable[int](io, "a\x00")),
		apiSecond(engine.DefineVariable[*int](io, "u")), apiSecond(engine.DefineVariable[string](io, "u", engine.Shape(2))),
		apiSecond(engine.DefineVariable[bool](io, strings.Repeat("u", 4096))), // leaves no room to name its attribute
		apiSecond(engine.InquireVariable[int](nil, "u")), apiSecond(engine.InquireVariable[int]((*engine.IO)(nil), "u")),
		engine.DefineAttribute(io, "a", []int{1}),
		errors.Join(engine.DefineAttribute(io, "a", 1), engine.DefineAttribute(io, "a", 1.5)),
	} {
		assert.ErrorIs(t, err, engine.ErrInvalid)
	}
	assert.Empty(t, io.Variables())
}

func TestSlicesAreNotKept(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	shape, box, units := []int{4}, apiLine(0, 2), []int{7}
	u := apiDefine[float64](t, io, "u", engine.Shape(shape...), engine.Block(box))
	require.NoError(t, engine.DefineAttributeArray(io, "units", units))
	shape[0], box.Start[0], units[0], u.Shape()[0] = 1, 2, 0, 1
	r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error {
		err := u.Put(w, apiRamp(0, 2))
		span, spanErr := u.Span(w, engine.In(box))
		box.Start[0] = copy(span, apiRamp(2, 2)) - 1
		return errors.Join(err, spanErr)
	})
	out := make([]float64, 2)
	require.NoError(t, apiInquire[float64](t, r, "u").GetDeferred(r, out, engine.In(box)))
	box.Start[0], box.Count[0] = 0, 1
	assert.Equal(t, apiRamp(0, 4), apiRead[float64](t, r, "u"))
	unit, err := engine.InquireAttribute[int](r, "units")
	require.NoError(t, errors.Join(err, r.Close(ctx)))
	assert.Equal(t, 7, unit)
	assert.Equal(t, apiRamp(1, 2), out)
}

func TestMisspeltSettingsStopOpen(t *testing.T) {
	for words, set := range map[string]func(*engine.IO) error{
		"the nearest is AppendAfterSteps": func(io *engine.IO) error { return io.SetParameter("AppendAfterStep", "1") },
		"the nearest is Inline":           func(io *engine.IO) error { return io.SetEngine("inlin") },
		"a whole number":                  func(io *engine.IO) error { return io.SetParameter("threads", "many") },
		"cannot be negative":              func(io *engine.IO) error { return io.SetParameters(map[string]string{"QueueLimit": "-1"}) },
	} {
		io, path := engine.DeclareIO("sim"), apiPath(t)
		require.NoError(t, errors.Join(io.SetEngine("bpfile"), io.SetParameter("NUMAGGREGATORS", "4")))
		apiRefused(t, set(io), engine.ErrInvalid, words)
		apiRefused(t, apiSecond(io.Open(t.Context(), path, engine.Write)), engine.ErrInvalid, words)
		assert.NoDirExists(t, path)
	}
}

func TestRemoveVariableFreesItsName(t *testing.T) {
	io := engine.DeclareIO("sim")
	r := apiFile(t, io, 2, func(w *engine.Engine, step int) error {
		u := apiDefine[float64](t, io, "u", engine.Shape(2+step))
		apiRefused(t, apiSecond(engine.DefineVariable[int](io, "u")), engine.ErrInvalid, "RemoveVariable")
		err := u.PutDeferred(w, apiRamp(step, 2+step))
		assert.True(t, io.RemoveVariable("u"))
		assert.False(t, io.RemoveVariable("u"))
		apiRefused(t, apiSecond(engine.InquireVariable[float64](io, "u")), engine.ErrNotFound)
		return err
	})
	assert.Equal(t, []float64{0, 1, 1, 2, 3}, apiRead[float64](t, r, "u", engine.StepRange(0, 2)))
}
