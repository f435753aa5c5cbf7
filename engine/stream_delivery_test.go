package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/transport"
)

// streamWriteShares writes steps as a streamWriter does, each rank its share of the cells. It leaves the writer open.
func streamWriteShares(ctx context.Context, t *testing.T, io *engine.IO, name string, comm transport.Comm, steps int) *engine.Engine {
	first := comm.Rank() * streamCells
	u := apiDefine[float64](t, io, "u", engine.Shape(comm.Size()*streamCells), engine.Block(apiLine(first, streamCells)))
	w := apiOpen(t, io, name, engine.Write, engine.Ranks(comm))
	for step := range steps {
		assert.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(step+first, streamCells)), w.EndStep(ctx)))
	}
	return w
}

func TestStreamDeliversItsEndedStepsWhenTheWriterGivesUp(t *testing.T) {
	ways := map[string]func(ctx context.Context, t *testing.T, w *engine.Engine){
		"Abandon": func(ctx context.Context, t *testing.T, w *engine.Engine) { assert.NoError(t, w.Abandon(ctx)) },
		"Close in a step": func(ctx context.Context, t *testing.T, w *engine.Engine) {
			assert.NoError(t, w.BeginStep(ctx))
			assert.ErrorContains(t, w.Close(ctx), "step 4 was discarded")
		},
	}
	streamEachPath(t, func(t *testing.T, p streamPath) {
		for way, giveUp := range ways {
			for _, ranks := range []int{1, 3} {
				t.Run(fmt.Sprint(way, " on ", ranks), func(t *testing.T) {
					name, ctx, done := apiPath(t), streamContext(t), make(chan error, 1)
					writers := make(chan *engine.Engine, 1)
					go func() {
						done <- transport.Run(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
							w := streamWriteShares(ctx, t, p.io(t), name, comm, 4)
							if comm.Rank() == 0 {
								writers <- w
							}
							giveUp(ctx, t, w)
							return nil
						})
					}()
					r := apiOpen(t, p.io(t), name, engine.Read)
					w := <-writers
					streamAwait(t, "the writer waits for its reader", func() bool { return w.Counters().WaitingFor != "" })
					streamExpect(t, r, 0, 1, 2, 3)
					require.ErrorIs(t, r.BeginStep(ctx), engine.ErrWriterDied)
					require.NoError(t, <-done)
				})
			}
		}
	})
}

// Rank 0 does nothing until rank 1 has left, as when it waits for that rank's ghost cells.
func TestStreamRankGivesUpAloneAndStillDelivers(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		name, ctx, done := apiPath(t), streamContext(t), make(chan error, 1)
		left := make(chan struct{})
		go func() {
			done <- transport.Run(ctx, 2, func(ctx context.Context, comm transport.Comm) error {
				w := streamWriteShares(ctx, t, p.io(t), name, comm, 4)
				if comm.Rank() == 0 {
					<-left
				} else {
					defer close(left)
				}
				return w.Abandon(ctx)
			})
		}()
		r := apiOpen(t, p.io(t), name, engine.Read)
		streamExpect(t, r, 0, 1, 2)
		select {
		case <-left:
			t.Fatal("rank 1 has left with its share of step 3")
		case <-time.After(3 * time.Second): // longer than it waits for the other ranks
		}
		streamExpect(t, r, 3)
		require.ErrorIs(t, r.BeginStep(ctx), engine.ErrWriterDied)
		require.NoError(t, <-done)
	})
}

func TestStreamDeliversAfterTheContextOfCloseHasEnded(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		r := w.reader()
		w.steps(4)
		cancelled, cancel := context.WithCancel(w.ctx)
		cancel()
		apiRefused(t, w.Abandon(cancelled), context.Canceled, "lost if this process exits", "to release step 0")
		streamExpect(t, r, 0, 1, 2, 3)
		require.ErrorIs(t, r.BeginStep(w.ctx), engine.ErrWriterDied)

		w = p.writer(t, apiPath(t))
		r = w.reader()
		w.steps(4)
		brief, cancel := context.WithTimeout(w.ctx, 50*time.Millisecond)
		defer cancel()
		apiRefused(t, w.Close(brief), context.DeadlineExceeded, "lost if this process exits")
		streamExpect(t, r, 0, 1, 2, 3)
		streamEnds(t, r)
	})
}

