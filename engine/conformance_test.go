package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/variable"
)

// apiBackend is a back end that keeps data. Every one must pass the tests of this file.
type apiBackend struct {
	engine string
	// oneIO is set if both ends come from one IO, which is for one goroutine to open them with.
	oneIO bool
	async bool
	// path is how a stream's data travels.
	path streamPath
}

var apiBackends = []apiBackend{
	{engine: "BP5"}, {engine: "BP5", async: true}, {engine: "Inline", oneIO: true}, {engine: "Inline", oneIO: true, async: true},
	{engine: "SST", path: streamShared}, {engine: "SST", path: streamTCP}, {engine: "SST", path: streamTLS},
	{engine: "SST", path: streamShared, async: true}, {engine: "SST", path: streamTCP, async: true},
}

// apiLink is a writer's IO, and what a reader needs to meet it.
type apiLink struct {
	apiBackend
	io      *engine.IO
	options []engine.Option
}

func (b apiBackend) link(t *testing.T, options ...engine.Option) apiLink {
	io := engine.DeclareIO("sim", b.path.options(append(options, engine.AsyncWrite(b.async))...)...)
	require.NoError(t, io.SetEngine(b.engine))
	return apiLink{apiBackend: b, io: io, options: options}
}

func apiEachBackend(t *testing.T, test func(t *testing.T, l apiLink)) {
	apiSomeBackends(t, func(apiBackend) bool { return true }, test)
}

func apiSomeBackends(t *testing.T, applies func(apiBackend) bool, test func(t *testing.T, l apiLink)) {
	for _, b := range apiBackends {
		if applies(b) {
			t.Run(fmt.Sprint(b.engine, b.path, " async ", b.async), func(t *testing.T) { test(t, b.link(t)) })
		}
	}
}

// run has write open and close its end on another goroutine, while read is
// called in each step. There must be the given number of them.
func (l apiLink) run(t *testing.T, steps int, write func(w *engine.Engine) error, read func(r *engine.Engine, step int)) {
	t.Helper()
	l.runUntil(t, engine.ErrEndOfStream, steps, write, read)
}

// runUntil is run for a reader that gets the given error after the steps.
func (l apiLink) runUntil(t *testing.T, end error, steps int, write func(w *engine.Engine) error, read func(r *engine.Engine, step int)) {
	t.Helper()
	path := apiPath(t)
	var r *engine.Engine
	if l.oneIO {
		r = apiOpen(t, l.io, path, engine.Read)
	}
	var writer sync.WaitGroup
	t.Cleanup(writer.Wait) // by then the context has ended
	writer.Go(func() {
		w, err := l.io.Open(t.Context(), path, engine.Write)
		if assert.NoError(t, err) {
			assert.NoError(t, errors.Join(write(w), w.Close(t.Context())))
		}
	})
	if !l.oneIO {
		r = apiOpen(t, l.link(t, l.options...).io, path, engine.Read, engine.OpenTimeout(time.Minute))
	}
	seen := 0
	for step, err := range r.Steps(t.Context()) {
		if errors.Is(err, end) {
			break
		}
		require.NoError(t, err)
		require.Equal(t, seen, step)
		require.Less(t, step, steps)
		read(r, step)
		seen++
	}
	require.Equal(t, steps, seen)
	require.ErrorIs(t, r.BeginStep(t.Context()), end)
	died := errors.Is(end, engine.ErrWriterDied)
	assert.Equal(t, died, r.Dataset().Unfinished, "Unfinished")
	assert.Equal(t, died, r.Dataset().WriterDied, "WriterDied")
	require.NoError(t, r.Close(t.Context()))
	writer.Wait()
}

// steps is run with a writer that calls put in each step.
func (l apiLink) steps(t *testing.T, n int, put func(w *engine.Engine, step int) error, read func(r *engine.Engine, step int)) {
	t.Helper()
	l.run(t, n, func(w *engine.Engine) error { return apiSteps(t.Context(), w, n, put) }, read)
}

