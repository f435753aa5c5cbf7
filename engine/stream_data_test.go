package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/history"
	"github.com/paso/paso/internal/testing/history/play"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

type streamRank func(ctx context.Context, rank int, ranks engine.Option) error

func streamRanks(t *testing.T, writers int, write streamRank, readers int, read streamRank) {
	t.Helper()
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { assert.NoError(t, errors.Join(ranksRun(t, writers, write)...)) })
	ranksSucceed(t, readers, read)
}

func TestStreamCarriesHistoriesBetweenRanks(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		for seed := range uint64(12) {
			n := [][2]int{{1, 1}, {2, 3}, {3, 2}}[seed%3]
			o, name := history.Options{Ranks: n[0], Steps: 6}, apiPath(t)
			if seed >= 9 {
				o.Cells, o.Variables, o.Steps = 100_000, 3, 3
			}
			h := history.Generate(seed, o)
			t.Log("seed ", seed)
			streamRanks(t, n[0], func(ctx context.Context, rank int, ranks engine.Option) error {
				io := play.NewIO(h, p.options(ranks, engine.AsyncWrite(seed%2 == 1), engine.QueueLimit(int(seed/3)))...)
				return play.Write(ctx, streamEngine(t, io), name, engine.Write, h, rank)
			}, n[1], func(ctx context.Context, _ int, ranks engine.Option) error {
				got, err := play.Read(ctx, streamEngine(t, engine.DeclareIO("analysis", p.options(ranks)...)), name, engine.Read)
				return errors.Join(err, h.Diff(got))
			})
		}
	})
}

// Small steps are pushed until too many wait, and their announcements overflow the ring in shared memory.
func TestStreamKeepsALongQueueInOrder(t *testing.T) {
	const steps = 300
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", fmt.Sprint(steps), "ReserveQueueLimit", "2")
		require.NoError(t, w.u.SetShape(4))
		r := w.reader()
		for step := range steps {
			require.NoError(t, engine.DefineAttributeArray(w.io, "a", apiRamp(step, 1+step%7*100)))
			w.steps(1)
		}
		streamExpect(t, w.reader(), steps-2, steps-1)
		closed := w.closing()
		for step := range steps {
			require.NoError(t, r.BeginStep(w.ctx))
			streamCheck(t, r)
			a, err := engine.InquireAttributeArray[float64](r, "a")
			require.NoError(t, errors.Join(err, r.EndStep(w.ctx)))
			require.Equal(t, apiRamp(step, 1+step%7*100), a)
		}
		streamEnds(t, r)
		closed()
	})
}

func TestStreamReadersLearnThatAWriterRankGaveUp(t *testing.T) {
	streamAllPaths(t, func(t *testing.T, p streamPath) {
		for quitter := range 2 {
			name, joined := apiPath(t), make(chan struct{}, 2)
			streamRanks(t, 2, func(ctx context.Context, rank int, ranks engine.Option) error {
				w := apiOpen(t, p.io(t), name, engine.Write, ranks)
				if <-joined; rank != quitter {
					assert.ErrorContains(t, errors.Join(w.BeginStep(ctx), w.EndStep(ctx)), "abandoned")
				}
				return w.Abandon(ctx)
			}, 2, func(ctx context.Context, _ int, ranks engine.Option) error {
				r := apiOpen(t, p.io(t), name, engine.Read, ranks)
				joined <- struct{}{}
				assert.ErrorIs(t, r.BeginStep(ctx), engine.ErrWriterDied)
				return r.Close(ctx)
			})
		}
	})
}