func TestStreamDeadlineOfAGetIsNotTheWritersDeath(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		r := w.reader()
		w.steps(2)
		require.NoError(t, r.BeginStep(w.ctx))
		u, out := apiInquire[float64](t, r, "u"), make([]float64, streamCells)
		for i := range 200 {
			brief, cancel := context.WithTimeout(w.ctx, time.Duration(i)*time.Microsecond)
			err := u.Get(brief, r, out)
			cancel()
			if err != nil {
				require.ErrorIs(t, err, context.DeadlineExceeded)
				require.NotErrorIs(t, err, engine.ErrWriterDied)
			}
		}
		streamCheck(t, r)
		require.NoError(t, r.EndStep(w.ctx))
		streamExpect(t, r, 1)
	})
}

func TestStreamCountsTheStepsOfAReaderThatLeaves(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "StepDistributionMode", "RoundRobin")
		leaving, staying := w.reader(), w.reader()
		w.steps(8)
		streamExpect(t, leaving, 0)
		require.NoError(t, errors.Join(leaving.BeginStep(w.ctx), leaving.Close(w.ctx)))
		streamExpect(t, staying, 1, 3, 5, 7)
		require.NoError(t, w.Close(w.ctx))
		assert.Equal(t, 2, w.Counters().Dropped, "steps 4 and 6")

		w = p.writer(t, apiPath(t), "StepDistributionMode", "OnDemand")
		leaving = w.reader()
		w.steps(3)
		streamExpect(t, leaving, 0)
		require.NoError(t, errors.Join(leaving.Close(w.ctx), w.Close(w.ctx)))
		assert.Equal(t, 2, w.Counters().Dropped, "steps 1 and 2")
	})
}

// Rank 1 makes each of the two calls only after rank 0 has returned from it.
func TestBeginStepOfAWriterAndEndStepOfAReaderAreNotCollective(t *testing.T) {
	inTurn := func(ctx context.Context, comm transport.Comm, call func(context.Context) error) error {
		if comm.Rank() == 0 {
			return errors.Join(call(ctx), apiSecond(comm.Send(1, 1, []byte{1}).Wait(ctx)))
		}
		return errors.Join(apiSecond(comm.Receive(0, 1, make([]byte, 1)).Wait(ctx)), call(ctx))
	}
	hasRanks := func(b apiBackend) bool { return !b.oneIO }
	apiSomeBackends(t, hasRanks, func(t *testing.T, l apiLink) {
		const steps = 4
		name, ctx := apiPath(t), streamContext(t)
		end := func(mode engine.Mode, step func(ctx context.Context, comm transport.Comm, e *engine.Engine) error) {
			assert.NoError(t, transport.Run(ctx, 2, func(ctx context.Context, comm transport.Comm) error {
				e := apiOpen(t, l.link(t).io, name, mode, engine.Ranks(comm), engine.QueueLimit(1), engine.OpenTimeout(streamPatience))
				for range steps {
					if err := step(ctx, comm, e); err != nil {
						return errors.Join(err, e.Abandon(ctx))
					}
				}
				return e.Close(ctx)
			}))
		}
		var writer sync.WaitGroup
		writer.Go(func() {
			end(engine.Write, func(ctx context.Context, comm transport.Comm, w *engine.Engine) error {
				return errors.Join(inTurn(ctx, comm, w.BeginStep), w.EndStep(ctx))
			})
		})
		end(engine.Read, func(ctx context.Context, comm transport.Comm, r *engine.Engine) error {
			return errors.Join(r.BeginStep(ctx), inTurn(ctx, comm, r.EndStep))
		})
		writer.Wait()
	})
}

func TestStreamStepGoesBackWhenItsLastRankHasEndedIt(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		var first sync.WaitGroup
		first.Add(1)
		require.NoError(t, transport.Run(w.ctx, 2, func(ctx context.Context, comm transport.Comm) error {
			r := apiOpen(t, p.io(t), w.Name(), engine.Read, engine.Ranks(comm))
			if comm.Rank() == 0 {
				w.steps(1)
				streamExpect(t, r, 0)
				first.Done()
				return r.Close(ctx)
			}
			assert.NoError(t, r.BeginStep(ctx))
			first.Wait()
			streamCheck(t, r)
			assert.Equal(t, 1, w.Counters().Queued)
			assert.NoError(t, r.EndStep(ctx))
			w.awaitQueued(0)
			return r.Close(ctx)
		}))
	})
}

