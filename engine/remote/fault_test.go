package remote_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/webtest"
)

// wholeTask goes through a dataset, and returns how many steps it found intact.
type wholeTask func(ctx context.Context, t *testing.T, url string) (steps int, err error)

var wholeTasks = map[string]wholeTask{
	"read": func(ctx context.Context, _ *testing.T, url string) (int, error) { return readAll(ctx, url) },
	"read two": func(ctx context.Context, _ *testing.T, url string) (int, error) {
		steps, err := readAll(ctx, url, url+"/")
		return steps / 2, err
	},
	"verify": func(ctx context.Context, _ *testing.T, url string) (steps int, _ error) {
		report, err := engine.DeclareIO("reader").Verify(ctx, url, engine.OnProgress(func(p engine.Progress) { steps = p.Steps }))
		for _, damage := range report.Damage {
			err = errors.Join(err, damage.Err)
		}
		return steps, err
	},
	"repair": func(ctx context.Context, t *testing.T, url string) (int, error) {
		report, err := engine.DeclareIO("reader").Repair(ctx, url, filepath.Join(t.TempDir(), "out.bp"))
		if err != nil {
			return 0, err
		}
		for _, step := range report.Steps {
			for _, damage := range step.Damage {
				err = errors.Join(err, engine.ErrDamaged, damage.Err)
			}
		}
		return len(report.Steps), err
	},
}

func readAll(ctx context.Context, urls ...string) (steps int, err error) {
	r, err := engine.DeclareIO("reader").OpenAll(ctx, urls, engine.Read)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	for _, err := range r.Steps(ctx) {
		if err != nil {
			return steps, err
		}
		v, err := engine.InquireVariable[float64](r.WithContext(ctx), "v0")
		if err == nil {
			_, err = v.Read(ctx, r)
		}
		if err != nil {
			return steps, err
		}
		steps++
	}
	return steps, nil
}

var smallRun = costRun{steps: 2, cells: 64, writers: 2, options: []engine.Option{engine.DataFiles(2)}}

// spoilEachRequest does each task over and over, and has spoil answer a later one of its requests each time.
func spoilEachRequest(t *testing.T, spoil func(cancel func(), w http.ResponseWriter, r *http.Request), check func(t *testing.T, err error)) {
	folder := t.TempDir()
	smallRun.write(t, filepath.Join(folder, "run.bp"))
	files := webtest.Files(folder)
	for name, task := range wholeTasks {
		for spoilt, isReached := int64(1), true; isReached; spoilt++ {
			t.Run(fmt.Sprint(name, " ", spoilt), func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var requests atomic.Int64
				server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1) == spoilt {
						spoil(cancel, w, r)
					} else {
						files.ServeHTTP(w, r)
					}
				}))
				steps, err := task(ctx, t, server.URL+"/run.bp")
				isReached = requests.Load() >= spoilt
				if err == nil {
					require.Equal(t, smallRun.steps, steps)
				} else {
					check(t, err)
				}
			})
		}
	}
}

func TestAServersFaultIsNotTheDatasets(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		compressing := func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Encoding", "gzip") }
		for _, fault := range []http.HandlerFunc{answering(400, ""), answering(200, "<html>Log in"), compressing} {
			spoil := func(_ func(), w http.ResponseWriter, r *http.Request) { fault(w, r) }
			spoilEachRequest(t, spoil, func(t *testing.T, err error) {
				require.ErrorIs(t, err, engine.ErrServer)
				for _, kind := range []error{engine.ErrDamaged, engine.ErrEndOfStream, engine.ErrRewound, fs.ErrNotExist} {
					require.NotErrorIs(t, err, kind)
				}
			})
		}
	})
}

func TestCancellingEndsAnyStalledRequest(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		stall := func(cancel func(), _ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		}
		spoilEachRequest(t, stall, func(t *testing.T, err error) { require.ErrorIs(t, err, context.Canceled) })
	})
}

