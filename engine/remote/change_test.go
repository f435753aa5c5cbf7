package remote_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

func TestReplacedFilesAreNeverMixed(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, hasChecksums := range []bool{true, false} {
			old := costRun{steps: 2, cells: 4096, writers: 4, options: []engine.Option{engine.DataFiles(4), engine.Checksums(hasChecksums)}}
			later := old
			later.seed = 100
			for _, writer := range []int{0, 3} {
				old.write(t, s.path("run.bp"))
				r := s.open("run.bp", engine.ReadRandomAccess, engine.MaxOpenFiles(1))
				old.requireCells(t, r, 0, 1024, 2048)
				v := costInquire(t, r, 0)
				later.write(t, s.path("run.bp"))
				_, err := v.Read(t.Context(), r, engine.AtStep(1), engine.In(old.partOf(writer)))
				require.ErrorIs(t, err, engine.ErrRewound)
			}
		}
	})
}

func TestDataThatIsReplacedBeforeItsIndex(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		old := costRun{steps: 1, cells: 4096, writers: 2, options: []engine.Option{engine.DataFiles(2), engine.Checksums(false)}}
		later := old
		later.seed = 100
		for writer, file := range []string{"/data.0", "/data.1"} {
			s := costSite{t: t, folder: t.TempDir()}
			old.write(t, s.path("run.bp"))
			later.write(t, s.path("later.bp"))
			var serverTime atomic.Pointer[time.Time]
			serverTime.Store(new(time.Now()))
			files := webtest.Files(s.folder)
			s.Relay = webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Date", serverTime.Load().UTC().Format(http.TimeFormat))
				files.ServeHTTP(w, r)
			}))
			r := s.open("run.bp", engine.ReadRandomAccess)
			v := costInquire(t, r, 0)

			uploaded := time.Now().Add(time.Minute) // only this gives data.1 away
			serverTime.Store(&uploaded)
			require.NoError(t, os.Chtimes(s.path("later.bp"+file), uploaded, uploaded))
			require.NoError(t, os.Rename(s.path("later.bp"+file), s.path("run.bp"+file)))
			_, err := v.Read(t.Context(), r, engine.In(old.partOf(writer)))
			require.ErrorIs(t, err, engine.ErrRewound)
		}
	})
}

// replaceAsRsyncDoes moves some files of one dataset into another. They keep a date in the past.
func replaceAsRsyncDoes(t *testing.T, from, to string, names ...string) {
	longAgo := time.Now().Add(-time.Hour)
	for _, name := range names {
		assert.NoError(t, os.Chtimes(from+"/"+name, longAgo, longAgo))
		assert.NoError(t, os.Rename(from+"/"+name, to+"/"+name))
	}
}

func TestDataThatIsReplacedWithItsOldDates(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, hasChecksums := range []bool{true, false} {
			old := costRun{steps: 1, cells: 4096, writers: 2, options: []engine.Option{engine.DataFiles(2), engine.Checksums(hasChecksums)}}
			later := old
			later.seed = 100
			old.write(t, s.path("run.bp"))
			later.write(t, s.path("later.bp"))
			r := s.open("run.bp", engine.ReadRandomAccess)
			old.requireCells(t, r, 0, 0, 2048)
			replaceAsRsyncDoes(t, s.path("later.bp"), s.path("run.bp"), "data.0", "data.1")
			_, err := costInquire(t, r, 0).Read(t.Context(), r, engine.In(old.partOf(1)))
			require.ErrorIs(t, err, engine.ErrRewound)
		}
	})
}

func TestRepairTellsReplacementFromLoss(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		smallRun.write(t, s.path("run.bp"))
		smallRun.write(t, s.path("later.bp"))
		replace := sync.OnceFunc(func() { replaceAsRsyncDoes(t, s.path("later.bp"), s.path("run.bp"), "md.0", "md.idx") })
		s.SetFaults(func(n int, _ *http.Request) webtest.Fault {
			if n > 0 {
				replace()
			}
			return webtest.Fault{}
		})
		_, err := wholeTasks["repair"](t.Context(), t, s.URL+"/run.bp")
		require.ErrorIs(t, err, engine.ErrRewound)
	})
}

func TestHalfUploadedDataset(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, file := range []string{"data.0", "md.0", "mmd.0"} {
			costRun{steps: 1, cells: 4096}.write(t, s.path(file+".bp"))
			require.NoError(t, os.Remove(s.path(file+".bp/"+file)))
			r := s.open(file+".bp", engine.ReadRandomAccess)
			v, err := engine.InquireVariable[float64](r, "v0")
			if err == nil {
				_, err = v.Read(t.Context(), r)
			}
			require.ErrorContains(t, err, file+": damaged: the file is missing; if the dataset is still being uploaded")
		}
	})
}

// growingRun has a writer that is kept open.
type growingRun struct {
	costRun
	w *engine.Engine
	v *engine.Variable[float64]
}