// apiToRowMajor turns round the axes of what a column-major reader saw.
func apiToRowMajor(step history.Step) {
	for i := range step.Variables {
		v := &step.Variables[i]
		slices.Reverse(v.Shape)
		if v.Kind == variable.JoinedArray {
			v.JoinedAxis = len(v.Shape) - 1 - v.JoinedAxis
		}
		for _, block := range v.Blocks {
			slices.Reverse(block.Box.Start)
			slices.Reverse(block.Box.Count)
		}
	}
}

func TestRandomHistoriesComeBack(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		for seed := range uint64(40) {
			o := history.Options{ColumnMajor: seed%3 == 0}
			if seed%20 == 1 {
				o.Cells, o.Variables, o.Steps = 50_000, 4, 2
			}
			h, got := history.Generate(seed, o), history.History{}
			options := []engine.Option{engine.Checksums(seed%4 > 0), engine.QueueLimit(int(seed % 3))}
			if h.ColumnMajor {
				options = append(options, engine.ColumnMajor())
			}
			l := l.link(t, options...)
			l.steps(t, len(h.Steps), func(w *engine.Engine, step int) error {
				return play.PutStep(t.Context(), l.io, w, h, step, 0)
			}, func(r *engine.Engine, _ int) {
				step, err := play.ReadStep(t.Context(), r)
				require.NoError(t, err, "seed %d", seed)
				if h.ColumnMajor {
					apiToRowMajor(step)
				}
				got.Steps = append(got.Steps, step)
			})
			require.NoError(t, h.Diff(got), "seed %d", seed)
		}
	})
}

func TestOnlyWholeStepsArrive(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		const n = 20_000 // enough to leave the writer's buffer
		ctx, u := t.Context(), apiDefine[float64](t, l.io, "u", engine.Shape(n))
		l.runUntil(t, engine.ErrWriterDied, 1, func(w *engine.Engine) error {
			begin := func(first int) error { return errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(first, n))) }
			assert.NoError(t, errors.Join(begin(1), engine.DefineAttribute(l.io, "unit", "K"), w.PerformDataWrite(ctx), w.AbortStep(ctx)))
			assert.NoError(t, begin(2))
			assert.ErrorIs(t, u.Put(w, nil), engine.ErrInvalid)
			assert.ErrorContains(t, w.EndStep(ctx), `step 0 was discarded: a Put failed: variable "u"`)
			assert.NoError(t, errors.Join(begin(3), w.EndStep(ctx), begin(4), w.PerformDataWrite(ctx)))
			assert.ErrorContains(t, w.Close(ctx), "step 1 was discarded")
			return nil
		}, func(r *engine.Engine, _ int) {
			assert.Equal(t, apiRamp(3, n), apiRead[float64](t, r, "u", engine.BlockID(0)))
			assert.NoError(t, apiSecond(engine.InquireAttribute[string](r, "unit")))
		})
	})
}

func TestEndedStepsArriveAndThenTheWriterHasDied(t *testing.T) {
	for way, giveUp := range map[string]func(t *testing.T, w *engine.Engine){
		"Abandon": func(t *testing.T, w *engine.Engine) { assert.NoError(t, w.Abandon(t.Context())) },
		"Abandon in a step": func(t *testing.T, w *engine.Engine) {
			assert.NoError(t, errors.Join(w.BeginStep(t.Context()), w.Abandon(t.Context())))
		},
		"Abandon after a cancellation": func(t *testing.T, w *engine.Engine) {
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			if err := w.Abandon(cancelled); err != nil {
				assert.ErrorIs(t, err, context.Canceled)
			}
		},
	} {
		t.Run(way, func(t *testing.T) {
			apiEachBackend(t, func(t *testing.T, l apiLink) {
				const steps, cells = 4, 20_000
				ctx, u := t.Context(), apiDefine[float64](t, l.io, "u", engine.Shape(cells))
				l.runUntil(t, engine.ErrWriterDied, steps, func(w *engine.Engine) error {
					for step := range steps {
						assert.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(step, cells)), w.EndStep(ctx)))
					}
					giveUp(t, w)
					return nil
				}, func(r *engine.Engine, step int) {
					assert.Equal(t, apiRamp(step, cells), apiRead[float64](t, r, "u"))
				})
			})
		})
	}
}

