package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/stock"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable"
)

// stockStream is one stream, either end of which may be stock ADIOS2.
type stockStream struct {
	*testing.T
	judge stock.Judge
	path  string
}

func stockStreamAt(t *testing.T, prefix string, test func(s stockStream)) {
	t.Parallel()
	judge := stock.At(t, prefix)
	judge.Engine = "SST"
	testenv.OnLoopback(t, func(t *testing.T) { test(stockStream{t, judge, filepath.Join(mpitest.Dir(t), "run")}) })
}

func stockStreamTest(t *testing.T, test func(s stockStream)) {
	stockStreamAt(t, testenv.ADIOS2(t), test)
}

// on returns the judge on so many ranks, with parameters of the form Key=Value. An empty value unsets one.
//
// By default a stock writer sends no statistics. Nor, without UseOneTimeAttributes, does it
// send complex attributes or the strings of an array, and it turns chars into int8.
func (s stockStream) on(ranks int, parameters ...string) stock.Judge {
	s.judge.Ranks, s.judge.Parameters = ranks, map[string]string{"DataTransport": "WAN", "StatsLevel": "1", "UseOneTimeAttributes": "true"}
	for _, parameter := range parameters {
		key, value, _ := strings.Cut(parameter, "=")
		s.judge.Parameters[key] = value
	}
	maps.DeleteFunc(s.judge.Parameters, func(_, value string) bool { return value == "" })
	return s.judge
}

func (s stockStream) io(h history.History, options ...engine.Option) *engine.IO {
	io := play.NewIO(h, options...)
	assert.NoError(s, io.SetEngine("SST"))
	return io
}

func (s stockStream) write(ctx context.Context, h history.History, rank int, options ...engine.Option) error {
	return play.Write(ctx, s.io(h, options...), s.path, engine.Write, h, rank)
}

func (s stockStream) check(ctx context.Context, want history.History, options ...engine.Option) error {
	got, err := play.Read(ctx, s.io(history.History{}, options...), s.path, engine.Read)
	if err == nil && got.ColumnMajor != want.ColumnMajor {
		err = errors.New("the order of axes was lost")
	}
	return errors.Join(err, want.Diff(got))
}

// beside runs paso's ranks while the test attends to the judge. The result waits for them.
func (s stockStream) beside(n int, rank func(ctx context.Context, rank int, ranks engine.Option) error) (wait func()) {
	var running sync.WaitGroup
	s.Cleanup(running.Wait) // by then the context has ended
	running.Go(func() {
		ctx, cancel := context.WithTimeout(s.Context(), stock.Patience)
		defer cancel()
		assert.NoError(s, transport.Run(ctx, n, func(ctx context.Context, comm transport.Comm) error {
			return rank(ctx, comm.Rank(), engine.Ranks(comm))
		}))
	})
	return running.Wait
}

// stockStreamHistories returns a column-major history, and one that ends with blocks of many pieces.
func stockStreamHistories(ranks int) []history.History {
	seed := uint64(900 + 10*ranks)
	return []history.History{
		history.Generate(seed, history.Options{Ranks: ranks, ForStock: true, Steps: 4, Variables: 80, ColumnMajor: true}),
		history.Generate(seed+2, history.Options{Ranks: ranks, ForStock: true, Steps: 6, Variables: 80}).
			Then(history.Generate(seed+1, history.Options{Ranks: ranks, ForStock: true, Steps: 2, Variables: 8, Cells: 200_000})),
	}
}

func TestSSTMatrixWithStock(t *testing.T) {
	t.Parallel()
	for release, prefix := range map[string]func(testing.TB) string{"2.12": testenv.ADIOS2, "2.11": testenv.ADIOS211} {
		for _, ranks := range [][2]int{{1, 1}, {2, 3}, {3, 2}} {
			writers, readers := ranks[0], ranks[1]
			cell := func(name string, test func(s stockStream, histories []history.History)) {
				t.Run(fmt.Sprintf("%s %s %d to %d", release, name, writers, readers), func(t *testing.T) {
					stockStreamAt(t, prefix(t), func(s stockStream) { test(s, stockStreamHistories(writers)) })
				})
			}
			// Each writer feeds a paso reader and a stock reader at once.
			cell("paso writes", func(s stockStream, histories []history.History) {
				for _, h := range histories {
					written := s.beside(writers, func(ctx context.Context, rank int, ranks engine.Option) error {
						return s.write(ctx, h, rank, ranks, engine.RendezvousReaders(2))
					})
					read := s.beside(readers, func(ctx context.Context, _ int, ranks engine.Option) error { return s.check(ctx, h, ranks) })
					require.NoError(s, stock.Diff(h, s.on(readers).Read(s, s.path)))
					written()
					read()
				}
			})
			cell("stock writes", func(s stockStream, histories []history.History) {
				for _, h := range histories {
					w := s.on(writers, "RendezvousReaderCount=2").StartWriter(s, s.path, h)
					r := s.on(readers).StartReader(s, s.path)
					read := s.beside(readers, func(ctx context.Context, _ int, ranks engine.Option) error {
						return s.check(ctx, stock.Stored(h), ranks)
					})
					r.Free()
					w.Finish()
					require.NoError(s, stock.Diff(h, r.Finish()))
					read()
				}
			})
		}
	}
}

