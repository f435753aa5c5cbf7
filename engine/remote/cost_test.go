package remote_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/variable/operator"
)

func TestCostOfASlab(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		one := costRun{steps: 2, cells: 4 * mib}
		one.write(t, s.path("one.bp"))
		for _, count := range []int{1, 10_000, mib / 2, 4*mib - 2000} {
			one.requireCheapSlab(s, "one.bp", 1001, count, 64*kib)
		}
		for _, files := range []int{1, 4, 8} {
			many := costRun{steps: 2, cells: mib, writers: 32, options: []engine.Option{engine.DataFiles(files)}}
			name := fmt.Sprint(files, ".bp")
			many.write(t, s.path(name))
			many.requireCheapSlab(s, name, mib/2+5, 1000, 64*kib)
			many.requireCheapSlab(s, name, 5, mib-1000, many.writers*64*kib)
		}
	})
}

func TestCostOfASlabThatADIOS2Wrote(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 3, cells: mib, writers: 4}
		for _, format := range []string{"BP5", "BP4", "BP3"} {
			run.writeByADIOS2(t, s.path(format+".bp"), format)
			run.requireCheapSlab(s, format+".bp", mib/2+5, 1000, 64*kib)
			run.requireCheapSlab(s, format+".bp", 5, mib-1000, 64*kib)
		}
	})
}

func TestCostOfACompressedSlab(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, op := range []operator.Operator{operator.Zstd(), operator.None(), operator.ZFPAccuracy(1e-9)} {
			run := costRun{steps: 1, cells: 2 * mib, definitions: []engine.Definition{engine.Compressed(op)}}
			name := op.Name + ".bp"
			run.write(t, s.path(name))
			run.requireCheapSlab(s, name, mib+5, 1000, 2*mib)
			run.requireCheapSlab(s, name, 0, 2*mib, 64*kib)
		}
	})
}

// writeArray writes one step of "v0" as a single block, and returns its cells.
func (s costSite) writeArray(name string, shape ...int) []float64 {
	t := s.t
	io := engine.DeclareIO("sim")
	v, err := engine.DefineVariable[float64](io, "v0", engine.Shape(shape...))
	require.NoError(t, err)
	w, err := io.Open(t.Context(), s.path(name), engine.Write)
	require.NoError(t, err)
	all := costRun{}.values(0, 0, 0, selection.All(shape...).Size())
	require.NoError(t, errors.Join(w.BeginStep(t.Context()), v.Put(w, all), w.EndStep(t.Context()), w.Close(t.Context())))
	return all
}

func TestCostOfABox(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		const n = 160
		all := s.writeArray("run.bp", n, n, n)

		s.Gather(9)
		r := s.open("run.bp", engine.ReadRandomAccess)
		s.Take()
		got, err := costInquire(t, r, 0).Read(t.Context(), r, engine.In(selection.Box{Start: []int{9, 9, 9}, Count: []int{32, 8, 8}}))
		require.NoError(t, err)
		for i, value := range got {
			require.Equal(t, all[((9+i/64)*n+9+i/8%8)*n+9+i%8], value)
		}
		traffic := s.spent("a box", 32+2, 32*16*kib+64*kib)
		require.Greater(t, traffic.MostAtOnce, 8)
	})
}

// The rows of each plane are 24 KiB, and 40 KiB from those of the next.
func TestManyCloseRangesAreFetchedThroughTheirGaps(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		const planes, rows, columns = 400, 64, 128
		all := s.writeArray("run.bp", planes, rows, columns)

		r := s.open("run.bp", engine.ReadRandomAccess)
		got, err := costInquire(t, r, 0).Read(t.Context(), r, engine.In(selection.Box{Start: []int{0, 8, 0}, Count: []int{planes, 24, columns}}))
		require.NoError(t, err)
		for plane := range planes {
			require.Equal(t, all[(plane*rows+8)*columns:][:24*columns], got[plane*24*columns:][:24*columns])
		}
		s.spent("many close ranges", slabRequests, 3*8*len(got))
	})
}