// With AsyncWrite, the last two steps have no room in a stream's queue when the context ends.
func TestStepsBehindAFullQueueOutliveTheContextOfClose(t *testing.T) {
	apiSomeBackends(t, func(b apiBackend) bool { return b.async }, func(t *testing.T, l apiLink) {
		const steps = 3
		l = l.link(t, engine.QueueLimit(1))
		ctx, u := t.Context(), apiDefine[float64](t, l.io, "u", engine.Shape(4))
		closed := make(chan struct{})
		l.run(t, steps, func(w *engine.Engine) error {
			defer close(closed)
			for step := range steps {
				assert.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(step, 4)), w.EndStep(ctx)))
			}
			brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			if err := w.Close(brief); err != nil {
				assert.ErrorIs(t, err, context.DeadlineExceeded)
			}
			return nil
		}, func(r *engine.Engine, step int) {
			<-closed
			assert.Equal(t, apiRamp(step, 4), apiRead[float64](t, r, "u"))
		})
	})
}

func TestSliceOfTheWrongLengthSpoilsItsStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		ctx, u := t.Context(), apiDefine[float64](t, l.io, "u", engine.Shape(2, 2))
		l.run(t, 1, func(w *engine.Engine) error {
			for _, length := range []int{0, 3, 5, 16} {
				assert.NoError(t, w.BeginStep(ctx))
				assert.ErrorIs(t, u.Put(w, apiRamp(0, length)), engine.ErrInvalid, length)
				assert.ErrorContains(t, w.EndStep(ctx), "step 0 was discarded", length)
			}
			return errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(1, 4)), w.EndStep(ctx))
		}, func(r *engine.Engine, _ int) {
			assert.Equal(t, apiRamp(1, 4), apiRead[float64](t, r, "u"))
		})
	})
}

func TestPutsWithoutBeginStepMakeOneStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u, name := apiDefine[float64](t, l.io, "u", engine.Shape(3)), apiDefine[string](t, l.io, "name")
		l.run(t, 1, func(w *engine.Engine) error {
			return errors.Join(u.PutDeferred(w, apiRamp(1, 3)), name.PutValue(w, "first"), name.PutValue(w, "heat"))
		}, func(r *engine.Engine, _ int) {
			assert.Equal(t, apiRamp(1, 3), apiRead[float64](t, r, "u"))
			assert.Equal(t, []string{"heat"}, apiRead[string](t, r, "name"))
		})
	})
}

func TestGetWithNoSelectionFollowsTheShape(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		lengths, u := []int{200, 100, 300}, apiDefine[float64](t, l.io, "u", engine.Shape(1))
		var inquired *engine.Variable[float64]
		l.steps(t, 3, func(w *engine.Engine, step int) error {
			return errors.Join(u.SetShape(lengths[step]), u.Put(w, apiRamp(step, lengths[step])))
		}, func(r *engine.Engine, step int) {
			if step == 0 {
				inquired = apiInquire[float64](t, r, "u")
			}
			out := make([]float64, inquired.Shape()[0])
			require.NoError(t, inquired.Get(t.Context(), r, out))
			assert.Equal(t, apiRamp(step, lengths[step]), out)
		})
	})
}

func TestShapeGrowsButDoesNotShrinkWithinAStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		u := apiDefine[float64](t, l.io, "u", engine.Shape(10))
		l.steps(t, 1, func(w *engine.Engine, _ int) error {
			assert.NoError(t, errors.Join(u.Put(w, apiRamp(0, 10)), u.SetShape(5)))
			assert.ErrorContains(t, u.Put(w, apiRamp(0, 5)), "cannot shrink from [10] to [5]")
			apiStartOver(t, w)
			assert.NoError(t, errors.Join(u.SetShape(10), u.Put(w, apiRamp(0, 10))))
			return errors.Join(u.SetShape(20), u.Put(w, apiRamp(10, 10), engine.In(apiLine(10, 10))))
		}, func(r *engine.Engine, _ int) {
			assert.Equal(t, apiRamp(0, 20), apiRead[float64](t, r, "u"))
		})
	})
}