// With stock's defaults, attributes come in another form, and both readers see the same of them.
func TestSSTFromStockWithItsDefaults(t *testing.T) {
	stockStreamTest(t, func(s stockStream) {
		h := stockStreamHistories(2)[0]
		w := s.on(2, "RendezvousReaderCount=2", "UseOneTimeAttributes=", "StatsLevel=").StartWriter(s, s.path, h)
		// ADIOS2's writer can deadlock when it dials its own reader to preload.
		r := s.on(1, "SpeculativePreloadMode=Off").StartReader(s, s.path)
		w.Free()
		r.Free()
		got, err := play.Read(s.Context(), s.io(history.History{}), s.path, engine.Read)
		require.NoError(s, err)
		w.Finish()
		for i, step := range r.Finish().Steps {
			h.Steps[i].Attributes = step.Attributes
			for _, v := range h.Steps[i].Variables {
				for k := 0; k < len(v.Blocks) && !v.Kind.IsValue(); k++ {
					v.Blocks[k].Min, v.Blocks[k].Max = variable.Value{}, variable.Value{}
				}
			}
		}
		require.NotEmpty(s, h.Attributes(len(h.Steps)-1))
		require.NoError(s, h.Diff(got))
	})
}

// Two MPI ranks read from three of stock, and write to three more.
func TestSSTRelayUnderMPI(t *testing.T) {
	stockStreamTest(t, func(s stockStream) {
		in, out := stockStreamHistories(3)[0], stockStreamHistories(2)[0]
		back := stockStream{s.T, s.judge, s.path + "-back"}
		var w *stock.Process
		var r stock.Reader
		if !mpitest.IsRank() {
			w, r = s.on(3).StartWriter(s, s.path, in), s.on(3).StartReader(s, back.path)
			w.Free()
			r.Free()
		}
		mpitest.MPICH(s).Run(s.T, 2, func(ctx context.Context, comm transport.Comm) error {
			return errors.Join(s.check(ctx, stock.Stored(in), engine.Ranks(comm)), back.write(ctx, out, comm.Rank(), engine.Ranks(comm)))
		})
		w.Finish()
		require.NoError(s, stock.Diff(out, r.Finish()))
	})
}

// The script doubles what it reads, and streams that back.
const stockPythonRelay = `
import sys, adios2
io = adios2.Adios()
source, sink = io.declare_io("source"), io.declare_io("sink")
for end in source, sink:
    end.set_engine("SST")
sink.set_parameter("DataTransport", "WAN")
with adios2.Stream(source, sys.argv[1], "r") as r:
    steps = [(r.read("u"), r.read_attribute("unit")) for _ in r.steps()]
with adios2.Stream(sink, sys.argv[2], "w") as w:
    for u, unit in steps:
        w.begin_step()
        w.write_attribute("unit", "2 " + unit)
        w.write("u", 2 * u[1:], [len(u) - 1], [0], [len(u) - 1])
        w.end_step()
`

func TestSSTRelayThroughPython(t *testing.T) {
	stockStreamTest(t, func(s stockStream) {
		python := s.judge.StartPython(s, stockPythonRelay, s.path, s.path+"-back")
		io := s.io(history.History{}, engine.OpenTimeout(stock.Patience))
		u := apiDefine[float64](s, io, "u", engine.Shape(3))
		require.NoError(s, engine.DefineAttribute(io, "unit", "K"))
		require.NoError(s, apiSteps(s.Context(), apiOpen(s, io, s.path, engine.Write), 2, func(w *engine.Engine, step int) error {
			return u.Put(w, apiRamp(10*step, 3))
		}))
		r := apiOpen(s, s.io(history.History{}), s.path+"-back", engine.Read)
		var got []float64
		for _, err := range r.Steps(s.Context()) {
			require.NoError(s, err)
			unit, err := engine.InquireAttribute[string](r, "unit")
			require.NoError(s, err)
			assert.Equal(s, "2 K", unit)
			got = slices.Concat(got, apiRead[float64](s, r, "u"))
		}
		assert.Equal(s, []float64{2, 4, 22, 24}, got)
		require.NoError(s, r.Close(s.Context()))
		python.Finish()
	})
}
