package engine_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
)

func TestStreamWriterWaitsForItsReaders(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		name, io, opened := apiPath(t), p.io(t, "RendezvousReaderCount", "2"), make(chan error, 1)
		u, ctx := apiDefine[float64](t, io, "u", engine.Shape(4)), streamContext(t)
		go func() {
			w, err := io.Open(ctx, name, engine.Write)
			if opened <- err; err == nil {
				opened <- apiSteps(ctx, w, 2, func(w *engine.Engine, step int) error { return u.Put(w, apiRamp(step, 4)) })
			}
		}()
		first := apiOpen(t, p.io(t), name, engine.Read)
		require.ErrorIs(t, first.BeginStepWithin(ctx, 20*time.Millisecond), engine.ErrNotReady)
		require.Empty(t, opened)
		for _, r := range []*engine.Engine{first, apiOpen(t, p.io(t), name, engine.Read)} {
			streamExpect(t, r, 0, 1)
			streamEnds(t, r)
		}
		require.NoError(t, errors.Join(<-opened, <-opened))
	})
}

func TestStreamOpenTimesOut(t *testing.T) {
	name, io := apiPath(t), streamTCP.io(t, "OpenTimeoutSecs", "0.05")
	assert.ErrorContains(t, apiSecond(io.Open(t.Context(), name, engine.Write)), "waiting for 1 of 1 readers to join")
	assert.NoFileExists(t, name+".sst")
	apiRefused(t, apiSecond(io.Open(t.Context(), name, engine.Read)), engine.ErrNotFound, "no writer after waiting 50ms", "run.bp.sst")
	apiRefused(t, apiSecond(io.Open(t.Context(), name, engine.ReadRandomAccess)), engine.ErrInvalid, "mode Read")
}

func TestStreamListensWhereItIsTold(t *testing.T) {
	for _, parameter := range []string{"NetworkInterface", "ControlInterface", "DataInterface"} {
		for value, words := range map[string]string{"nowhere0": `no interface "nowhere0"`, "::1": "must be an IPv4 address"} {
			err := apiSecond(streamTCP.io(t, "NetworkInterface", "", parameter, value, "RendezvousReaderCount", "0").Open(t.Context(), apiPath(t), engine.Write))
			apiRefused(t, err, engine.ErrInvalid, words)
		}
	}
	contact, err := os.ReadFile(streamTCP.writer(t, apiPath(t), "NetworkInterface", "127.0.0.1").Name() + ".sst")
	require.NoError(t, err)
	assert.Contains(t, string(contact), `"address":"127.0.0.1:`)
}

func TestStreamPrefersOneInterfaceInAnyOrder(t *testing.T) {
	for _, pair := range [][2]string{{"ControlInterface", "NetworkInterface"}, {"ControlInterface", "DataInterface"}, {"NetworkInterface", "DataInterface"}} {
		for _, order := range [][]string{{pair[0], "chosen0", pair[1], "other0"}, {pair[1], "other0", pair[0], "chosen0"}} {
			io := streamTCP.io(t, append(order, "RendezvousReaderCount", "0")...)
			apiRefused(t, apiSecond(io.Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid, `no interface "chosen0"`)
			apiRefused(t, apiSecond(io.Open(t.Context(), apiPath(t), engine.Write, engine.NetworkInterface("option0"))), engine.ErrInvalid, `no interface "option0"`)
		}
	}
}

func TestStreamBlocksAtItsQueueLimit(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "2", "QueueFullPolicy", "Block")
		r := w.reader()
		w.steps(2)
		apiRefused(t, w.BeginStepWithin(w.ctx, 10*time.Millisecond), engine.ErrNotReady, "reader 1", "to release step 0")
		c := w.Counters()
		assert.Equal(t, []int{2, 2, 0, 2, 2}, []int{c.Steps, c.Queued, c.Dropped, c.Readers[0].Steps, c.Readers[0].Held})
		assert.Equal(t, string(p), c.Readers[0].Path)
		assert.Equal(t, string(p), r.Counters().Readers[0].Path)
		assert.Positive(t, c.Blocked)
		streamExpect(t, r, 0)
		w.steps(1)
		assert.EqualValues(t, 8*streamCells, w.Counters().Readers[0].Bytes)
		closed := w.closing()
		streamExpect(t, r, 1, 2)
		streamEnds(t, r)
		closed()
		assert.Equal(t, 3, r.Counters().Steps)
	})
}

