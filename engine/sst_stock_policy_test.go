package engine_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
)

// stockSteps returns six steps that all differ, from one rank.
func stockSteps() history.History {
	return history.Generate(950, history.Options{ForStock: true, Steps: 6, Variables: 30})
}

// stockPick returns what a reader sees that gets only some steps, but every attribute.
func stockPick(h history.History, steps ...int) (seen history.History) {
	for _, step := range steps {
		seen.Steps = append(seen.Steps, history.Step{Variables: h.Steps[step].Variables, Attributes: h.Attributes(step)})
	}
	return seen
}

// stockWhich returns the steps of h that a reader got, each of which must be whole.
func stockWhich(t *testing.T, h, got history.History) (steps []int) {
	for step := range h.Steps {
		if len(steps) < len(got.Steps) && stock.Diff(stockPick(h, step), stockPick(got, len(steps))) == nil {
			steps = append(steps, step)
		}
	}
	require.Len(t, steps, len(got.Steps), "only %v are steps that were written", steps)
	return steps
}

// stockEnd is paso's end of a stream, which the test takes through its steps.
type stockEnd struct {
	stockStream
	*engine.Engine
	io *engine.IO
	h  history.History // to write, or as read so far
}

func (s stockStream) writer(h history.History, options ...engine.Option) *stockEnd {
	io := s.io(h, append(options, engine.RendezvousReaders(0))...)
	return &stockEnd{s, apiOpen(s, io, s.path, engine.Write), io, h}
}

func (s stockStream) reader(options ...engine.Option) *stockEnd {
	return &stockEnd{stockStream: s, Engine: apiOpen(s, s.io(history.History{}, options...), s.path, engine.Read)}
}

func (w *stockEnd) put(steps ...int) {
	for _, step := range steps {
		require.NoError(w, play.WriteStep(w.Context(), w.io, w.Engine, w.h, step, 0))
	}
}

func (w *stockEnd) await(what string, reached func(engine.Counters) bool) {
	require.Eventually(w, func() bool { return reached(w.Counters()) }, stock.Patience, time.Millisecond, what)
}

// admit starts a stock reader, and returns when the writer has let it in.
func (w *stockEnd) admit(ranks int, parameters ...string) stock.Reader {
	before := len(w.Counters().Readers)
	r := w.on(ranks, parameters...).StartReader(w, w.path)
	r.Await()
	w.await("a reader", func(c engine.Counters) bool { return len(c.Readers) > before })
	return r
}

// finish closes the writer, and returns the steps that each reader got.
func (w *stockEnd) finish(readers ...stock.Reader) (steps [][]int) {
	for _, r := range readers {
		r.Free()
	}
	ctx, cancel := context.WithTimeout(w.Context(), stock.Patience)
	defer cancel()
	require.NoError(w, w.Close(ctx))
	for _, r := range readers {
		steps = append(steps, stockWhich(w.T, w.h, r.Finish()))
	}
	return steps
}

func (r *stockEnd) get() {
	require.NoError(r, r.BeginStep(r.Context()))
	r.keep()
	require.NoError(r, r.EndStep(r.Context()))
}

func (r *stockEnd) keep() {
	step, err := play.ReadStep(r.Context(), r.Engine)
	require.NoError(r, err)
	r.h.Steps = append(r.h.Steps, step)
}

// rest reads to the end, and returns the steps of h that the reader got.
func (r *stockEnd) rest(h history.History) []int {
	for _, err := range r.Steps(r.Context()) {
		require.NoError(r, err)
		r.keep()
	}
	require.NoError(r, r.Close(r.Context()))
	return stockWhich(r.T, h, r.h)
}

func stockCases(t *testing.T, cases map[string]func(s stockStream, h history.History)) {
	t.Parallel()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) { stockStreamTest(t, func(s stockStream) { test(s, stockSteps()) }) })
	}
}

// stockSettle is time for stock to handle what it was sent. It cannot be asked whether it has.
const stockSettle = 500 * time.Millisecond

func TestSSTPoliciesWithStockReaders(t *testing.T) {
	stockCases(t, map[string]func(stockStream, history.History){
		"late": func(s stockStream, h history.History) {
			w := s.writer(h, engine.FirstStepPrecious(true))
			w.put(0, 1, 2, 3)
			r := w.admit(1)
			w.put(4, 5)
			assert.Equal(s, [][]int{{0, 4, 5}}, w.finish(r))
		},
		"late with no new attributes": func(s stockStream, h history.History) {
			h.Steps[5].Attributes = nil
			require.NotEmpty(s, h.Attributes(5))
			w := s.writer(h)
			w.put(0, 1, 2, 3, 4)
			r := w.admit(1)
			w.put(5)
			assert.Equal(s, [][]int{{5}}, w.finish(r))
		},
		"idle for longer than PeerTimeout": func(s stockStream, h history.History) {
			w := s.writer(h, engine.PeerTimeout(2*time.Second))
			r := w.admit(2)
			time.Sleep(3 * time.Second)
			w.put(0, 1)
			assert.Equal(s, [][]int{{0, 1}}, w.finish(r))
		},
		"no steps": func(s stockStream, h history.History) {
			w := s.writer(h)
			assert.Equal(s, [][]int{nil}, w.finish(w.admit(1)))
		},
		"RoundRobin": func(s stockStream, h history.History) {
			w := s.writer(h, engine.Distribute(engine.RoundRobin))
			a, b := w.admit(1), w.admit(1)
			w.put(0, 1, 2, 3, 4)
			assert.Equal(s, [][]int{{0, 2, 4}, {1, 3}}, w.finish(a, b))
		},
		"OnDemand": func(s stockStream, h history.History) {
			w := s.writer(h, engine.Distribute(engine.OnDemand))
			a, b := w.admit(1), w.admit(1)
			w.put(0, 1, 2, 3)
			for _, r := range []stock.Reader{a, b, b, a} {
				r.Step()
			}
			assert.Equal(s, [][]int{{0, 3}, {1, 2}}, w.finish(a, b))
		},
		"Discard": func(s stockStream, h history.History) {
			w := s.writer(h, engine.DiscardWhenFull(true), engine.QueueLimit(2))
			r := w.admit(1)
			w.put(0, 1, 2, 3, 4)
			r.Step()
			w.await("a release", func(c engine.Counters) bool { return c.Queued == 1 })
			w.put(5)
			assert.Equal(s, [][]int{{0, 1, 5}}, w.finish(r))
		},
		"latest only": func(s stockStream, h history.History) {
			w := s.writer(h)
			r := w.admit(1, "AlwaysProvideLatestTimestep=true")
			w.put(0, 1, 2, 3, 4, 5)
			time.Sleep(stockSettle) // stock can crash in a BeginStep that comes while it passes over steps
			got := w.finish(r)[0]
			assert.Contains(s, got, 5)
			assert.Less(s, len(got), 6)
		},
	})
}