// watchedContext makes a call each time that a read asks whether to go on.
type watchedContext struct {
	context.Context
	call func()
}

func (c watchedContext) Err() error {
	c.call()
	return c.Context.Err()
}

func TestEndingAStepBesideARunningGetIsRightOrAnError(t *testing.T) {
	const cells = 1 << 20
	ends := map[string]func(*engine.Engine, context.Context) error{"EndStep": (*engine.Engine).EndStep, "Close": (*engine.Engine).Close}
	for _, backend := range []apiBackend{{engine: "Inline", oneIO: true}, {engine: "SST", path: streamShared}, {engine: "SST", path: streamTCP}} {
		for call, end := range ends {
			ctx := streamContext(t)
			io := backend.link(t, engine.RendezvousReaders(0), engine.QueueLimit(1), engine.Threads(1)).io
			u := apiDefine[float64](t, io, "u", engine.Shape(cells))
			w := apiOpen(t, io, apiPath(t), engine.Write)
			r := apiOpen(t, io, w.Name(), engine.Read)
			write := func(first int) error {
				return errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(first, cells)), w.EndStep(ctx))
			}
			require.NoError(t, errors.Join(write(0), r.BeginStep(ctx)))
			var other sync.WaitGroup
			start := sync.OnceFunc(func() { other.Go(func() { assert.NoError(t, errors.Join(end(r, ctx), write(7))) }) })
			out := make([]float64, cells)
			err := apiInquire[float64](t, r, "u").Get(watchedContext{ctx, start}, r, out)
			other.Wait()
			if err != nil {
				apiRefused(t, err, engine.ErrInvalid, "during this read")
			} else {
				require.True(t, slices.Equal(apiRamp(0, cells), out), "%s beside a Get on %v", call, backend)
			}
		}
	}
}

func TestInlinePairsTheEndsOfOneIO(t *testing.T) {
	type end struct {
		name string
		mode engine.Mode
		from string // the writer that a reader gets
	}
	writer := func(name string) end { return end{name: name, mode: engine.Write} }
	reader := func(name, from string) end { return end{name, engine.Read, from} }
	for _, ends := range [][]end{
		{writer("producer"), reader("consumer", "producer")},
		{reader("consumer", "producer"), writer("producer")},
		{writer("a"), reader("b", "b"), writer("b"), reader("a", "a")},
		{writer("a"), reader("b", "b"), reader("a", "a"), writer("b")},
		{writer("a"), reader("b", "a"), writer("c"), reader("d", "c")},
	} {
		ctx, io := t.Context(), apiBackend{engine: "Inline"}.link(t).io
		from := apiDefine[string](t, io, "from")
		var opened []*engine.Engine
		for _, e := range ends {
			opened = append(opened, apiOpen(t, io, e.name, e.mode))
		}
		for _, w := range opened {
			if w.Mode() == engine.Write {
				require.NoError(t, errors.Join(from.PutValue(w, w.Name()), w.Close(ctx)))
			}
		}
		for i, r := range opened {
			if r.Mode() == engine.Read {
				require.NoError(t, r.BeginStepWithin(ctx, 0), ends)
				assert.Equal(t, []string{ends[i].from}, apiRead[string](t, r, "from"), ends)
			}
		}
	}
}

func TestInlineWriterDoesNotDropTheStepsOfTheLastOne(t *testing.T) {
	ctx, io := t.Context(), apiBackend{engine: "Inline"}.link(t).io
	r, w := apiOpen(t, io, "run", engine.Read), apiOpen(t, io, "run", engine.Write)
	require.NoError(t, errors.Join(w.BeginStep(ctx), w.EndStep(ctx), w.Close(ctx)))
	assert.ErrorIs(t, apiSecond(io.Open(ctx, "run", engine.Write)), engine.ErrLocked)
	assert.NoError(t, r.BeginStepWithin(ctx, 0))
}