func TestStreamJoinsParticles(t *testing.T) {
	counts, firsts := []int{3, 0, 5}, []int{0, 3, 3}
	streamEachPath(t, func(t *testing.T, p streamPath) {
		name := apiPath(t)
		streamRanks(t, 3, func(ctx context.Context, rank int, ranks engine.Option) error {
			io := p.io(t)
			x := apiDefine[float64](t, io, "x", engine.JoinedArray(0, counts[rank]))
			id := apiDefine[float64](t, io, "id", engine.JoinedArray(0, counts[rank]))
			w, err := io.Open(ctx, name, engine.Write, ranks)
			if err != nil {
				return err
			}
			return apiSteps(ctx, w, 1, func(w *engine.Engine, _ int) error {
				return errors.Join(x.Put(w, apiRamp(100+firsts[rank], counts[rank])), id.Put(w, apiRamp(firsts[rank], counts[rank])))
			})
		}, 2, func(ctx context.Context, _ int, ranks engine.Option) error {
			r := apiOpen(t, p.io(t), name, engine.Read, ranks)
			require.NoError(t, r.BeginStep(ctx))
			assert.Equal(t, apiRamp(100, 8), apiRead[float64](t, r, "x"))
			assert.Equal(t, apiRamp(0, 8), apiRead[float64](t, r, "id"))
			return errors.Join(r.EndStep(ctx), r.Close(ctx))
		})
	})
}

func TestStreamMovesOnlyWhatIsSelected(t *testing.T) {
	const n = 64
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		r, cube := w.reader(), apiDefine[float64](t, w.io, "cube", engine.Shape(n, n, n))
		require.NoError(t, errors.Join(w.BeginStep(w.ctx), cube.Put(w.Engine, apiRamp(0, n*n*n)), w.EndStep(w.ctx), r.BeginStep(w.ctx)))
		var bytes int64
		for _, c := range []struct{ start, count, stride []int }{
			{[]int{0, 0, 0}, []int{n, n, n}, []int{1, 1, 1}},
			{[]int{3, 5, 7}, []int{40, 30, 20}, []int{1, 1, 1}},
			{[]int{0, 0, 9}, []int{n, n, 1}, []int{1, 1, 1}},
			{[]int{0, 9, 0}, []int{n, 1, n}, []int{1, 1, 1}},
			{[]int{1, 2, 3}, []int{60, 61, 59}, []int{2, 3, 5}},
			{[]int{0, 0, 0}, []int{n, n, n}, []int{1, 1, 2}},
			{[]int{63, 63, 63}, []int{1, 1, 1}, []int{1, 1, 1}},
		} {
			var want []float64
			for i := 0; i < c.count[0]; i += c.stride[0] {
				for j := 0; j < c.count[1]; j += c.stride[1] {
					for k := 0; k < c.count[2]; k += c.stride[2] {
						want = append(want, float64(((c.start[0]+i)*n+c.start[1]+j)*n+c.start[2]+k))
					}
				}
			}
			selectors := []engine.Selector{engine.In(selection.Box{Start: c.start, Count: c.count}), engine.Stride(c.stride...)}
			view, err := apiInquire[float64](t, r, "cube").View(w.ctx, r, selectors...)
			require.NoError(t, err)
			require.True(t, slices.Equal(want, view), "View of %v", c)
			require.True(t, slices.Equal(want, apiRead[float64](t, r, "cube", selectors...)), "Read of %v", c)
			if bytes += int64(2 * 8 * len(want)); p != streamShared {
				require.Equal(t, bytes, w.Counters().Readers[0].Bytes, "sent for %v", c)
				require.Equal(t, bytes, r.Counters().Readers[0].Bytes, "taken for %v", c)
			}
		}
	})
}

