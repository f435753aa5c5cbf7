package engine_test

import (
	"context"
	"errors"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/stock"
)

// refused demands that paso's reader says what to change.
func (s stockStream) refused(advice string) {
	apiRefused(s, s.check(s.Context(), history.History{}), errors.ErrUnsupported, advice)
}

func (s stockStream) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), d)
	s.Cleanup(cancel)
	return ctx
}

func TestSSTStockWriterWithOtherSettings(t *testing.T) {
	// The writer has counted the reader, and must get to its end without it.
	setting := func(ranks int, parameter, advice string) func(stockStream, history.History) {
		return func(s stockStream, _ history.History) {
			w := s.on(ranks, parameter).StartWriter(s, s.path, history.History{Steps: make([]history.Step, 3)})
			s.refused(advice)
			w.Finish()
		}
	}
	stockCases(t, map[string]func(stockStream, history.History){
		"default data plane": func(s stockStream, h history.History) {
			w := s.on(1, "DataTransport=").StartWriter(s, s.path, h)
			s.refused("set DataTransport=WAN on the writer")
			w.Free()
			require.NoError(s, stock.Diff(h, s.on(1, "DataTransport=").Read(s, s.path)), "the writer still waits for its first reader")
			w.Finish()
		},
		"BP":                 setting(1, "MarshalMethod=BP", "MarshalMethod"),
		"Peer":               setting(1, "CPCommPattern=Peer", "CPCommPattern"),
		"Peer on many ranks": setting(3, "CPCommPattern=Peer", "CPCommPattern"),
	})
}

func TestSSTFaultsWithStock(t *testing.T) {
	stockCases(t, map[string]func(stockStream, history.History){
		"killed writer": func(s stockStream, h history.History) {
			w, r := s.on(1).StartWriter(s, s.path, h), s.reader()
			w.Await()
			w.Step()
			r.get()
			w.Kill()
			apiRefused(s, r.BeginStep(s.within(2*time.Second)), engine.ErrWriterDied, "writer died")
		},
		"writer killed within a step": func(s stockStream, _ history.History) {
			w, r := s.on(1).StartWriter(s, s.path, stockStreamHistories(1)[0]), s.reader()
			w.Await()
			w.Step()
			require.NoError(s, r.BeginStep(s.Context()))
			w.Kill()
			w.Failure()
			assert.ErrorIs(s, apiSecond(play.ReadStep(s.within(2*time.Second), r.Engine)), engine.ErrWriterDied)
		},
		"lost host": func(s stockStream, h history.History) {
			w, r := s.on(1).StartWriter(s, s.path, h), s.reader(engine.PeerTimeout(2*time.Second))
			w.Await()
			w.Step()
			require.NoError(s, r.BeginStep(s.Context()))
			require.NoError(s, exec.Command("ip", "link", "set", "lo", "down").Run()) // in this test's own namespace
			require.NoError(s, r.EndStep(s.Context()))                                // which leaves a message unconfirmed
			assert.ErrorIs(s, r.BeginStep(s.within(20*time.Second)), engine.ErrWriterDied)
		},
		"a reader leaves before the first step": func(s stockStream, h history.History) {
			w := s.on(1).StartWriter(s, s.path, h)
			w.Free()
			require.NoError(s, s.reader().Close(s.Context()))
			w.Finish()
		},
		"a reader gives up waiting to be let in": func(s stockStream, h history.History) {
			w := s.on(1, "RendezvousReaderCount=0").StartWriter(s, s.path, h)
			w.Await()
			apiRefused(s, s.check(s.within(2*time.Second), h), context.DeadlineExceeded, "let this reader in")
			w.Finish()
		},
		"killed reader": func(s stockStream, h history.History) {
			w := s.writer(h, engine.QueueLimit(2))
			victim, other := w.admit(1), w.admit(1)
			other.Free()
			w.put(0, 1)
			victim.Kill()
			w.put(2, 3, 4, 5)
			assert.Len(s, w.Counters().Readers, 1)
			assert.Equal(s, [][]int{{0, 1, 2, 3, 4, 5}}, w.finish(other))
		},
		"secure writer": func(s stockStream, h history.History) {
			w := s.writer(h, engine.SecureStream(true))
			// A reader that waited for its timeout would outlast the judge's patience, and be interrupted without a word.
			assert.Contains(s, s.on(1, "OpenTimeoutSecs=1000").StartReader(s, s.path).Failure(), "did not find active")
			assert.Empty(s, w.finish())
		},
	})
}
