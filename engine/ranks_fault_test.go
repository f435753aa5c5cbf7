package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/transport"
)

const (
	crewRanks = 4    // rank 2 passes on the messages of rank 3
	crewCells = 9000 // a large block
)

// crewWriter is one rank that writes its part of a ramp, which starts at the step's number.
type crewWriter struct {
	*engine.Engine
	io   *engine.IO
	u    *engine.Variable[float64]
	rank int
}

func crewOpen(ctx context.Context, rank int, mode engine.Mode, options ...engine.Option) (w crewWriter, err error) {
	w = crewWriter{io: engine.DeclareIO("sim", options...), rank: rank}
	if w.u, err = engine.DefineVariable[float64](w.io, "u", engine.Shape(crewRanks*crewCells)); err == nil {
		w.Engine, err = w.io.Open(ctx, diskPath, mode)
	}
	return w, err
}

func (w crewWriter) begin(ctx context.Context) error {
	if err := w.BeginStep(ctx); err != nil {
		return err
	}
	return w.u.Put(w.Engine, apiRamp(w.CurrentStep()+w.rank*crewCells, crewCells), engine.In(apiLine(w.rank*crewCells, crewCells)))
}

// steps stops at the first error, as a program would.
func (w crewWriter) steps(ctx context.Context, n int) (err error) {
	for i := 0; i < n && err == nil; i++ {
		if err = w.begin(ctx); err == nil {
			err = w.EndStep(ctx)
		}
	}
	return err
}

func crewWrite(t *testing.T, files vfs.FS, mode engine.Mode, steps int, options ...engine.Option) {
	t.Helper()
	ranksSucceed(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
		w, err := crewOpen(ctx, rank, mode, append([]engine.Option{ranks, engine.OnFS(files)}, options...)...)
		if err != nil {
			return err
		}
		return errors.Join(w.steps(ctx, steps), w.Close(ctx))
	})
}

// crewGoesOn demands that a dataset has so many steps, and takes another.
func crewGoesOn(t *testing.T, files *vfstest.FS, l ranksLayout, steps int) {
	t.Helper()
	require.Zero(t, files.OpenFiles())
	crewWrite(t, files, engine.Append, 1, l.options()...)
	r := apiOpen(t, diskIO(files), diskPath, engine.ReadRandomAccess)
	require.Equal(t, steps+1, r.NumSteps())
	for step := range r.NumSteps() {
		require.True(t, assert.ObjectsAreEqual(apiRamp(step, crewRanks*crewCells), apiRead[float64](t, r, "u", engine.AtStep(step))))
	}
	require.NoError(t, r.Damage())
}

// crewDisk is one rank's view of a file system. Its hook sees each open, read, write and sync.
type crewDisk struct {
	vfs.FS
	hook func(op vfstest.Op) error
}

func (d crewDisk) Open(name string, flag int) (vfs.File, error) {
	if err := d.hook(vfstest.Op{Kind: vfstest.OpOpen, Name: name, Flag: flag}); err != nil {
		return nil, err
	}
	f, err := d.FS.Open(name, flag)
	if err != nil {
		return nil, err
	}
	return crewFile{f, name, d.hook}, nil
}

func (d crewDisk) Create(name string, _ ...string) (vfs.File, error) {
	return d.Open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

type crewFile struct {
	vfs.File
	name string
	hook func(op vfstest.Op) error
}

func (f crewFile) ReadAt(b []byte, at int64) (int, error) {
	if err := f.hook(vfstest.Op{Kind: vfstest.OpRead, Name: f.name, Length: len(b)}); err != nil {
		return 0, err
	}
	return f.File.ReadAt(b, at)
}

func (f crewFile) WriteAt(b []byte, at int64) (int, error) {
	if err := f.hook(vfstest.Op{Kind: vfstest.OpWrite, Name: f.name}); err != nil {
		n, _ := f.File.WriteAt(b[:len(b)/2], at)
		return n, err
	}
	return f.File.WriteAt(b, at)
}

func (f crewFile) Sync() error {
	if err := f.hook(vfstest.Op{Kind: vfstest.OpSync, Name: f.name}); err != nil {
		return err
	}
	return f.File.Sync()
}

func crewEachCulprit(t *testing.T, test func(t *testing.T, l ranksLayout, culprit int)) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	ranksEachLayout(t, func(t *testing.T, l ranksLayout) {
		for _, culprit := range []int{0, 2, 3} {
			t.Run(fmt.Sprint("rank ", culprit), func(t *testing.T) { test(t, l, culprit) })
		}
	})
}