func TestStreamViewBorrowsSharedMemory(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "2")
		r := w.reader()
		for step, n := range []int{streamCells, 400_000, streamCells, 900_000, streamCells} { // the segments grow under the reader
			require.NoError(t, w.u.SetShape(n))
			w.steps(1)
			require.NoError(t, r.BeginStep(w.ctx))
			u := apiInquire[float64](t, r, "u")
			all, err := u.View(w.ctx, r)
			require.NoError(t, err)
			part, err := u.View(w.ctx, r, engine.In(apiLine(7, 100)))
			require.NoError(t, err)
			assert.True(t, slices.Equal(apiRamp(step, n), all))
			assert.Equal(t, apiRamp(step+7, 100), part)
			assert.Equal(t, p == streamShared, &all[7] == &part[0])
			assert.ErrorIs(t, apiSecond(u.View(w.ctx, r, engine.In(apiLine(n, 1)))), engine.ErrOutOfRange)
			assert.ErrorIs(t, apiSecond(u.View(w.ctx, r, engine.AtStep(step+1))), engine.ErrOutOfRange)
			require.NoError(t, r.EndStep(w.ctx))
		}
	})
}

// streamCellsOf is what a step holds, whichever writers the blocks are from.
func streamCellsOf(t *testing.T, r *engine.Engine, step history.Step) map[string][]byte {
	cells := map[string][]byte{}
	for _, v := range step.Variables {
		if v.Type == variable.String {
			cells[v.Name] = fmt.Append(nil, apiRead[string](t, r, v.Name))
			continue
		}
		bytes, err := engine.InquireBytes(r, v.Name)
		require.NoError(t, err)
		selections := [][]engine.Selector{nil}
		if v.Kind == variable.LocalArray || v.Kind == variable.GlobalArray && len(v.Shape) != 1 {
			selections = nil
			for i := range v.Blocks {
				selections = append(selections, []engine.Selector{engine.BlockID(i)})
			}
		}
		for _, selectors := range selections {
			some, err := bytes.Read(t.Context(), r, selectors...)
			if cells[v.Name] = append(cells[v.Name], some...); err != nil {
				require.ErrorIs(t, err, engine.ErrUnwritten)
			}
		}
	}
	return cells
}

func TestStreamReplaysAFileOfManyWriters(t *testing.T) {
	streamEachPath(t, func(t *testing.T, p streamPath) {
		for seed := range uint64(10) {
			h, file := history.Generate(seed, history.Options{Ranks: 3}), apiPath(t)
			for i := range h.Steps { // which one rank cannot stream
				h.Steps[i].Variables = slices.DeleteFunc(h.Steps[i].Variables, func(v history.Variable) bool {
					return v.Kind == variable.LocalValue && v.Type == variable.String
				})
			}
			ranksWrite(t, 3, file, engine.Write, h)
			w := p.writer(t, apiPath(t))
			r, original := w.reader(), apiOpen(t, engine.DeclareIO("original"), file, engine.Read)
			require.NoError(t, engine.Copy(w.ctx, w.Engine, apiOpen(t, engine.DeclareIO("replay"), file, engine.Read)))
			for _, step := range h.Steps {
				require.NoError(t, errors.Join(r.BeginStep(w.ctx), original.BeginStep(w.ctx)))
				require.Equal(t, streamCellsOf(t, original, step), streamCellsOf(t, r, step), "seed %d", seed)
				got, err := play.ReadStep(w.ctx, r)
				require.NoError(t, err)
				want, err := play.ReadStep(w.ctx, original)
				require.NoError(t, err)
				require.Equal(t, want.Attributes, got.Attributes, "seed %d", seed)
				require.NoError(t, errors.Join(r.EndStep(w.ctx), original.EndStep(w.ctx)))
			}
			require.NoError(t, w.Close(w.ctx))
			streamEnds(t, r)
		}
	})
}

func streamAttribute[T any](name string, values ...T) func(*engine.IO) error {
	return func(io *engine.IO) error {
		return errors.Join(engine.DefineAttribute(io, name, values[0]),
			engine.DefineAttributeArray(io, name+"/one", values[:1]), engine.DefineAttributeArray(io, name+"/all", values))
	}
}