func TestAVariableHasItsReadersContext(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		costRun{steps: 2000, cells: 1}.write(t, s.path("run.bp"))
		ctx, cancel := context.WithCancel(t.Context())
		v := costInquire(t, s.open("run.bp", engine.ReadRandomAccess).WithContext(ctx), 0)
		s.SetFaults(func(int, *http.Request) webtest.Fault {
			cancel()
			return webtest.Fault{Stall: true}
		})
		_, err := v.Blocks(engine.AtStep(1000))
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestAListGoesOnAfterAFailure(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		smallRun.write(t, s.path("a.bp"))
		smallRun.write(t, s.path("b.bp"))
		r, err := engine.DeclareIO("reader").OpenAll(t.Context(), []string{s.URL + "/a.bp", s.URL + "/b.bp"}, engine.Read)
		require.NoError(t, err)
		for step := range 2 * smallRun.steps {
			if step == smallRun.steps {
				s.SetFaults(func(int, *http.Request) webtest.Fault { return webtest.Fault{Status: 400} })
				require.ErrorContains(t, r.BeginStep(t.Context()), "400")
				s.SetFaults(nil)
			}
			require.NoError(t, errors.Join(r.BeginStep(t.Context()), r.EndStep(t.Context())))
		}
		require.ErrorIs(t, r.BeginStep(t.Context()), engine.ErrEndOfStream)
		require.NoError(t, r.Close(t.Context()))
	})
}

func TestDamageLooksAtEachOfAFewDataFiles(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		costRun{steps: 1, cells: 64, writers: 4, options: []engine.Option{engine.DataFiles(4)}}.write(t, s.path("run.bp"))
		require.NoError(t, os.Remove(s.path("run.bp/data.2")))
		require.ErrorIs(t, s.open("run.bp", engine.ReadRandomAccess).Damage(), engine.ErrDamaged)
	})
}

func TestALostIndexIsDamage(t *testing.T) {
	onCostSite(t, func(t *testing.T, s costSite) {
		smallRun.write(t, s.path("run.bp"))
		require.NoError(t, os.Remove(s.path("run.bp/md.idx")))
		requireFailure(t, s.URL+"/run.bp", engine.ErrDamaged, "md.idx is missing")
		steps, err := wholeTasks["repair"](t.Context(), t, s.URL+"/run.bp")
		require.NoError(t, err)
		require.Equal(t, smallRun.steps, steps)
	})
}

func TestAClaimedSizeIsNotAllocated(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		smallRun.write(t, filepath.Join(folder, "run.bp"))
		files := webtest.Files(folder)
		for _, name := range []string{"md.idx", "mmd.0"} {
			content, err := os.ReadFile(filepath.Join(folder, "run.bp", name))
			require.NoError(t, err)
			server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if path.Base(r.URL.Path) != name {
					files.ServeHTTP(w, r)
					return
				}
				var first, last int
				_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
				body := make([]byte, last+1-first)
				copy(body, content[min(first, len(content)):])
				w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, 1<<60))
				answering(http.StatusPartialContent, string(body))(w, r)
			}))
			for _, task := range wholeTasks {
				_, err := task(t.Context(), t, server.URL+"/run.bp")
				require.ErrorContains(t, err, name+": by the size that the server gives")
			}
		}
	})
}

func TestDataMayStartLikeATag(t *testing.T) {
	testenv.OnLoopback(t, func(t *testing.T) {
		folder := t.TempDir()
		io := engine.DeclareIO("sim")
		v, err := engine.DefineVariable[uint8](io, "v", engine.Shape(2))
		require.NoError(t, err)
		w, err := io.Open(t.Context(), filepath.Join(folder, "run.bp"), engine.Write)
		require.NoError(t, err)
		require.NoError(t, errors.Join(w.BeginStep(t.Context()), v.Put(w, []uint8{'<', 1}), w.EndStep(t.Context()), w.Close(t.Context())))
		files := webtest.Files(folder)
		server := webtest.NewRelay(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			files.ServeHTTP(w, r)
		}))
		requireSame(t, filepath.Join(folder, "run.bp"), server.URL+"/run.bp")
	})
}
