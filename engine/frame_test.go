package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

func framesOf(t *testing.T, r *engine.Engine, name string, selectors ...engine.Selector) (frames []engine.Frame) {
	t.Helper()
	a, err := engine.InquireArray(t.Context(), r, name)
	require.NoError(t, err)
	for frame, err := range a.Frames(t.Context(), selectors...) {
		require.NoError(t, err)
		frames = append(frames, frame)
	}
	return frames
}

func frameBytes(t *testing.T, frame engine.Frame) []byte {
	t.Helper()
	bytes, err := frame.Bytes(t.Context())
	require.NoError(t, err)
	return bytes
}

// relayFrames returns a dataset of all the frames of r, whose arrays have the given definitions besides.
func relayFrames(t *testing.T, r *engine.Engine, definitions ...engine.Definition) *engine.Engine {
	t.Helper()
	io := engine.DeclareIO("relay")
	return apiFile(t, io, r.NumSteps(), func(w *engine.Engine, step int) error {
		infos, err := r.Variables(engine.AtStep(step))
		require.NoError(t, err)
		for _, info := range infos {
			frames := framesOf(t, r, info.Name, engine.AtStep(step))
			if info.Kind == variable.LocalArray {
				info.Shape = frames[0].Box.Count
			}
			io.RemoveVariable(info.Name)
			a, err := engine.DefineArray(io, info, definitions...)
			require.NoError(t, err)
			for _, frame := range frames {
				require.NoError(t, a.PutFrame(t.Context(), w, frame))
			}
		}
		return nil
	})
}

// compressedHistory is a dataset with every kind of variable, whose arrays went through bzip2.
func compressedHistory(t *testing.T, seed uint64) *engine.Engine {
	t.Helper()
	h := history.Generate(seed, history.Options{ForStock: true})
	plain, packed := apiPath(t), apiPath(t)
	require.NoError(t, play.Write(t.Context(), play.NewIO(h), plain, engine.Write, h, 0))
	w := apiOpen(t, engine.DeclareIO("out"), packed, engine.Write)
	r := apiOpen(t, engine.DeclareIO("in"), plain, engine.ReadRandomAccess)
	require.NoError(t, engine.Copy(t.Context(), w, r, engine.CompressWith(operator.Operator{Name: "bzip2"})))
	require.NoError(t, w.Close(t.Context()))
	return apiOpen(t, engine.DeclareIO("in"), packed, engine.ReadRandomAccess)
}

func TestFramesArriveAsTheyWereStored(t *testing.T) {
	for seed := range uint64(4) {
		r := compressedHistory(t, seed)
		relayed := relayFrames(t, r)
		for step := range r.NumSteps() {
			infos, err := r.Variables(engine.AtStep(step))
			require.NoError(t, err)
			for _, info := range infos {
				want, got := framesOf(t, r, info.Name, engine.AtStep(step)), framesOf(t, relayed, info.Name, engine.AtStep(step))
				require.Len(t, got, len(want), info.Name)
				for i := range want {
					assert.Equal(t, []int{step, i}, []int{got[i].Step, got[i].BlockID}, info.Name)
					assert.Equal(t, want[i].Block, got[i].Block, info.Name)
					assert.Equal(t, frameBytes(t, want[i]), frameBytes(t, got[i]), info.Name)
				}
			}
		}
	}
}

func TestStockReadsRelayedFrames(t *testing.T) {
	judge := stock.New(t)
	for seed := range uint64(2) {
		r := compressedHistory(t, seed)
		want := judge.Read(t, r.Name())
		for step := range want.Steps {
			want.Steps[step].Attributes = nil
		}
		require.NoError(t, stock.Diff(want, judge.Read(t, relayFrames(t, r).Name())))
	}
}

func TestAFrameKeepsItsLossAndTheRangeOfItsValues(t *testing.T) {
	io := engine.DeclareIO("sim")
	u := apiDefine[float64](t, io, "u", engine.Shape(4096), engine.Compressed(operator.ZFPAccuracy(0.5)))
	lossy := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return u.Put(w, operatorField(0, 4096)) })
	recoded := relayFrames(t, lossy, engine.Compressed(operator.Operator{Name: "zstd"}))
	for name, test := range map[string]struct {
		r        *engine.Engine
		operator string
	}{"as stored": {relayFrames(t, lossy), "zfp"}, "recoded": {recoded, "blosc"}, "twice": {relayFrames(t, recoded), "blosc"}} {
		frame := framesOf(t, test.r, "u")[0]
		got, err := frame.Operator(t.Context())
		require.NoError(t, err)
		assert.Equal(t, test.operator, got, name)
		assert.Equal(t, apiRead[float64](t, lossy, "u"), apiRead[float64](t, test.r, "u"), name)
		assert.Equal(t, apiMinMax(t, apiInquire[float64](t, lossy, "u")), []float64{frame.Min.Float64(), frame.Max.Float64()}, name)
		record, err := engine.InquireAttribute[string](test.r, "u/"+operator.LossAttribute)
		require.NoError(t, err)
		assert.Equal(t, "zfp:accuracy=0.5", record, name)
	}
}