func TestStreamHasTheAttributesOfAFile(t *testing.T) {
	defines := []func(*engine.IO) error{
		streamAttribute[int8]("i8", -1, 2), streamAttribute[int16]("i16", -1, 2), streamAttribute[int32]("i32", -1, 2),
		streamAttribute[int64]("i64", -1<<62, 2), streamAttribute[uint8]("u8", 255, 2), streamAttribute[uint16]("u16", 1, 2),
		streamAttribute[uint32]("u32", 1, 2), streamAttribute[uint64]("u64", 1<<63, 2), streamAttribute[float32]("f32", 0.1, 2),
		streamAttribute("f64", 0.1, 2), streamAttribute[complex64]("c64", 1i, 2), streamAttribute("c128", 1i, 2),
		streamAttribute("text", "K", "", "größe"), streamAttribute("empty", "", ""),
		streamAttribute("long", apiRamp(0, 50_000)...), // more than the ring in shared memory takes
	}
	define := func(io *engine.IO) (err error) {
		for _, define := range defines {
			err = errors.Join(err, define(io))
		}
		return err
	}
	io := engine.DeclareIO("sim")
	want, err := play.ReadStep(t.Context(), apiFile(t, io, 1, func(*engine.Engine, int) error { return define(io) }), engine.AtStep(0))
	require.NoError(t, err)
	require.Len(t, want.Attributes, 3*len(defines))
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t))
		require.NoError(t, define(w.io))
		w.steps(2)
		r := w.reader()
		w.steps(2)
		for range 2 {
			require.NoError(t, r.BeginStep(w.ctx))
			got, err := play.ReadStep(w.ctx, r)
			require.NoError(t, errors.Join(err, r.EndStep(w.ctx)))
			require.Equal(t, want.Attributes, got.Attributes)
		}
	})
}

// Each step changes one attribute and adds another, and no reader here gets every step.
func TestStreamReadersThatMissStepsHaveTheAttributesOfTheirs(t *testing.T) {
	const steps = 40
	check := func(t *testing.T, r *engine.Engine, lastStep int) {
		for r.CurrentStep() < lastStep {
			require.NoError(t, r.BeginStep(streamContext(t)))
			got, err := play.ReadStep(t.Context(), r)
			require.NoError(t, err)
			require.Len(t, got.Attributes, r.CurrentStep()+2)
			latest, err := engine.InquireAttribute[int64](r, "latest")
			require.NoError(t, errors.Join(err, r.EndStep(t.Context())))
			require.EqualValues(t, r.CurrentStep(), latest)
		}
	}
	write := func(w *streamWriter) {
		for step := range steps {
			require.NoError(w.t, engine.DefineAttribute(w.io, "latest", int64(step)))
			require.NoError(w.t, engine.DefineAttribute(w.io, fmt.Sprint("new", step), "K"))
			w.steps(1)
		}
	}
	streamEachPath(t, func(t *testing.T, p streamPath) {
		w := p.writer(t, apiPath(t), "QueueLimit", "50", "ReserveQueueLimit", "3", "FirstTimestepPrecious", "true")
		require.NoError(t, w.u.SetShape(4))
		skipping := w.reader("AlwaysProvideLatestTimestep", "true")
		write(w)
		check(t, skipping, steps-1)
		check(t, w.reader(), steps-1)

		w = p.writer(t, apiPath(t), "QueueLimit", "50", "StepDistributionMode", "RoundRobin")
		even, odd := w.reader(), w.reader()
		write(w)
		check(t, even, steps-2)
		check(t, odd, steps-1)
	})
}

func TestStreamWriterKeepsItsMemoryFromStepToStep(t *testing.T) {
	testenv.CountsAllocations(t)
	w := streamTCP.writer(t, apiPath(t), "ReserveQueueLimit", "2")
	require.NoError(t, w.u.SetShape(100))
	cells := apiRamp(0, 100)
	var err error
	step := func() { err = cmp.Or(err, w.BeginStep(w.ctx), w.u.Put(w.Engine, cells), w.EndStep(w.ctx)) }
	w.steps(5)
	assert.LessOrEqual(t, testing.AllocsPerRun(200, step), 2.0)
	require.NoError(t, err)
}