// crewBlame demands an error on all other ranks, which names the culprit.
func crewBlame(t *testing.T, results []error, culprit int, kind error) {
	t.Helper()
	for rank, err := range results {
		if rank != culprit {
			require.ErrorContains(t, err, fmt.Sprint("rank ", culprit), "on rank %d", rank)
			if kind != nil {
				require.ErrorIs(t, err, kind)
			}
		}
	}
}

func TestOneRankFillsItsDisk(t *testing.T) {
	crewEachCulprit(t, func(t *testing.T, l ranksLayout, culprit int) {
		for n := int64(1); ; n++ {
			var writes atomic.Int64
			files, finished := vfstest.New(), make([]int, crewRanks)
			crewWrite(t, files, engine.Write, 1)
			results := ranksRun(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
				w, err := crewOpen(ctx, rank, engine.Append, l.options(ranks, engine.OnFS(crewDisk{files, func(op vfstest.Op) error {
					if rank == culprit && (op.Kind != vfstest.OpOpen || op.Flag&os.O_CREATE != 0) && op.Kind != vfstest.OpRead && writes.Add(1) >= n {
						return syscall.ENOSPC
					}
					return nil
				}}))...)
				if finished[rank] = 1; err != nil {
					return err
				}
				for _, next := range []func(context.Context) error{w.begin, w.PerformDataWrite, w.EndStep, w.Sync, w.begin, w.EndStep} {
					if err == nil {
						err = next(ctx)
					}
				}
				err = errors.Join(err, w.Close(ctx))
				finished[rank] = w.NumSteps()
				return err
			})
			if writes.Load() < n {
				require.NoError(t, errors.Join(results...))
				require.Greater(t, n, int64(4))
				return
			}
			require.ErrorIs(t, results[culprit], syscall.ENOSPC, "write %d", n)
			crewBlame(t, results, culprit, syscall.ENOSPC)
			for _, steps := range finished {
				require.Equal(t, finished[0], steps)
			}
			crewGoesOn(t, files, l, finished[0])
		}
	})
}

// crewTrouble has the ranks write a step and begin another, and returns what trouble gives on each.
func crewTrouble(t *testing.T, l ranksLayout, steps int, trouble func(ctx context.Context, w crewWriter) error) []error {
	files := vfstest.New()
	results := ranksRun(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
		w, err := crewOpen(ctx, rank, engine.Write, l.options(ranks, engine.OnFS(files))...)
		if !assert.NoError(t, err) {
			return nil
		}
		defer func() { assert.NoError(t, w.Abandon(ctx)) }()
		assert.NoError(t, errors.Join(w.steps(ctx, 1), w.begin(ctx)))
		return trouble(ctx, w)
	})
	crewGoesOn(t, files, l, steps)
	return results
}

func TestOneRanksMistakeCostsOneStep(t *testing.T) {
	define := func(w crewWriter, definition engine.Definition) error {
		v := apiDefine[float64](t, w.io, "v", definition)
		return v.Put(w.Engine, apiRamp(0, 4))
	}
	mistakes := map[string]func(ctx context.Context, w crewWriter) error{
		"short slice": func(ctx context.Context, w crewWriter) error {
			return errors.Join(w.u.Put(w.Engine, nil), w.EndStep(ctx))
		},
		"shape": func(ctx context.Context, w crewWriter) error {
			return errors.Join(define(w, engine.Shape(3)), w.EndStep(ctx))
		},
		"kind": func(ctx context.Context, w crewWriter) error {
			return errors.Join(define(w, engine.LocalArray(4)), w.EndStep(ctx))
		},
		"type": func(ctx context.Context, w crewWriter) error {
			return errors.Join(apiDefine[int32](t, w.io, "v", engine.Shape(4)).Put(w.Engine, make([]int32, 4)), w.EndStep(ctx))
		},
		"AbortStep": func(ctx context.Context, w crewWriter) error { return w.AbortStep(ctx) },
	}
	crewEachCulprit(t, func(t *testing.T, l ranksLayout, culprit int) {
		for name, mistake := range mistakes {
			t.Log(name)
			crewBlame(t, crewTrouble(t, l, 2, func(ctx context.Context, w crewWriter) (err error) {
				if w.rank == culprit {
					err = mistake(ctx, w)
				} else {
					err = errors.Join(define(w, engine.Shape(4)), w.EndStep(ctx))
				}
				assert.NoError(t, errors.Join(w.steps(ctx, 1), w.Close(ctx)))
				return err
			}), culprit, engine.ErrInvalid)
		}
	})
}

func TestOneRankForgetsBeginStep(t *testing.T) {
	crewEachCulprit(t, func(t *testing.T, l ranksLayout, culprit int) {
		crewBlame(t, crewTrouble(t, l, 3, func(ctx context.Context, w crewWriter) error {
			if assert.NoError(t, w.EndStep(ctx)); w.rank != culprit {
				assert.NoError(t, w.begin(ctx))
			}
			err := w.EndStep(ctx)
			assert.NoError(t, errors.Join(w.steps(ctx, 1), w.Close(ctx)))
			return err
		}), culprit, engine.ErrInvalid)
	})
}