func TestAPlainFrameIsItsCells(t *testing.T) {
	frames := framesOf(t, apiRamps(t, 3), "u", engine.StepRange(1, 2))
	require.Len(t, frames, 2)
	assert.Equal(t, raw.Bytes(apiRamp(20, 8)), frameBytes(t, frames[1]))
	name, err := frames[1].Operator(t.Context())
	require.NoError(t, err)
	assert.Empty(t, name)
}

func TestPutFrameRefusesWhatDoesNotFit(t *testing.T) {
	ctx, r := t.Context(), apiRamps(t, 1)
	frame := framesOf(t, r, "u")[0]
	io := engine.DeclareIO("relay")
	w := apiOpen(t, io, apiPath(t), engine.Write)
	refused := func(a *engine.Array, frame engine.Frame, kind error, words string) {
		t.Helper()
		require.NoError(t, w.BeginStep(ctx))
		apiRefused(t, a.PutFrame(ctx, w, frame), kind, a.Name(), words)
		assert.ErrorContains(t, w.EndStep(ctx), "discarded")
	}
	fitting := &apiDefine[float64](t, io, "fitting", engine.Shape(8)).Array
	refused(&apiDefine[int64](t, io, "integers", engine.Shape(8)).Array, frame, engine.ErrInvalid, "float64")
	refused(&apiDefine[float64](t, io, "local", engine.LocalArray(8)).Array, frame, engine.ErrInvalid, "global array")
	refused(&apiDefine[float64](t, io, "short", engine.Shape(7)).Array, frame, engine.ErrOutOfRange, "7")
	refused(&apiDefine[[2]float64](t, io, "pairs", engine.Shape(4)).Array, frame, engine.ErrInvalid, "DefineArray")
	refused(fitting, engine.Frame{}, engine.ErrInvalid, "empty")
	require.NoError(t, r.Close(ctx))
	refused(fitting, frame, engine.ErrInvalid, "after Close")
	apiRefused(t, apiSecond(frame.Bytes(ctx)), engine.ErrInvalid, "after Close")
}

func TestAStreamsFrameEndsWithItsStep(t *testing.T) {
	ctx, io := t.Context(), engine.DeclareIO("sim")
	require.NoError(t, io.SetEngine("Inline"))
	u := apiDefine[float64](t, io, "u", engine.Shape(8))
	w, r := apiOpen(t, io, "pair", engine.Write), apiOpen(t, io, "pair", engine.Read)
	require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(0, 8)), w.EndStep(ctx), r.BeginStep(ctx)))
	frame := framesOf(t, r, "u")[0]
	assert.Equal(t, raw.Bytes(apiRamp(0, 8)), frameBytes(t, frame))
	require.NoError(t, r.EndStep(ctx))
	apiRefused(t, apiSecond(frame.Bytes(ctx)), engine.ErrOutOfRange, "step 0")
}

func TestAJobRefusesTheOptionsOfAnother(t *testing.T) {
	ctx, r := t.Context(), apiRamps(t, 1)
	io := engine.DeclareIO("tools")
	w := apiOpen(t, io, apiPath(t), engine.Write)
	apiRefused(t, engine.Copy(ctx, w, r, engine.KeepPartialSteps()), engine.ErrInvalid, "KeepPartialSteps")
	apiRefused(t, apiSecond(io.Verify(ctx, r.Name(), engine.KeepPartialSteps())), engine.ErrInvalid, "KeepPartialSteps")
	apiRefused(t, apiSecond(io.Verify(ctx, r.Name(), engine.OnlySteps(0, 1, 1))), engine.ErrInvalid, "OnlySteps")
	apiRefused(t, apiSecond(io.Repair(ctx, r.Name(), apiPath(t), engine.OnlyVariables(nil))), engine.ErrInvalid, "OnlyVariables")
}

func TestAFrameEndsWithARewind(t *testing.T) {
	ctx, io, path := t.Context(), engine.DeclareIO("sim", engine.Checksums(false)), apiPath(t)
	u := apiDefine[float64](t, io, "u", engine.Shape(2))
	run := func(first int) {
		put := func(w *engine.Engine, _ int) error { return u.Put(w, apiRamp(first, 2)) }
		require.NoError(t, apiSteps(ctx, apiOpen(t, io, path, engine.Append, engine.AppendAfterSteps(1)), 1, put))
	}
	run(0)
	run(10)
	r := apiOpen(t, engine.DeclareIO("analysis"), path, engine.Read)
	require.NoError(t, errors.Join(r.BeginStep(ctx), r.EndStep(ctx), r.BeginStep(ctx)))
	var old engine.Frame
	for frame, err := range apiInquire[float64](t, r, "u").Frames(ctx) {
		require.NoError(t, err)
		old = frame
	}
	require.NoError(t, r.EndStep(ctx))
	run(20)
	require.ErrorIs(t, r.BeginStep(ctx), engine.ErrRewound)
	require.NoError(t, r.BeginStep(ctx))
	assert.ErrorIs(t, apiSecond(old.Bytes(ctx)), engine.ErrRewound)
}