// requireSeries reads one cell of every step in each of the three ways.
func (c costRun) requireSeries(s costSite, name string, requests, bytes, leastAtOnce int) {
	t := s.t
	const cell = 5
	in := engine.In(costLine(cell, 1))
	want := make([]float64, c.steps)
	for step := range want {
		want[step] = c.values(step, 0, cell, 1)[0]
	}
	ways := map[string]func(got []float64){
		"one Get": func(got []float64) {
			r := s.open(name, engine.ReadRandomAccess)
			require.NoError(t, costInquire(t, r, 0).Get(t.Context(), r, got, in, engine.StepRange(0, c.steps)))
		},
		"deferred Gets": func(got []float64) {
			r := s.open(name, engine.ReadRandomAccess)
			v := costInquire(t, r, 0)
			for step := range got {
				require.NoError(t, v.GetDeferred(r, got[step:][:1], in, engine.AtStep(step)))
			}
			require.NoError(t, r.PerformGets(t.Context()))
		},
		"a loop": func(got []float64) {
			r := s.open(name, engine.Read)
			for step, err := range r.Steps(t.Context()) {
				require.NoError(t, err)
				require.NoError(t, costInquire(t, r, 0).Get(t.Context(), r, got[step:][:1], in))
			}
		},
	}
	for way, read := range ways {
		got := make([]float64, c.steps)
		read(got)
		require.Equal(t, want, got)
		require.GreaterOrEqual(t, s.spent(name+", "+way, requests, bytes).MostAtOnce, leastAtOnce, way)
	}
}

func (s costSite) sizeOf(names ...string) (size int) {
	for _, name := range names {
		info, err := os.Stat(s.path(name))
		require.NoError(s.t, err)
		size += int(info.Size())
	}
	return size
}

func TestCostOfALongRun(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 20_000, cells: 16}
		run.write(t, s.path("run.bp"))
		index := s.sizeOf("run.bp/md.idx")
		metadata := index + s.sizeOf("run.bp/md.0") + 64*kib
		all := metadata + s.sizeOf("run.bp/data.0")

		r := s.open("run.bp", engine.ReadRandomAccess)
		run.requireCells(t, r, run.steps-1, 0, 16)
		s.spent("the last step", slabRequests, index+64*kib)
		run.requireCheapSlab(s, "run.bp", 0, 16, metadata)
		run.requireSeries(s, "run.bp", 32, all, 1)

		summaries, err := s.open("run.bp", engine.ReadRandomAccess).Summaries()
		require.NoError(t, err)
		require.Len(t, summaries[0].Steps, run.steps)
		s.spent("a listing", slabRequests, metadata)

		r = s.open("run.bp", engine.Read)
		for step := range 10 {
			require.NoError(t, r.BeginStep(t.Context()))
			run.requireCells(t, r, step, 0, 16)
			require.NoError(t, r.EndStep(t.Context()))
		}
		s.spent("the first steps", slabRequests, index+256*kib)
	})
}

func TestLargeMetadataIsFetchedOnce(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 3, cells: 16, variables: 2500, writers: 4}
		run.write(t, s.path("run.bp"))
		r := s.open("run.bp", engine.ReadRandomAccess)
		_, err := costInquire(t, r, 0).Steps()
		require.NoError(t, err)
		_, err = r.Attributes()
		require.NoError(t, err)
		run.requireCells(t, r, 2, 0, run.cells)
		s.spent("steps, attributes and a slab", slabRequests, s.sizeOf("run.bp/md.0", "run.bp/mmd.0")+64*kib)
	})
}

func TestCostOfLargeSteps(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 200, cells: 16 * kib, variables: 2}
		run.write(t, s.path("run.bp"))
		s.Gather(16)
		run.requireSeries(s, "run.bp", 2*run.steps+slabRequests, run.steps*8*kib, 16)

		run.cells *= 4
		run.definitions = []engine.Definition{engine.Compressed(operator.Zstd())}
		run.steps = 100
		run.write(t, s.path("packed.bp"))
		run.requireSeries(s, "packed.bp", 4*run.steps, s.sizeOf("packed.bp/data.0")*2/3, 16)
	})
}