func TestStreamDefaultQueueIsBounded(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		require.NoError(t, w.u.SetShape(1<<17))
		r, begun := w.reader(), make(chan error)
		w.steps(8)
		go func() { begun <- w.BeginStep(w.ctx) }()
		streamAwait(t, "the writer waits", func() bool { return w.Counters().WaitingFor != "" })
		assert.Regexp(t, `reader 1 .* to release step 0`, w.Counters().WaitingFor)
		require.NoError(t, errors.Join(r.Close(w.ctx), <-begun))
		assert.Zero(t, w.Counters().WaitingFor)
		assert.Zero(t, w.Counters().Queued)
	})
}

func TestStreamDiscardsStepsButNotAttributes(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "2", "QueueFullPolicy", "Discard")
		r, v := w.reader(), apiDefine[int](t, w.io, "v")
		w.steps(2)
		withV := func() error {
			return errors.Join(w.BeginStep(w.ctx), w.put(), v.PutValue(w.Engine, 7), w.EndStep(w.ctx))
		}
		require.NoError(t, errors.Join(engine.DefineAttribute(w.io, "unit", "K"), withV()))
		w.steps(2)
		streamExpect(t, r, 0, 1)
		w.awaitQueued(0)
		require.NoError(t, errors.Join(withV(), r.BeginStep(w.ctx)))
		streamCheck(t, r)
		assert.Equal(t, []int{7}, apiRead[int](t, r, "v"))
		assert.NoError(t, apiSecond(engine.InquireAttribute[string](r, "unit")))
		assert.Equal(t, []int{5, 3, 3}, []int{r.CurrentStep(), w.Counters().Dropped, r.Counters().Dropped})
	})
}

func TestStreamLateReaderGetsWhatWasKept(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		for _, c := range []struct {
			reserve, precious string
			want              []int
		}{{"0", "off", []int{6}}, {"2", "off", []int{4, 5, 6}}, {"0", "on", []int{0, 6}}, {"1", "on", []int{0, 5, 6}}} {
			w := p.writer(t, apiPath(t), "ReserveQueueLimit", c.reserve, "FirstTimestepPrecious", c.precious)
			mesh := apiDefine[float64](t, w.io, "mesh", engine.Shape(5))
			require.NoError(t, errors.Join(engine.DefineAttribute(w.io, "unit", "K"),
				w.BeginStep(w.ctx), w.put(), mesh.Put(w.Engine, apiRamp(9, 5)), w.EndStep(w.ctx)))
			w.steps(5)
			r := w.reader()
			w.steps(1)
			for _, step := range c.want {
				require.NoError(t, r.BeginStep(w.ctx))
				require.Equal(t, step, r.CurrentStep())
				streamCheck(t, r)
				assert.NoError(t, apiSecond(engine.InquireAttribute[string](r, "unit")))
				if step == 0 {
					assert.Equal(t, apiRamp(9, 5), apiRead[float64](t, r, "mesh"))
				}
				require.NoError(t, r.EndStep(w.ctx))
			}
			require.NoError(t, w.Close(w.ctx))
			streamEnds(t, r)
		}
	})
}

func TestStreamPreciousStepGoesToEveryReader(t *testing.T) {
	for _, mode := range []string{"AllToAll", "RoundRobin", "OnDemand"} {
		w := streamTCP.writer(t, apiPath(t), "StepDistributionMode", mode, "FirstTimestepPrecious", "true")
		a, b := w.reader(), w.reader()
		w.steps(1)
		for _, r := range []*engine.Engine{a, b, w.reader()} {
			streamExpect(t, r, 0)
		}
	}
}

func TestStreamReaderTakesTheLatestStep(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		r := w.reader("AlwaysProvideLatestTimestep", "true")
		require.NoError(t, engine.DefineAttribute(w.io, "unit", "K"))
		w.steps(6)
		for r.CurrentStep() < 5 {
			require.NoError(t, r.BeginStep(w.ctx))
			streamCheck(t, r)
			require.NoError(t, errors.Join(apiSecond(engine.InquireAttribute[string](r, "unit")), r.EndStep(w.ctx)))
		}
		require.NoError(t, w.Close(w.ctx))
		c := r.Counters()
		assert.Equal(t, 6, c.Steps+c.Dropped)
		if p == streamShared { // only shared memory has them all at once
			assert.Equal(t, 1, c.Steps)
		}
	})
}

