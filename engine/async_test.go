package engine_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
)

// asyncDisk holds back all writes of data until open is called, which gives them their result.
func asyncDisk() (files *vfstest.FS, open func(error)) {
	files, gate := vfstest.New(), make(chan struct{})
	var result error
	files.Fail(func(op vfstest.Op) error {
		if op.Kind != vfstest.OpWrite || !strings.HasPrefix(filepath.Base(op.Name), "data.") {
			return nil
		}
		<-gate
		return result
	})
	return files, func(err error) {
		result = err
		close(gate)
	}
}

func TestAsyncWriteRunsBehindTheCaller(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const n = 50_000
	ctx, cells := t.Context(), make([]float64, n)
	files, open := asyncDisk()
	io := diskIO(files)
	u, w := apiDefine[float64](t, io, "u", engine.Shape(n)), apiOpen(t, io, diskPath, engine.Write, engine.AsyncWrite(true))
	step := func(first int) {
		copy(cells, apiRamp(first, n))
		assert.NoError(t, errors.Join(w.BeginStep(ctx), u.PutDeferred(w, cells), w.EndStep(ctx)))
		clear(cells)
	}
	step(0)
	step(1)
	assert.ErrorIs(t, w.BeginStepWithin(ctx, time.Millisecond), engine.ErrNotReady, "two steps are the limit")
	assert.ErrorIs(t, w.Sync(crewCancelled(ctx)), context.Canceled)
	assert.Equal(t, []int{0, 2}, []int{w.NumSteps(), w.CurrentStep()})

	open(nil)
	require.NoError(t, w.Sync(ctx))
	assert.Equal(t, 2, w.NumSteps())
	assert.Equal(t, 2, apiOpen(t, diskIO(files.Crash()), diskPath, engine.ReadRandomAccess).NumSteps())
	step(2)
	require.NoError(t, w.Close(ctx))
	r := apiOpen(t, diskIO(files), diskPath, engine.ReadRandomAccess)
	for step := range 3 {
		assert.True(t, slices.Equal(apiRamp(step, n), apiRead[float64](t, r, "u", engine.AtStep(step))))
	}
}

func TestAsyncFailureComesOutOfTheNextCall(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for name, next := range map[string]func(crewWriter, context.Context) error{
		"Sync": crewWriter.Sync, "Close": crewWriter.Close, "Abandon": crewWriter.Abandon,
		"steps": func(w crewWriter, ctx context.Context) error { return w.steps(ctx, 2) },
	} {
		for _, inStep := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				files, open := asyncDisk()
				w, err := crewOpen(t.Context(), 0, engine.Write, engine.OnFS(files), engine.AsyncWrite(true))
				require.NoError(t, err)
				require.NoError(t, w.steps(t.Context(), 1))
				if inStep && name != "steps" {
					require.NoError(t, w.begin(t.Context()))
				}
				go func() {
					synctest.Wait() // until the next call waits for the disk
					open(syscall.ENOSPC)
				}()
				t.Log(name, inStep)
				apiRefused(t, next(w, t.Context()), syscall.ENOSPC, "step 0, written in the background")
				assert.Zero(t, w.NumSteps())
				assert.NoError(t, w.Abandon(t.Context()))
				assert.Zero(t, files.OpenFiles())
			})
		}
	}
}

func TestAsyncSyncTimesOutOnOneRank(t *testing.T) {
	synctest.Test(t, asyncSyncTimesOutOnOneRank)
}

func asyncSyncTimesOutOnOneRank(t *testing.T) {
	files, open := asyncDisk()
	results := ranksRun(t, crewRanks, func(ctx context.Context, rank int, ranks engine.Option) error {
		w, err := crewOpen(ctx, rank, engine.Write, ranks, engine.OnFS(files), engine.AsyncWrite(true))
		if !assert.NoError(t, err) {
			return err
		}
		assert.NoError(t, w.steps(ctx, 1))
		limited := ctx
		if rank == 2 {
			limited = crewCancelled(ctx)
			go func() {
				synctest.Wait() // until the other ranks wait for the disk
				open(nil)
			}()
		}
		err = w.Sync(limited)
		assert.NoError(t, errors.Join(w.steps(ctx, 1), w.Close(ctx)))
		return err
	})
	crewBlame(t, results, 2, context.Canceled)
	crewGoesOn(t, files, ranksLayout{}, 2)
}

func TestAsyncMemoryIsTwoSteps(t *testing.T) {
	const size = 4 << 20
	io, cells := engine.DeclareIO("sim", engine.AsyncWrite(true)), make([]byte, size)
	u, w := apiDefine[byte](t, io, "u", engine.Shape(size)), apiOpen(t, io, apiPath(t), engine.Write)
	before := diskHeap()
	for range 12 {
		require.NoError(t, errors.Join(w.BeginStep(t.Context()), u.Put(w, cells), w.EndStep(t.Context())))
		require.Less(t, diskHeap()-before, 3*size)
	}
	require.NoError(t, w.Close(t.Context()))
}

func TestAsyncRefusalsLeaveTheWriterAlive(t *testing.T) {
	t.Run("an overlap with SpreadFiles", func(t *testing.T) {
		const cells = 1 << 19
		io := engine.DeclareIO("sim", engine.AsyncWrite(true), engine.SpreadFiles(2))
		u := apiDefine[float64](t, io, "u", engine.Shape(cells))
		r := apiFile(t, io, 2, func(w *engine.Engine, step int) error {
			require.NoError(t, u.Put(w, apiRamp(9, cells)))
			apiRefused(t, u.Put(w, []float64{-1}, engine.In(apiLine(0, 1))), engine.ErrInvalid, "overlap")
			apiStartOver(t, w)
			return u.Put(w, apiRamp(step, cells))
		})
		assert.Equal(t, []float64{0, 1}, apiRead[float64](t, r, "u", engine.StepRange(0, 2), engine.In(apiLine(0, 1))))
	})
	t.Run("a second step of a lattice file", func(t *testing.T) {
		ctx, io, path := t.Context(), engine.DeclareIO("sim", engine.AsyncWrite(true)), apiPath(t)
		require.NoError(t, io.SetEngine("Raw"))
		u := apiDefine[float64](t, io, "u", engine.Shape(2))
		w := apiOpen(t, io, path, engine.Write)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, apiRamp(1, 2)), w.EndStep(ctx)))
		apiRefused(t, w.BeginStep(ctx), engine.ErrInvalid, "one step")
		require.NoError(t, w.Close(ctx))
		assert.FileExists(t, path)
	})
}