func startGrowingRun(t *testing.T, path string, options ...engine.Option) *growingRun {
	g := &growingRun{costRun: costRun{cells: 4096}}
	io := engine.DeclareIO("sim", options...)
	var err error
	g.v, err = engine.DefineVariable[float64](io, "v0", engine.Shape(g.cells))
	require.NoError(t, err)
	g.w, err = io.Open(t.Context(), path, engine.Write)
	require.NoError(t, err)
	t.Cleanup(func() { _ = g.w.Close(context.Background()) })
	g.addStep(t)
	return g
}

func (g *growingRun) addStep(t *testing.T) {
	require.NoError(t, errors.Join(g.w.BeginStep(t.Context()), g.v.Put(g.w, g.values(g.steps, 0, 0, g.cells)), g.w.EndStep(t.Context())))
	g.steps++
}

func TestFollowingAGrowingDataset(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, hasChecksums := range []bool{true, false} {
			run := startGrowingRun(t, s.path("run.bp"), engine.Checksums(hasChecksums))
			run.requireCheapSlab(s, "run.bp", 5, 100, 64*kib)
			r := s.open("run.bp", engine.Read)
			for step := range 4 {
				require.NoError(t, r.BeginStep(t.Context()))
				run.addStep(t) // so every file changes while the step is open
				run.requireCells(t, r, step, 0, run.cells)
				require.NoError(t, r.EndStep(t.Context()))
			}
			require.NoError(t, run.w.Close(t.Context()))
			require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
			require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
			s.Take()
		}
	})
}

func TestGrowingDatasetThatStartsOver(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := startGrowingRun(t, s.path("run.bp"), engine.Checksums(false))
		r := s.open("run.bp", engine.ReadRandomAccess)
		v := costInquire(t, r, 0)
		require.NoError(t, run.w.Close(t.Context()))
		costRun{steps: 2, cells: run.cells, seed: 100, options: []engine.Option{engine.Checksums(false)}}.write(t, s.path("run.bp"))
		_, err := v.Read(t.Context(), r)
		require.ErrorIs(t, err, engine.ErrRewound)
	})
}

func TestSilentWriterIsNotAwaitedForEver(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := startGrowingRun(t, s.path("run.bp"))
		longAgo := time.Now().Add(-2 * time.Hour)
		require.NoError(t, os.Chtimes(s.path("run.bp/md.idx"), longAgo, longAgo))
		r := s.open("run.bp", engine.Read)
		require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
		require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrWriterDied)

		costRun{steps: 1, cells: run.cells}.write(t, s.path("earlier.bp"))
		list, err := engine.DeclareIO("reader").OpenAll(t.Context(), []string{s.URL + "/earlier.bp", s.URL + "/run.bp"}, engine.Read)
		require.NoError(t, err)
		for range 2 {
			require.NoError(t, list.BeginStep(t.Context()))
			run.requireCells(t, list, 0, 0, run.cells)
			require.NoError(t, list.EndStep(t.Context()))
		}
		require.ErrorIs(t, list.BeginStep(t.Context()), engine.ErrWriterDied)
		require.NoError(t, list.Close(t.Context()))

		run.addStep(t)
		require.NoError(t, r.BeginStep(t.Context()))
	})
}

func TestCancellingEndsAStalledGet(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		run := costRun{steps: 1, cells: mib}
		run.write(t, s.path("run.bp"))
		r := s.open("run.bp", engine.ReadRandomAccess)
		v := costInquire(t, r, 0)
		ctx, cancel := context.WithCancel(t.Context())
		s.SetFaults(func(int, *http.Request) webtest.Fault {
			cancel()
			return webtest.Fault{Stall: true}
		})
		_, err := v.Read(ctx, r)
		require.ErrorIs(t, err, context.Canceled)
		s.SetFaults(nil)
		run.requireCells(t, r, 0, 0, run.cells)

		require.NoError(t, r.Close(t.Context()))
		stacks := make([]byte, mib)
		require.False(t, strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "prefetch.(*Cache)"))
	})
}

func TestFollowingAWriterThatIsFasterThanTheServer(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		for _, hasChecksums := range []bool{true, false} {
			run := startGrowingRun(t, s.path("run.bp"), engine.Checksums(hasChecksums))
			var writing sync.Mutex
			isOver := false
			s.SetFaults(func(int, *http.Request) webtest.Fault {
				writing.Lock()
				defer writing.Unlock()
				if !isOver {
					run.addStep(t)
				}
				return webtest.Fault{}
			})
			r := s.open("run.bp", engine.Read)
			for step := range 30 {
				require.NoError(t, r.BeginStep(t.Context()))
				costRun{}.requireCells(t, r, step, 0, 4096)
				require.NoError(t, r.EndStep(t.Context()))
			}
			require.NoError(t, r.Close(t.Context()))
			writing.Lock()
			isOver = true
			require.NoError(t, run.w.Close(t.Context()))
			writing.Unlock()
		}
	})
}