func TestStreamRoundRobin(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "StepDistributionMode", "RoundRobin")
		a, b, c := w.reader(), w.reader(), w.reader()
		w.steps(6)
		streamExpect(t, a, 0, 3)
		streamExpect(t, b, 1, 4)
		streamExpect(t, c, 2, 5)
		require.NoError(t, b.Close(w.ctx))
		w.awaitReaders(2)
		w.steps(2)
		assert.Equal(t, 3, w.Counters().Readers[0].Steps)
		assert.Equal(t, 3, w.Counters().Readers[1].Steps)
	})
}

func TestStreamOnDemand(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "StepDistributionMode", "OnDemand")
		a, b := w.reader(), w.reader()
		w.steps(5)
		closed := w.closing()
		streamExpect(t, b, 0, 1)
		streamExpect(t, a, 2)
		streamExpect(t, b, 3, 4)
		streamEnds(t, a)
		streamEnds(t, b)
		closed()
	})
}

func TestStreamReadersComeAndGo(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "3", "StepDistributionMode", "AllToAll")
		steady, early := w.reader(), w.reader()
		w.steps(2)
		late := apiOpen(t, p.io(t, "SharedMemory", "off"), w.Name(), engine.Read)
		w.steps(1)
		require.NoError(t, errors.Join(early.BeginStep(w.ctx), early.Close(w.ctx)))
		streamExpect(t, steady, 0, 1, 2)
		w.steps(2)
		streamExpect(t, late, 2, 3, 4)
		streamExpect(t, steady, 3, 4)
		require.NoError(t, w.Close(w.ctx))
		streamEnds(t, late)
		streamEnds(t, steady)
	})
}

func TestStreamStepsAroundTheTimeout(t *testing.T) {
	const steps, timeout = 1000, 200 * time.Microsecond
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		require.NoError(t, w.u.SetShape(4))
		r, written := w.reader(), make(chan error, 1)
		go func() {
			written <- apiSteps(w.ctx, w.Engine, steps, func(_ *engine.Engine, step int) error {
				time.Sleep(timeout * time.Duration(step%5) / 2) // the pace is the input
				return w.put()
			})
		}()
		for next := 0; next < steps; {
			if err := r.BeginStepWithin(w.ctx, timeout); err != nil {
				require.ErrorIs(t, err, engine.ErrNotReady)
				require.NoError(t, w.ctx.Err())
				continue
			}
			require.Equal(t, next, r.CurrentStep())
			streamCheck(t, r)
			require.NoError(t, r.EndStep(w.ctx))
			next++
		}
		require.NoError(t, <-written)
		streamEnds(t, r)
	})
}

func TestStreamDropsAReaderThatHoldsItUp(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "1", "ReaderTimeoutSecs", "0.05")
		r := w.reader()
		w.steps(1)
		require.NoError(t, r.BeginStep(w.ctx))
		view, err := apiInquire[float64](t, r, "u").View(w.ctx, r)
		require.NoError(t, err)
		streamAwait(t, "a writer that polls gets on", func() bool { return w.BeginStepWithin(w.ctx, time.Millisecond) == nil })
		require.NoError(t, errors.Join(w.put(), w.EndStep(w.ctx)))
		w.steps(5)
		assert.Equal(t, apiRamp(0, streamCells), view, "its memory is not used again")
		require.NoError(t, r.EndStep(w.ctx))
		apiRefused(t, r.BeginStep(w.ctx), engine.ErrWriterDied, "ReaderTimeout")
	})
}

func TestStreamReaderTimeoutSparesOneThatHeldNothing(t *testing.T) {
	t.Parallel()
	w := streamTCP.writer(t, apiPath(t), "StepDistributionMode", "OnDemand", "ReaderTimeoutSecs", "2")
	r := w.reader()
	w.steps(1)
	closed := w.closing()
	streamAwait(t, "Close has waited for longer than the timeout", func() bool { return w.Counters().Blocked > 2100*time.Millisecond })
	streamExpect(t, r, 0)
	streamEnds(t, r)
	closed()
}