func crewCancelled(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

func TestOneRankGoesElsewhere(t *testing.T) {
	crewEachCulprit(t, func(t *testing.T, l ranksLayout, culprit int) {
		for name, elsewhere := range map[string]func(crewWriter, context.Context) error{
			"Close": crewWriter.Close, "Abandon": crewWriter.Abandon, "Sync": crewWriter.Sync, "flush": crewWriter.PerformDataWrite,
			"cancelled": func(w crewWriter, ctx context.Context) error { return w.EndStep(crewCancelled(ctx)) },
		} {
			t.Log(name)
			crewBlame(t, crewTrouble(t, l, 1, func(ctx context.Context, w crewWriter) error {
				if w.rank == culprit {
					return elsewhere(w, ctx)
				}
				err := w.EndStep(ctx)
				assert.Error(t, w.Close(ctx))
				return err
			}), culprit, nil)
		}
	})
}

// The others come only when the rank has stopped waiting for them.
func TestOneRankLeavesBeforeTheOthersCome(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var cases sync.WaitGroup // as each takes seconds, and no processor
	defer cases.Wait()
	for name, leave := range map[string]func(crewWriter, context.Context) error{
		"Abandon":   crewWriter.Abandon,
		"cancelled": func(w crewWriter, ctx context.Context) error { return w.EndStep(crewCancelled(ctx)) },
		"deadline": func(w crewWriter, ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			return w.EndStep(ctx)
		},
	} {
		for culprit := range crewRanks {
			for _, l := range ranksLayouts[1:4] {
				cases.Go(func() {
					t.Run(fmt.Sprint(name, culprit, l), func(t *testing.T) {
						left := make(chan struct{})
						crewBlame(t, crewTrouble(t, l, 1, func(ctx context.Context, w crewWriter) error {
							if w.rank == culprit {
								defer close(left)
								return leave(w, ctx)
							}
							<-left
							return errors.Join(w.EndStep(ctx), w.Close(ctx))
						}), culprit, nil)
					})
				})
			}
		}
	}
}

func TestOneRankJustReturns(t *testing.T) {
	crewEachCulprit(t, func(t *testing.T, l ranksLayout, culprit int) {
		files, results := vfstest.New(), make([]error, crewRanks)
		require.NoError(t, transport.Run(t.Context(), crewRanks, func(ctx context.Context, comm transport.Comm) error {
			w, err := crewOpen(ctx, comm.Rank(), engine.Write, l.options(engine.Ranks(comm), engine.OnFS(files))...)
			if err == nil {
				err = errors.Join(w.steps(ctx, 1), w.Sync(ctx))
			}
			if err == nil && w.rank != culprit {
				results[w.rank] = errors.Join(w.steps(ctx, 1), w.Close(ctx))
			}
			return err
		}))
		crewBlame(t, results, culprit, nil)
		crewGoesOn(t, files.Crash(), l, 1)
	})
}

func TestOneRankOpensDifferently(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	type opening struct {
		path      string
		mode      engine.Mode
		option    engine.Option
		threads   string
		cancelled bool
	}
	for name, change := range map[string]func(*opening){
		"name":       func(o *opening) { o.path = "/other.bp" },
		"directory":  func(o *opening) { o.path = "/other" + diskPath },
		"mode":       func(o *opening) { o.mode = engine.Read },
		"option":     func(o *opening) { o.option = engine.DataFiles(-1) },
		"parameter":  func(o *opening) { o.threads = "many" },
		"async":      func(o *opening) { o.option = engine.AsyncWrite(true) },
		"statistics": func(o *opening) { o.option = engine.Statistics(false) },
		"flatten":    func(o *opening) { o.option = engine.IgnoreFlattenSteps(true) },
		"context":    func(o *opening) { o.cancelled = true },
	} {
		for culprit := range crewRanks {
			t.Log(name)
			files := vfstest.New()
			crewWrite(t, files, engine.Write, 1)
			results := ranksRun(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
				io, o := diskIO(files), opening{path: diskPath, mode: engine.Write, threads: "1"}
				if rank == culprit {
					change(&o)
				}
				if _ = io.SetParameter("Threads", o.threads); o.cancelled {
					ctx = crewCancelled(ctx)
				}
				return apiSecond(io.Open(ctx, o.path, o.mode, o.option, ranks))
			})
			require.Error(t, results[culprit])
			crewBlame(t, results, culprit, nil)
			crewGoesOn(t, files, ranksLayout{}, 1)
		}
	}
}