func TestSSTPoliciesWithStockWriters(t *testing.T) {
	// Stock sends an attribute only with the step that sets it, so a reader that is not sent that step never has it.
	bare := func(h history.History) history.History {
		for i := range h.Steps {
			h.Steps[i].Attributes = nil
		}
		return h
	}
	steps := func(w *stock.Process, n int) {
		for w.Await(); n > 0; n-- {
			w.Step()
		}
	}
	stockCases(t, map[string]func(stockStream, history.History){
		"late": func(s stockStream, h history.History) {
			w := s.on(1, "RendezvousReaderCount=0", "ReserveQueueLimit=9").StartWriter(s, s.path, h)
			steps(w, 2)
			read := s.beside(1, func(ctx context.Context, _ int, _ engine.Option) error { return s.check(ctx, stock.Stored(h)) })
			for range 4 { // stock lets a reader in at the end of a step
				time.Sleep(stockSettle)
				w.Step()
			}
			w.Finish()
			read()
		},
		"by the name of its host": func(s stockStream, h history.History) {
			w := s.on(1).With("ADIOS2_HOSTNAME=localhost").StartWriter(s, s.path, h)
			w.Free()
			assert.NoError(s, s.check(s.Context(), stock.Stored(h)))
			w.Finish()
		},
		"a reader leaves early": func(s stockStream, h history.History) {
			w, r := s.on(1, "QueueLimit=2").StartWriter(s, s.path, h), s.reader()
			w.Free()
			r.get()
			require.NoError(s, r.Close(s.Context()))
			w.Finish()
		},
		"RoundRobin": func(s stockStream, h history.History) {
			w := s.on(1, "StepDistributionMode=RoundRobin", "RendezvousReaderCount=2").StartWriter(s, s.path, bare(h))
			a, b := s.reader(), s.reader()
			w.Free()
			assert.Equal(s, [][]int{{0, 2, 4}, {1, 3, 5}}, [][]int{a.rest(h), b.rest(h)})
			w.Finish()
		},
		"OnDemand": func(s stockStream, h history.History) {
			w := s.on(1, "StepDistributionMode=OnDemand", "RendezvousReaderCount=2").StartWriter(s, s.path, bare(h))
			a, b := s.reader(), s.reader()
			steps(w, 6)
			for _, r := range []*stockEnd{a, b, b, a, a, b} {
				r.get()
			}
			w.Free()
			assert.Equal(s, [][]int{{0, 3, 4}, {1, 2, 5}}, [][]int{a.rest(h), b.rest(h)})
			w.Finish()
		},
		"Discard": func(s stockStream, h history.History) {
			w, r := s.on(1, "QueueFullPolicy=Discard", "QueueLimit=2").StartWriter(s, s.path, h), s.reader()
			steps(w, 5)
			r.get()
			r.get() // stock answers this step's requests after it has seen the last one's release
			w.Free()
			assert.Equal(s, []int{0, 1, 5}, r.rest(h))
			w.Finish()
		},
		"latest only": func(s stockStream, h history.History) {
			w, r := s.on(1).StartWriter(s, s.path, h), s.reader(engine.LatestStepOnly(true))
			steps(w, 6) // whose announcements are all sent before any data is
			w.Free()
			got := r.rest(h)
			assert.True(s, slices.Contains(got, 5) && len(got) < 6, got)
			w.Finish()
		},
	})
}

func TestStockReaderIsPreloadedOnlyOnRequest(t *testing.T) {
	unasked := func(preload bool, readerMode string) func(stockStream, history.History) {
		return func(s stockStream, h history.History) {
			w := s.writer(h, engine.Preload(preload))
			r := w.admit(1, "SpeculativePreloadMode="+readerMode)
			w.put(0, 1, 2)
			if preload && readerMode == "On" {
				w.await("data to leave before any Get", func(c engine.Counters) bool { return c.Readers[0].Bytes > 0 })
			} else {
				require.Zero(s, w.Counters().Readers[0].Bytes)
			}
			require.Equal(s, [][]int{{0, 1, 2}}, w.finish(r))
		}
	}
	stockCases(t, map[string]func(stockStream, history.History){
		"both": unasked(true, "On"), "writer": unasked(true, "Off"), "reader": unasked(false, "On"),
	})
}