func TestMinMaxLeaveOutGhostsAndNaN(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		nan, inf := math.NaN(), math.Inf(1)
		ghosted, holed := apiDefine[float64](t, l.io, "ghosted", engine.Shape(4)), apiDefine[float64](t, l.io, "holed", engine.LocalArray(3))
		l.steps(t, 1, func(w *engine.Engine, _ int) error {
			return errors.Join(
				ghosted.Put(w, []float64{-inf, 1e300, 1, 2, 3, 4, -1e300, inf}, engine.InMemory(apiLine(2, 8))),
				holed.Put(w, []float64{nan, nan, nan}), holed.Put(w, []float64{nan, 5, -2}),
				holed.Put(w, []float64{nan, nan, nan}), holed.Put(w, []float64{7, 0, nan}))
		}, func(r *engine.Engine, _ int) {
			assert.Equal(t, apiRamp(1, 4), apiRead[float64](t, r, "ghosted"))
			assert.Equal(t, []float64{1, 4}, apiMinMax(t, apiInquire[float64](t, r, "ghosted")))
			assert.Equal(t, []float64{-2, 7}, apiMinMax(t, apiInquire[float64](t, r, "holed")))
		})
	})
}

func TestSpansStayValidUntilEndStep(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		const n = 5000
		u := apiDefine[float64](t, l.io, "u", engine.Shape(11*n))
		l.steps(t, 2, func(w *engine.Engine, step int) (err error) {
			var spans [10][]float64
			for i := range spans {
				if spans[i], err = u.Span(w, engine.In(apiLine(i*n, n))); err != nil {
					return err
				}
			}
			last := apiRamp(step+10*n, n)
			err = errors.Join(u.Put(w, last, engine.In(apiLine(10*n, n))), w.PerformDataWrite(t.Context()))
			clear(last)
			for i, span := range spans {
				copy(span, apiRamp(step+i*n, n))
			}
			return err
		}, func(r *engine.Engine, step int) {
			for i := range 11 {
				assert.Equal(t, apiRamp(step+i*n, n), apiRead[float64](t, r, "u", engine.BlockID(i)))
			}
			assert.Equal(t, []float64{float64(step), float64(step + 11*n - 1)}, apiMinMax(t, apiInquire[float64](t, r, "u")))
		})
	})
}

func TestBoolMaskIsStoredAsBytes(t *testing.T) {
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		mask := apiDefine[bool](t, l.io, "mask", engine.Shape(3, 3))
		cells := []bool{true, false, true, false, true, false, false, false, true}
		l.steps(t, 1, func(w *engine.Engine, _ int) error { return mask.Put(w, cells) }, func(r *engine.Engine, _ int) {
			assert.Equal(t, cells, apiRead[bool](t, r, "mask"))
			assert.Equal(t, []uint8{1, 0, 1, 0, 1, 0, 0, 0, 1}, apiRead[uint8](t, r, "mask"))
		})
	})
}

func TestAttributesChangeByStep(t *testing.T) {
	put := func(io *engine.IO) func(*engine.Engine, int) error {
		return func(_ *engine.Engine, step int) (err error) {
			if step == 5 {
				err = engine.DefineAttributeArray(io, "late", []string{"a", "b"})
			}
			return errors.Join(err, engine.DefineAttribute(io, "step", step))
		}
	}
	check := func(t *testing.T, r *engine.Engine, step int, at ...engine.Selector) {
		got, err := engine.InquireAttribute[int](r, "step", at...)
		require.NoError(t, err)
		assert.Equal(t, step, got)
		late, err := engine.InquireAttributeArray[string](r, "late", at...)
		if step < 5 {
			apiRefused(t, err, engine.ErrNotFound, `"late"`)
		} else {
			assert.Equal(t, []string{"a", "b"}, late)
		}
	}
	apiEachBackend(t, func(t *testing.T, l apiLink) {
		l.steps(t, 10, put(l.io), func(r *engine.Engine, step int) { check(t, r, step) })
	})
	io := engine.DeclareIO("sim")
	r := apiFile(t, io, 10, put(io))
	for _, step := range []int{3, 9, 0, 5, 4, 8, 1, 7, 2, 6} {
		check(t, r, step, engine.AtStep(step))
	}
	check(t, r, 9)
}