func TestCostOfTheTools(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		zstd := []engine.Definition{engine.Compressed(operator.Zstd())}
		for name, run := range map[string]costRun{
			"steps.bp":     {steps: 3000, cells: 64},
			"packed.bp":    {steps: 1000, cells: 512, definitions: zstd},
			"variables.bp": {steps: 3, cells: 128, variables: 3000},
			"writers.bp":   {steps: 100, cells: 1024, writers: 4, options: []engine.Option{engine.DataFiles(4)}},
			"large.bp":     {steps: 2, cells: 2 * mib},
		} {
			run.write(t, s.path(name))
			const requests = 64
			bytes := run.steps*max(run.variables, 1)*(run.cells*8+2*kib)*11/10 + mib

			report, err := engine.DeclareIO("reader").Verify(t.Context(), s.URL+"/"+name)
			require.NoError(t, err)
			require.Empty(t, report.Damage)
			s.spent(name+", Verify", requests, bytes)

			w, err := engine.DeclareIO("copy").Open(t.Context(), s.path("copy.bp"), engine.Write)
			require.NoError(t, err)
			require.NoError(t, errors.Join(engine.Copy(t.Context(), w, s.open(name, engine.Read)), w.Close(t.Context())))
			s.spent(name+", Copy", requests, bytes)

			r := s.open(name, engine.ReadRandomAccess)
			for _, err := range costInquire(t, r, 0).Find(t.Context(), r, math.Pi, math.Pi, engine.StepRange(0, run.steps)) {
				t.Errorf("no cell is pi: %v", err)
			}
			s.spent(name+", Find", requests, bytes)

			r = s.open(name, engine.ReadRandomAccess)
			summaries, err := r.Summaries()
			require.NoError(t, err)
			for _, summary := range summaries {
				v, err := engine.InquireVariable[float64](r, summary.Name)
				require.NoError(t, err)
				for step := range run.steps {
					_, err = v.Read(t.Context(), r, engine.AtStep(step))
					require.NoError(t, err)
				}
			}
			s.spent(name+", a dump", requests, bytes)
		}
	})
}

func TestCostOfRanks(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		const ranks = 8
		run := costRun{steps: 3, cells: 64 * kib, writers: ranks}
		run.write(t, s.path("run.bp"))
		for _, mode := range []engine.Mode{engine.ReadRandomAccess, engine.Read} {
			require.NoError(t, transport.Run(t.Context(), ranks, func(ctx context.Context, comm transport.Comm) error {
				r, err := engine.DeclareIO("reader", engine.Ranks(comm)).Open(ctx, s.URL+"/run.bp", mode)
				if err != nil {
					return err
				}
				if mode == engine.Read {
					err = r.BeginStep(ctx)
				}
				v, inquiry := engine.InquireVariable[float64](r, "v0")
				if err = errors.Join(err, inquiry); err == nil {
					_, err = v.Read(ctx, r, engine.In(run.partOf(comm.Rank())))
				}
				return errors.Join(err, r.Close(ctx))
			}))
			traffic := s.spent(fmt.Sprint(mode), 5+ranks, 8*run.cells+64*kib)
			require.LessOrEqual(t, strings.Count(strings.Join(traffic.Requests, " "), "md."), 4)
		}
	})
}

func TestCostOfBulkSteps(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 5, cells: 3 * mib}
		run.write(t, s.path("run.bp"))
		r := s.open("run.bp", engine.ReadRandomAccess)
		for step := range run.steps {
			run.requireCells(t, r, step, 0, run.cells)
		}
		s.spent("each step", 4+8*run.steps, s.sizeOf("run.bp/data.0")+64*kib)

		// The requests for step 2 are under way, and no read will take them.
		r = s.open("run.bp", engine.ReadRandomAccess)
		for _, step := range []int{0, 1, 3} {
			run.requireCells(t, r, step, 0, run.cells)
		}
		require.NoError(t, r.Close(t.Context()))
	})
}

func TestToolsReadManyFilesSideBySide(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		const files = 32
		run := costRun{steps: 1, cells: files * 4 * kib, writers: files, options: []engine.Option{engine.DataFiles(files)}}
		run.write(t, s.path("run.bp"))
		s.Gather(files/4 + 1)
		for tool, use := range map[string]func() error{
			"Verify": func() error {
				_, err := engine.DeclareIO("reader").Verify(t.Context(), s.URL+"/run.bp")
				return err
			},
			"Copy": func() error {
				w, err := engine.DeclareIO("copy").Open(t.Context(), s.path("copy.bp"), engine.Write)
				require.NoError(t, err)
				return errors.Join(engine.Copy(t.Context(), w, s.open("run.bp", engine.ReadRandomAccess)), w.Close(t.Context()))
			},
			"Find": func() error {
				r := s.open("run.bp", engine.ReadRandomAccess)
				found := 0
				for _, err := range costInquire(t, r, 0).Find(t.Context(), r, -1e7, 1e7) {
					require.NoError(t, err)
					found++
				}
				require.Equal(t, run.cells, found)
				return nil
			},
		} {
			require.NoError(t, use())
			require.Greater(t, s.spent(tool, files+slabRequests, 8*run.cells+64*kib).MostAtOnce, files/4)
		}
	})
}
