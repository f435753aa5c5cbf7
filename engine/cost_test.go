package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/vfstest"
)

// diskHeap returns the bytes that are in use.
func diskHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestLastStepCostsTheIndexAndItself(t *testing.T) {
	const steps = 10_000
	ctx, files := t.Context(), vfstest.New()
	io := diskIO(files)
	variables := make([]*engine.Variable[int32], 50)
	w, err := io.Open(ctx, diskPath, engine.Write)
	require.NoError(t, err)
	for i := range variables {
		variables[i], err = engine.DefineVariable[int32](io, fmt.Sprint("v", i), engine.Shape(4))
		require.NoError(t, err)
	}
	for step := range steps {
		err, cells := w.BeginStep(ctx), diskCells(step)
		for _, v := range variables {
			err = errors.Join(err, v.Put(w, cells))
		}
		require.NoError(t, errors.Join(err, w.EndStep(ctx)))
	}
	require.NoError(t, w.Close(ctx))
	index := len(diskBytes(t, files, "md.idx"))

	heap := diskHeap()
	r, err := diskIO(files).Open(ctx, diskPath, engine.ReadRandomAccess)
	require.NoError(t, err)
	v, err := engine.InquireVariable[int32](r, "v49")
	require.NoError(t, err)
	cells, err := v.Read(ctx, r, engine.AtStep(steps-1))
	require.NoError(t, err)
	require.Equal(t, diskCells(steps-1), cells)
	require.Less(t, int(files.BytesRead()), index+64<<10)
	require.Less(t, diskHeap()-heap, 2*index+256<<10)
	require.NoError(t, r.Close(ctx))
}

func TestSteadyStepsAllocateNothing(t *testing.T) {
	testenv.CountsAllocations(t)
	ctx, io := t.Context(), engine.DeclareIO("tiny")
	floats, err := engine.DefineVariable[float32](io, "floats", engine.Shape(6000))
	require.NoError(t, err)
	count, err := engine.DefineVariable[uint32](io, "step")
	require.NoError(t, err)
	w, err := io.Open(ctx, filepath.Join(t.TempDir(), "run.bp"), engine.Write)
	require.NoError(t, err)
	cells := make([]float32, 6000)
	// The count is rounded down, so one run of many steps hides no rare allocation.
	allocations := testing.AllocsPerRun(1, func() {
		for step := range uint32(200) {
			err = errors.Join(err, w.BeginStep(ctx), floats.Put(w, cells), count.PutValue(w, step), w.EndStep(ctx))
		}
	})
	require.NoError(t, errors.Join(err, w.Close(ctx)))
	require.Less(t, allocations, 10.0, "in 200 steps; the runtime makes a few of its own")
}

func TestWriterMemoryIsFlat(t *testing.T) {
	w, err := diskTryOpen(t, vfs.OS, filepath.Join(t.TempDir(), "run.bp"), engine.Write)
	require.NoError(t, err)
	require.NoError(t, w.steps(diskRange(0, 100)...))
	heap := diskHeap()
	require.NoError(t, w.steps(diskRange(0, 20_000)...))
	require.Less(t, diskHeap()-heap, 64<<10)
	require.NoError(t, w.Close(w.ctx))
}

// diskDescriptors returns the number of open descriptors, or 0 where the system does not list them.
func diskDescriptors() int {
	open, _ := os.ReadDir("/proc/self/fd")
	return len(open)
}

// With -long it runs 100,000 cycles.
func TestOpenAndCloseLeaveNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	cycles := campaign.Size(1000, 100_000)
	path := filepath.Join(t.TempDir(), "run.bp")
	cycle := func(n int) {
		w, err := diskTryOpen(t, vfs.OS, path, engine.Append, engine.AppendAfterSteps(n%2))
		require.NoError(t, err)
		r, err := w.io.Open(w.ctx, path, engine.Read)
		require.NoError(t, errors.Join(err, w.steps(n)))
		diskExpect(t, r, diskRange(n-n%2, 1+n%2), engine.ErrNotReady)
		if n%100 == 0 { // a reader that has waited is slow to close
			require.ErrorIs(t, r.BeginStepWithin(w.ctx, time.Millisecond), engine.ErrNotReady)
		}
		require.NoError(t, errors.Join(r.Close(w.ctx), w.Close(w.ctx)))
	}
	cycle(0)
	descriptors, heap := diskDescriptors(), diskHeap()
	for n := range cycles {
		cycle(n)
		require.LessOrEqual(t, diskDescriptors(), descriptors) // before a finalizer can hide a leak
	}
	require.Less(t, diskHeap()-heap, 64<<10)
}

func TestInlineKeepsNoDataOfStreamsThatAreOver(t *testing.T) {
	const streams, cells = 20, 1 << 17
	ctx := t.Context()
	io := engine.DeclareIO("sim")
	require.NoError(t, io.SetEngine("Inline"))
	u := apiDefine[float64](t, io, "u", engine.Shape(cells))
	field := apiRamp(0, cells)
	heap := diskHeap()
	for i := range streams {
		name := fmt.Sprint("output ", i)
		r, err := io.Open(ctx, name, engine.Read)
		require.NoError(t, err)
		w, err := io.Open(ctx, name, engine.Write)
		require.NoError(t, err)
		require.NoError(t, errors.Join(w.BeginStep(ctx), u.Put(w, field), w.EndStep(ctx)))
		if i%2 == 0 {
			require.NoError(t, w.Close(ctx))
		}
		require.NoError(t, errors.Join(r.BeginStep(ctx), r.EndStep(ctx), w.Close(ctx), r.Close(ctx)))
	}
	require.Less(t, diskHeap()-heap, 4*8*cells)
	runtime.KeepAlive(io)
}
